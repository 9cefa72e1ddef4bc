"""Times kinless's kNN and Mahalanobis detectors beside pytorch-ood's, on all cores and the same vectors.

    python benchmarks/detectors.py --rows 100000 --families 100
    python benchmarks/detectors.py --table features.csv.gz --splits runs/NAME/splits.csv

A time covers fitting and scoring, and is the best of the repeats. The rows stand in for a network's embedding.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import open_set_rows
import pandas as pd
import torch
from cargo_examples import build_example
from numpy.typing import NDArray
from pytorch_ood import detector as ood
from scipy.stats import spearmanr

PEERS: dict[str, Callable[[], Any]] = {
    "{ kind = 'knn', k = 50 }": lambda: ood.KNN(None),
    "{ kind = 'knn', k = 1 }": lambda: ood.KNN(None, k=1),
    "{ kind = 'mahalanobis' }": lambda: ood.Mahalanobis(None),
}
Timed = tuple[float, NDArray[np.float64]]


def peer(draw: open_set_rows.Draw, choice: str) -> Timed:
    train, labels, scored = map(torch.from_numpy, (draw.train, draw.labels.astype(np.int64), draw.scored))
    start = time.perf_counter()
    scores = PEERS[choice]().fit_features(train, labels).predict_features(scored)
    return time.perf_counter() - start, scores.numpy()


def ours(rows: Path, choice: str, example: str) -> Timed:
    out = rows.with_name("out.npz")
    subprocess.run([example, rows, out, choice], check=True)
    with np.load(out) as result:
        return float(result["seconds"]), result["novelty"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    open_set_rows.add_arguments(parser, rows=100_000, width=256)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    example = build_example("time_detector")
    draw, results = next(open_set_rows.draws(arguments)), []
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(folder, "rows.npz")
        np.savez(rows, train=draw.train, labels=draw.labels, test=draw.scored)
        for choice in PEERS:
            runs = [(peer(draw, choice), ours(rows, choice, example)) for _ in range(arguments.repeats)]
            theirs, mine = (min(side, key=lambda timed: timed[0]) for side in zip(*runs, strict=True))
            results.append([choice, theirs[0], mine[0], theirs[0] / mine[0], spearmanr(theirs[1], mine[1]).statistic])
    print(f"{len(draw.train):,} training rows, {len(draw.scored):,} scored, {draw.train.shape[1]} columns")
    columns = ["detector", "pytorch_ood_s", "kinless_s", "times_faster", "rank_correlation"]
    print(pd.DataFrame(results, columns=columns).round(4).to_string(index=False))


if __name__ == "__main__":
    main()
