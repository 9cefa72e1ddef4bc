"""Measures `default` beside the methods that people who work on tables try first, on the same seeded draws.

    python benchmarks/detection.py TABLE... [--peers extra-trees nearest lightgbm]

The draws are those of inbox.py, whose runs it shares: a table's distinct rows, with a fifth of the families unknown.
Every threshold accepts 95% of known samples. It prints each figure's mean and standard deviation over the draws.
"""

import argparse
from collections.abc import Callable
from typing import Any

import inbox_runs
import pandas as pd
from lightgbm import LGBMClassifier
from open_set_peer import measure
from open_set_rows import ROLES, load_draw
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

PEERS: dict[str, Callable[[int], Any]] = {
    "extra-trees": lambda seed: ExtraTreesClassifier(200, n_jobs=-1, random_state=seed),
    "nearest": lambda _: KNeighborsClassifier(1, metric="cosine", algorithm="brute"),
    "lightgbm": lambda seed: LGBMClassifier(
        colsample_bytree=0.3, min_child_samples=5, reg_lambda=1, random_state=seed, verbose=-1
    ),
}


def figures(trial: inbox_runs.Trial, peers: list[str]) -> dict[str, dict[str, float]]:
    found = {"default": {"C_Acc": trial.result.c_acc, "D_Acc": trial.result.d_acc, "AUROC": trial.result.auroc}}
    x, y = load_draw(trial.table, trial.roles)
    for name in peers:
        model = PEERS[name](trial.number).fit(x["train"], y["train"])
        if name == "nearest":
            novelty = {role: model.kneighbors(x[role])[0][:, 0] for role in ROLES[1:]}
        else:
            novelty = {role: -model.predict_proba(x[role]).max(1) for role in ROLES[1:]}
        found[name] = measure(novelty, model.predict(x["test"]) == y["test"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    inbox_runs.add_arguments(parser, out="runs/inbox")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    for path in arguments.tables:
        draws = [pd.DataFrame(figures(trial, arguments.peers)).T for trial in inbox_runs.seeded(arguments, path)]
        summary = pd.concat(draws)[["C_Acc", "D_Acc", "AUROC"]].groupby(level=0, sort=False).agg(["mean", "std"])
        print(f"\n{inbox_runs.name_of(path)}\n{summary.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
