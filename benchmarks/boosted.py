"""Times kinless's boosted trees beside LightGBM, on all cores and the same scaled rows.

    python benchmarks/boosted.py --rows 10000 --families 100
    python benchmarks/boosted.py --table features.csv.gz --splits runs/NAME/splits.csv

Both get 100 rounds, 16 leaves, a fifth of the columns for each tree and 64 bins. Figures are means over the draws.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import open_set_rows
import pandas as pd
from cargo_examples import build_example
from lightgbm import LGBMClassifier
from numpy.typing import NDArray


def figures(draw: open_set_rows.Draw, scores: NDArray[np.float64], fit: float, predict: float) -> dict[str, float]:
    right = scores.argmax(1) == draw.truth
    return {"fit_s": fit, "predict_s": predict, "accuracy": 100 * right[draw.truth >= 0].mean()}


def peer(draw: open_set_rows.Draw) -> dict[str, float]:
    model = LGBMClassifier(
        num_leaves=16, colsample_bytree=0.2, max_bin=63, learning_rate=0.15, min_child_samples=5, reg_lambda=1, verbose=-1
    )
    start = time.perf_counter()
    model.fit(draw.train, draw.labels)
    fitted = time.perf_counter()
    return figures(draw, np.asarray(model.predict_proba(draw.scored)), fitted - start, time.perf_counter() - fitted)


def ours(draw: open_set_rows.Draw, example: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.npz"), Path(folder, "out.npz")
        np.savez(rows, train=draw.train, labels=draw.labels, test=draw.scored)
        subprocess.run([example, rows, out, "kind = 'boosted-trees'\nencoding.scaling = 'none'"], check=True)
        with np.load(out) as result:
            return figures(draw, result["logits"], *result["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    open_set_rows.add_arguments(parser, rows=10_000, width=622)
    parser.add_argument("--example", help="the built `time_trees`; by default cargo builds it")
    arguments = parser.parse_args()
    example, rows = arguments.example or build_example("time_trees"), []
    for draw in open_set_rows.draws(arguments):
        rows += [{"tool": "LightGBM", **peer(draw)}, {"tool": "kinless", **ours(draw, example)}]
    means = pd.DataFrame(rows).groupby("tool").mean()
    print(means.round(3).to_string(), "\n\nTimes faster:")
    print((means.loc["LightGBM"] / means.loc["kinless"])[["fit_s", "predict_s"]].round(1).to_string())


if __name__ == "__main__":
    main()
