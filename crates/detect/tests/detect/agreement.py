"""Trains a small MLP and scores rows with pytorch-ood, for agreement.rs: agreement.py OUT.npz [TABLE SPLITS]."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_ood import detector as ood
from torch import nn

sys.path.insert(0, str(Path(__file__).parents[4] / "benchmarks"))
import open_set_rows  # noqa: E402

WIDTH, EPOCHS, DROPOUT = 128, 8, 0.2


def train(x: torch.Tensor, y: torch.Tensor) -> nn.Sequential:
    model = nn.Sequential(nn.Linear(x.shape[1], WIDTH), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(WIDTH, int(y.max()) + 1))
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x)).split(128):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(model(x[batch]), y[batch]))
            optimiser.step()
    return model.eval().requires_grad_(False)


def peer_scores(model: nn.Sequential, rows: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    encoder, head, x, y = model[:2], model[3], rows["scored"], rows["train_labels"]
    z, train_z, logits = encoder(x), encoder(rows["train"]), model(x)
    tuning = model(rows["tuning"]), rows["tuning_labels"]
    maps, map_head = z[:, :, None, None], nn.Sequential(nn.Flatten(), head)
    on_logits: dict[str, Any] = {
        "max-softmax": ood.MaxSoftmax(None),
        "temperature-scaling": ood.TemperatureScaling(None).fit_logits(*tuning),
        "max-logit": ood.MaxLogit(None),
        "energy": ood.EnergyBased(None),
        "entropy": ood.Entropy(None),
        "gen": ood.GEN(None),
        "kl-matching": ood.KLMatching(None).fit_logits(*tuning),
        "openmax": ood.OpenMax(None).fit_logits(head(train_z), y),
    }
    on_features: dict[str, Any] = {
        "mahalanobis": ood.Mahalanobis(None),
        "relative-mahalanobis": ood.RMD(None),
        "gmm": ood.GMM(None),
        "knn": ood.KNN(None),
        "nnguide": ood.NNGuide(encoder, head),
        "vim": ood.ViM(None, WIDTH // 4, head.weight, head.bias),
        "dice": ood.DICE(None, head.weight, head.bias, 0.7),
        "she": ood.SHE(encoder, head),
        "nci": ood.NCI(encoder, head),
    }
    on_maps: dict[str, Any] = {
        "react": ood.ReAct(encoder, map_head).fit_feature_maps(train_z, y),
        "ash": ood.ASH(encoder, map_head),
        "ash-p": ood.ASH(encoder, map_head, "ash-p"),
        "ash-b": ood.ASH(encoder, map_head, "ash-b"),
        "scale": ood.SCALE(encoder, map_head),
    }
    return {
        **{name: it.predict_logits(logits) for name, it in on_logits.items()},
        **{name: it.fit_features(train_z, y).predict_features(z) for name, it in on_features.items()},
        **{name: it.predict_feature_maps(maps) for name, it in on_maps.items()},
        "odin": ood.ODIN(model)(x),
        "mc-dropout": ood.MCD(model, samples=1000)(x),
        "gradnorm": ood.GradNorm(model, lambda name: name == "3.weight")(x),
    }


def main(out: str, *table: str) -> None:
    torch.manual_seed(0)
    draw = next(open_set_rows.read(*map(Path, table))) if table else open_set_rows.generated(10_000, 40, 8)
    x, y = torch.from_numpy(draw.train), torch.from_numpy(draw.labels.astype(np.int64))
    tuning, rest = torch.randperm(len(x)).tensor_split([len(x) // 8])
    rows = {"train": x[rest], "train_labels": y[rest], "tuning": x[tuning], "tuning_labels": y[tuning]}
    rows |= {"scored": torch.from_numpy(draw.scored), "truth": torch.from_numpy(draw.truth)}
    model = train(rows["train"], rows["train_labels"])
    scores = {name: values.double() for name, values in peer_scores(model, rows).items()}
    arrays: dict[str, Any] = {name: values.detach().numpy() for name, values in (rows | model.state_dict() | scores).items()}
    np.savez(out, **arrays)


if __name__ == "__main__":
    main(*sys.argv[1:])
