"""Times kinless's forest beside scikit-learn's, on all cores and the same scaled rows.

    python benchmarks/forest.py --rows 56000 --trees 20
    python benchmarks/forest.py --table features.csv.gz --splits runs/NAME/splits.csv

Figures are means over the draws. AUROC is that of the top vote share.
"""

import argparse
import pickle
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import open_set_rows
import pandas as pd
from cargo_examples import build_example
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score

PEERS = {"best": RandomForestClassifier, "random": ExtraTreesClassifier}


def figures(draw: open_set_rows.Draw, votes: NDArray[np.float64], fit: float, predict: float, size: int) -> dict[str, float]:
    known = draw.truth >= 0
    return {
        "fit_s": fit,
        "predict_s": predict,
        "saved_mb": size / 1e6,
        "accuracy": 100 * (votes.argmax(1) == draw.truth)[known].mean(),
        "auroc": 100 * roc_auc_score(known, votes.max(1)) if not known.all() else np.nan,
    }


def peer(draw: open_set_rows.Draw, split: str, trees: int) -> dict[str, float]:
    start = time.perf_counter()
    forest = PEERS[split](trees, n_jobs=-1, random_state=0).fit(draw.train, draw.labels)
    fitted = time.perf_counter()
    votes = forest.predict_proba(draw.scored)
    predicted = time.perf_counter()
    return figures(draw, votes, fitted - start, predicted - fitted, sum(len(pickle.dumps(tree)) for tree in forest))


def ours(draw: open_set_rows.Draw, split: str, trees: int, example: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        rows, out = Path(folder, "rows.npz"), Path(folder, "out.npz")
        np.savez(rows, train=draw.train, labels=draw.labels, test=draw.scored)
        settings = f"kind = 'forest'\ntrees = {trees}\nsplit = '{split}'\nencoding.scaling = 'none'"
        subprocess.run([example, rows, out, settings], check=True)
        with np.load(out) as result:
            fit, predict = result["seconds"]
            return figures(draw, result["logits"], fit, predict, int(result["bytes"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    open_set_rows.add_arguments(parser, rows=10_000, width=622)
    parser.add_argument("--trees", type=int, default=200)
    arguments = parser.parse_args()
    example = build_example("time_trees")
    rows = []
    for draw in open_set_rows.draws(arguments):
        for split in PEERS:
            rows.append({"split": split, "tool": "scikit-learn", **peer(draw, split, arguments.trees)})
            rows.append({"split": split, "tool": "kinless", **ours(draw, split, arguments.trees, example)})
    means = pd.DataFrame(rows).groupby(["tool", "split"]).mean()
    print(means.swaplevel().sort_index().round(3).to_string(), "\n\nTimes faster:")
    print((means.loc["scikit-learn"] / means.loc["kinless"])[["fit_s", "predict_s"]].round(1).to_string())


if __name__ == "__main__":
    main()
