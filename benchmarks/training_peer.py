"""The presets `mlp`, `cns-net` and `resnet-50` in PyTorch at its best: the same networks, losses and steps, with fused
AdamW, resident data, no loader, one thread, and one backward pass for CNS-Net's three networks. On a GPU it uses
TF32 or bf16 products and cuDNN's fastest kernels.

    training_peer.py PRESET DATA SPLITS DEVICE FIRST STEP

Reads and scales every STEPth draw from FIRST on, warms up, and prints "ready". After a line on standard input it trains
the draws, and prints a JSON line for each.
"""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import open_set_rows
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as fn

SAMPLES, NOISE, CHANNELS = 48, 100, 16
# The classifier, its optimiser's parameter groups, the loss of a batch, and the epochs.
Recipe = tuple[nn.Module, list[dict[str, object]], Callable[[Tensor, Tensor], Tensor], int]


def mlp(x: Tensor, families: int) -> Recipe:
    first = [nn.Linear(x.shape[1], 512, False), nn.BatchNorm1d(512), nn.ReLU(True), nn.Dropout(0.2)]
    second = [nn.Linear(512, 256, False), nn.BatchNorm1d(256), nn.ReLU(True)]
    net = nn.Sequential(*first, *second, nn.Linear(256, families)).to(x.device)
    return net, [{"params": net.parameters(), "lr": 1e-3}], lambda rows, labels: fn.cross_entropy(net(rows), labels), 30


class Cnn(nn.Module):
    def __init__(self, width: int, families: int) -> None:
        super().__init__()
        self.side = max(25, math.ceil(math.sqrt(width)))
        self.lines = math.ceil(width / self.side)
        self.maps = nn.Sequential(nn.Conv2d(1, CHANNELS, 3, 3), nn.ReLU(True))
        self.maps.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        windows = math.ceil(self.lines / 3) * math.ceil(self.side / 3)
        first = [nn.Linear(CHANNELS * windows, 256), nn.BatchNorm1d(256), nn.ReLU(True), nn.Dropout(0.2)]
        second = [nn.Linear(256, 256), nn.BatchNorm1d(256), nn.ReLU(True)]
        self.dense = nn.Sequential(*first, *second, nn.Linear(256, families))

    def forward(self, rows: Tensor) -> Tensor:
        image = fn.pad(rows, (0, self.lines * self.side - rows.shape[1])).view(-1, 1, self.lines, self.side)
        maps = self.maps(fn.pad(image, (0, -self.side % 3, 0, -self.lines % 3)))
        return self.dense(maps.permute(0, 2, 3, 1).flatten(1))


def cns_net(x: Tensor, families: int) -> Recipe:
    def layers(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, 32), nn.ReLU(True), nn.Linear(32, outputs)).to(x.device)

    net, generator, judge = Cnn(x.shape[1], families).to(x.device), layers(NOISE, x.shape[1]), layers(x.shape[1], 1)
    low, span, jitter = x.amin(0), x.amax(0) - x.amin(0), x.std(0)
    frozen = {name: weight.detach() for name, weight in judge.named_parameters()}

    def loss(rows: Tensor, labels: Tensor) -> Tensor:
        places = generator(8 * torch.randn(SAMPLES, NOISE, device=x.device)).sigmoid()
        generated = low.addcmul(torch.randn_like(places), jitter).addcmul(places, span)
        crossovers = torch.where(torch.rand_like(places) < 0.5, rows[:SAMPLES], rows[SAMPLES : 2 * SAMPLES])
        synthetic = torch.where(
            torch.rand_like(places) < torch.rand(SAMPLES, 1, device=x.device) ** 9, generated, crossovers
        )
        both, sizes = torch.cat([rows, synthetic]), [len(rows), SAMPLES]
        (real, fake), (real_score, fake_score) = net(both).split(sizes), judge(both.detach()).split(sizes)
        parents = labels[: 2 * SAMPLES].view(2, SAMPLES).T
        logs = (fake * (parents[:, :1] != parents[:, 1:])).log_softmax(1)
        regularisers = -0.2 * (logs.mean() + logs.scatter(1, parents, -math.inf).logsumexp(1).mean())
        judging = fn.softplus(-real_score).mean() + fn.softplus(fake_score).mean()
        fooling = fn.softplus(-torch.func.functional_call(judge, frozen, synthetic)).mean()
        return fn.cross_entropy(real, labels) + regularisers + judging + fooling

    apart = {"params": [*generator.parameters(), *judge.parameters()], "lr": 2e-4, "betas": (0.5, 0.999)}
    return net, [{"params": net.parameters(), "lr": 2e-3}, apart | {"weight_decay": 0}], loss, 20


