"""What a researcher would use instead: PyTorch + pytorch-ood, and scikit-learn's forest.

usage: open_set_peer.py FEATURES.csv[.gz] SPLITS.csv[.gz] [DRAW ...]
needs: pip install torch==2.11.0 torchvision==0.26.0 pytorch-ood==0.4.0 scikit-learn pandas

Prints one row per method: percentages averaged over the draws, and mean seconds per draw.
Every threshold accepts 95% of the known validation rows.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from open_set_rows import ROLES, Labels, Rows, load_draw
from pytorch_ood import detector as ood
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

EPOCHS, BATCH = 30, 128


def train_mlp(rows: NDArray[np.float32], labels: NDArray[np.int64], seed: int) -> nn.Sequential:
    torch.manual_seed(seed)
    x, y = torch.from_numpy(rows), torch.from_numpy(labels)
    encoder = nn.Sequential(
        nn.Linear(x.shape[1], 512),
        nn.BatchNorm1d(512),
        nn.ReLU(),
        nn.Dropout(0.2),
        nn.Linear(512, 256),
        nn.BatchNorm1d(256),
        nn.ReLU(),
    )
    model = nn.Sequential(encoder, nn.Linear(256, int(y.max()) + 1))
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for xb, yb in DataLoader(TensorDataset(x, y), BATCH, shuffle=True, drop_last=True):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(xb), yb).backward()
            optimiser.step()
        schedule.step()
    return model.eval()


def detectors(model: nn.Sequential) -> dict[str, Any]:
    encoder, head = model
    return {
        "MaxSoftmax": ood.MaxSoftmax(model),
        "MaxLogit": ood.MaxLogit(model),
        "Energy": ood.EnergyBased(model),
        "GEN": ood.GEN(model),
        "ODIN": ood.ODIN(model),
        "OpenMax": ood.OpenMax(model, alpha=3),
        "ReAct": ood.ReAct(encoder, head),
        "Mahalanobis": ood.Mahalanobis(encoder),
        "RMD": ood.RMD(encoder),
        "KNN-50": ood.KNN(encoder),
        "KNN-1": ood.KNN(encoder, k=1),
        "ViM": ood.ViM(encoder, 64, head.weight, head.bias),
        "NNGuide": ood.NNGuide(encoder, head),
    }


def measure(novelty: Rows, correct: NDArray[np.bool_]) -> dict[str, Any]:
    """novelty: {role: scores, higher is more novel}; correct: one flag per known test row."""
    threshold = np.quantile(novelty["validation"], 0.95)
    known, unknown = novelty["test"], novelty["unknown"]
    accepted, tnr = known <= threshold, (unknown > threshold).mean()
    is_unknown = np.r_[np.zeros(len(known)), np.ones(len(unknown))]
    return {
        "C_Acc": 100 * correct.mean(),
        "D_Acc": 50 * ((accepted & correct).mean() + tnr),
        "D_Acc_binary": 50 * (accepted.mean() + tnr),
        "AUROC": 100 * roc_auc_score(is_unknown, np.r_[known, unknown]),
    }


def run_draw(x: Rows, y: Labels, seed: int) -> Iterator[dict[str, Any]]:
    start = time.perf_counter()
    model = train_mlp(x["train"], y["train"], seed)
    train_s = time.perf_counter() - start
    tensors = {role: torch.from_numpy(v) for role, v in x.items()}
    correct = model(tensors["test"]).argmax(1).numpy() == y["test"]
    loader = DataLoader(TensorDataset(tensors["train"], torch.from_numpy(y["train"])), 1024)
    for name, detector in detectors(model).items():
        start = time.perf_counter()
        if detector.requires_fit:
            detector.fit(loader)
        novelty = {role: detector(tensors[role]).detach().numpy() for role in ROLES[1:]}
        yield {
            "method": f"MLP+{name}",
            **measure(novelty, correct),
            "train_s": train_s,
            "detect_s": time.perf_counter() - start,
        }

    start = time.perf_counter()
    forest = RandomForestClassifier(200, n_jobs=-1, random_state=seed).fit(x["train"], y["train"])
    train_s, start = time.perf_counter() - start, time.perf_counter()
    votes = {role: forest.predict_proba(x[role]) for role in ROLES[1:]}
    detect_s = time.perf_counter() - start
    novelty = {role: -v.max(1) for role, v in votes.items()}
    yield {
        "method": "Forest+MaxVote",
        **measure(novelty, votes["test"].argmax(1) == y["test"]),
        "train_s": train_s,
        "detect_s": detect_s,
    }


def main(features: str, split_file: str, *draws: str) -> None:
    table, splits = pd.read_csv(features, index_col="id"), pd.read_csv(split_file, index_col="id")
    rows = [
        row for seed, draw in enumerate(draws or splits.columns) for row in run_draw(*load_draw(table, splits[draw]), seed)
    ]
    means = pd.DataFrame(rows).groupby("method").mean()
    print(means.sort_values("AUROC", ascending=False).round(2).to_string())


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
