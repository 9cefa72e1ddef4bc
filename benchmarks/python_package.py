"""Times the Python package beside the command, and its detectors beside pytorch-ood's.

    make build module
    PYTHONPATH=python python benchmarks/python_package.py models --table demo/demo.csv.gz
    PYTHONPATH=python python benchmarks/python_package.py file --programs FOLDER
    PYTHONPATH=python python benchmarks/python_package.py overhead --table demo/demo.csv.gz
    PYTHONPATH=python python benchmarks/python_package.py detectors

A time is the best of the repeats. FOLDER holds one subfolder of PE files for each family.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import timing
import torch
from pytorch_ood import detector as ood
from scipy.stats import spearmanr

import kinless


def best(work: Callable[[], object], repeats: int) -> float:
    return min(seconds(work) for _ in range(repeats))


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def models(arguments: argparse.Namespace, folder: Path) -> pd.DataFrame:
    """From the table on disk to the model file, and from the two files to the findings, on either side."""
    table, method, file = arguments.table, arguments.method, folder / "python.model"

    def fit() -> None:
        data = kinless.Dataset(table)
        kinless.OpenSetClassifier(method, device=arguments.device, progress=False).fit(data.X, data.y).save(file)

    def command(*words: str | Path) -> Callable[[], object]:
        return partial(timing.timed, [arguments.kinless, *words], quiet=True)

    train = command("train", table, "--method", method, "--device", arguments.device, "--out", folder / "command.model")
    sides = {
        "fit": (train, fit),
        "judge": (command("predict", file, table, "--format", "jsonl"), lambda: kinless.load(file).judge(table)),
    }
    rows = {name: [best(work, arguments.repeats) for work in pair] for name, pair in sides.items()}
    return pd.DataFrame(rows, ["command_s", "python_s"]).T.eval("ratio = python_s / command_s")


def file(arguments: argparse.Namespace, _: Path) -> pd.DataFrame:
    """The median time to judge one file, for the ten files nearest to 1 MB. None of them is trained on."""
    paths = sorted((it for it in Path(arguments.programs).glob("*/*")), key=lambda it: abs(it.stat().st_size - 1e6))
    model = kinless.OpenSetClassifier(arguments.method, device="cpu").fit(paths[10:], [it.parent.name for it in paths[10:]])
    model.judge(paths[-1])
    # Each file is judged once, so the cache of features cannot answer.
    times = [1e3 * seconds(partial(model.judge, path)) for path in paths[:10]]
    size = statistics.median(path.stat().st_size for path in paths[:10]) / 1e6
    return pd.DataFrame([{"megabytes": size, "median_ms": statistics.median(times), "worst_ms": max(times)}])


class Idle:
    """A detector that is handed the embedding, and does no work of its own."""

    needs = ["embedding"]

    def fit(self, train: "kinless.Outputs", labels: object) -> None:
        pass

    def novelty(self, rows: "kinless.Outputs") -> object:
        return rows.logits[:, 0]


def overhead(arguments: argparse.Namespace, folder: Path) -> pd.DataFrame:
    method = {"preset": "mlp", "epochs": 1, "detectors": ["max-logit", Idle]}
    run = kinless.run({"data": {"path": arguments.table}, "split": {"repeats": 3}, "method": [method]}, folder / "run")
    return run.results.groupby("detector")["detect_s"].agg(["mean", "max"])


def detectors(arguments: argparse.Namespace, _: Path) -> pd.DataFrame:
    """Fitting and scoring from tensors, on clusters with a linear head. A quarter as many rows are scored."""
    torch.manual_seed(0)
    families, width = 50, 256
    centres, labels = torch.randn(families, width), torch.arange(arguments.rows) % families
    train, new = ((centres[it] + torch.randn(len(it), width)).relu() for it in (labels, labels[: len(labels) // 4]))
    head = torch.nn.Linear(width, families).requires_grad_(False)
    head.weight.copy_(centres / 16)
    logits, new_logits = head(train), head(new)

    def on_features(peer: Any) -> torch.Tensor:  # noqa: ANN401
        return peer.fit_features(train, labels).predict_features(new)

    def on_logits(peer: Any) -> torch.Tensor:  # noqa: ANN401
        return peer.fit_logits(logits, labels).predict_logits(new_logits)

    def ours(kind: str, settings: dict[str, Any]) -> object:
        known = kinless.Outputs(logits, train, head=head)
        detector = kinless.Detector(kind, **settings).fit(known, labels, validation=(logits, labels))
        return detector.novelty(kinless.Outputs(new_logits, new, head=head))

    peers: dict[str, tuple[dict[str, Any], Callable[[], torch.Tensor]]] = {
        "knn": ({"k": 50}, lambda: on_features(ood.KNN(None, k=50))),
        "mahalanobis": ({}, lambda: on_features(ood.Mahalanobis(None))),
        "relative-mahalanobis": ({}, lambda: on_features(ood.RMD(None))),
        "vim": ({}, lambda: on_features(ood.ViM(None, width // 2, head.weight, head.bias))),
        "openmax": ({}, lambda: on_logits(ood.OpenMax(None))),
        "kl-matching": ({}, lambda: on_logits(ood.KLMatching(None))),
        "temperature-scaling": ({}, lambda: on_logits(ood.TemperatureScaling(None))),
    }
    rows = {}
    for kind in arguments.only or peers:
        settings, theirs = peers[kind]
        mine = partial(ours, kind, settings)
        agreement = spearmanr(np.asarray(mine()), theirs().detach()).statistic
        rows[kind] = [best(theirs, arguments.repeats), best(mine, arguments.repeats), agreement]
    table = pd.DataFrame(rows, ["pytorch_ood_s", "kinless_s", "rank_correlation"]).T
    return table.eval("times_faster = pytorch_ood_s / kinless_s")


def main() -> None:
    parts = {part.__name__: part for part in (models, file, overhead, detectors)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    timing.add_arguments(parser)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--table", default=str(timing.ROOT / "demo/demo.csv.gz"))
    parser.add_argument("--programs")
    parser.add_argument("--method", default="default")
    parser.add_argument("--rows", type=int, default=40_000)
    parser.add_argument("--only", nargs="*", help="some of the detectors")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    # Importing is no part of any time.
    _ = kinless.OpenSetClassifier
    with tempfile.TemporaryDirectory() as folder:
        print(parts[arguments.part](arguments, Path(folder)).round(3).to_string())


if __name__ == "__main__":
    main()
