"""Writes two grey images and torchvision's ResNet-50 embedding of them. A missing weights file is made at random."""

import sys
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torchvision.models import resnet50
from torchvision.transforms.functional import normalize

weights, expected = map(Path, sys.argv[1:])
torch.manual_seed(0)
torch.set_grad_enabled(False)
model = resnet50()
if weights.exists():
    model.load_state_dict(load_file(weights))
else:
    model(torch.randn(2, 3, 32, 32))  # Moves the running statistics off their first values.
    save_file(model.state_dict(), weights)
model.fc = torch.nn.Identity()
grey = torch.rand(2, 1, 224, 224)
images = normalize(grey.repeat(1, 3, 1, 1), [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
save_file({"grey": grey.flatten(1), "embedding": model.eval()(images)}, expected)