def resnet_50(x: Tensor, families: int) -> Recipe:
    from torchvision.models import resnet50

    with x.device:
        net = nn.Sequential(Painter(), resnet50(num_classes=families, zero_init_residual=True))
    net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return net, [{"params": net.parameters(), "lr": 1e-3}], lambda rows, labels: fn.cross_entropy(net(rows), labels), 20


class Painter(nn.Module):
    def forward(self, grey: Tensor) -> Tensor:
        return ((grey - 0.45) / 0.225).expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)


# Each preset's recipe, batch and fewest steps in an epoch.
PRESETS = {"mlp": (mlp, 128, 24), "cns-net": (cns_net, 128, 24), "resnet-50": (resnet_50, 64, 0)}


def train(preset: str, draw: open_set_rows.Draw, device: str, bf16: bool, most_epochs: int = 1000) -> dict[str, float]:
    start = time.perf_counter()
    x, y = torch.from_numpy(draw.train).to(device), torch.from_numpy(draw.labels.astype("int64")).to(device)
    recipe, batch, min_steps = PRESETS[preset]
    net, groups, loss, epochs = recipe(x, int(y.max()) + 1)
    optimiser, steps = torch.optim.AdamW(groups, fused=True), max(math.ceil(len(x) / batch), min_steps)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(min(epochs, most_epochs)):
        order = torch.cat([torch.randperm(len(x), device=device) for _ in range(math.ceil(steps * batch / len(x)))])
        for rows in order[: steps * batch].view(steps, batch):
            optimiser.zero_grad()
            with torch.autocast(x.device.type, torch.bfloat16, enabled=bf16):
                total = loss(x.index_select(0, rows), y.index_select(0, rows))
            total.backward()
            optimiser.step()
        schedule.step()
    # Reading a value waits for the device.
    total.item()
    train_s, known = time.perf_counter() - start, draw.truth >= 0
    with torch.no_grad():
        blocks = torch.from_numpy(draw.scored).to(device).split(8 * batch)
        predicted = torch.cat([net.eval()(block).argmax(1) for block in blocks]).cpu().numpy()
    return {"train_s": train_s, "c_acc": 100 * float((predicted == draw.truth)[known].mean())}


def read_images(folder: Path, splits_path: Path, which: slice) -> Iterator[open_set_rows.Draw]:
    from PIL import Image

    splits = pd.read_csv(splits_path, index_col="id")
    x = np.stack([np.asarray(Image.open(folder / name), np.float32)[None] / 255 for name in splits.index])
    families = np.array([Path(name).parent.name for name in splits.index])
    for _, roles in splits.iloc[:, which].items():
        train, scored = (roles == "train").to_numpy(), roles.isin(["test", "unknown"]).to_numpy()
        y = pd.Index(np.unique(families[train])).get_indexer(pd.Index(families)).astype(np.int64)
        yield open_set_rows.Draw(x[train], y[train].astype(np.uint32), x[scored], y[scored])


def main(preset: str, data: str, splits: str, device: str, first: str, step: str) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    if device == "cpu":
        bf16 = torch.cpu._is_avx512_bf16_supported()
    else:
        # In a small network, autocast's casts cost more than bf16 saves over TF32.
        bf16 = preset == "resnet-50"
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
    read = read_images if Path(data).is_dir() else open_set_rows.read
    draws = list(read(Path(data), Path(splits), slice(int(first), None, int(step))))
    train(preset, draws[0], device, bf16, most_epochs=1)
    print("ready", flush=True)
    sys.stdin.readline()
    for draw in draws:
        print(json.dumps(train(preset, draw, device, bf16) | {"ended": time.time()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
