"""Compares the candidate families of `predict --together --group` with scikit-learn's HDBSCAN, on the same rejected rows.

    python benchmarks/inbox_candidates.py TABLE...

The inbox is `all` of inbox.py, whose trained models this shares. HDBSCAN has its defaults, and reads the scaled features.
A row that is left out of every group counts as a group of its own in the adjusted Rand index. Purity is the share of
the grouped rows that are of their group's commonest family.
"""

import argparse

import inbox
import inbox_runs
import numpy as np
import open_set_rows
import pandas as pd
from numpy.typing import NDArray
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score


def figures(families: pd.Series, groups: NDArray[np.int64]) -> dict[str, float]:
    """`groups` is negative for a row in none."""
    grouped = groups >= 0
    counts = pd.crosstab(groups[grouped], families[grouped].to_numpy())
    return {
        "rand_index": adjusted_rand_score(families, np.where(grouped, groups, -1 - np.arange(len(groups)))),
        "purity": 100 * counts.max(axis=1).sum() / max(1, grouped.sum()),
        "grouped": 100 * grouped.mean(),
        "groups": len(counts),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    inbox_runs.add_arguments(parser, out="runs/inbox")
    arguments, rows = parser.parse_args(), []
    for path in arguments.tables:
        for trial in inbox_runs.seeded(arguments, path):
            found = trial.predict(next(trial.inboxes())[1], "--together", "--group")
            rejected = found[found.verdict == "unknown"]
            scaled, _ = open_set_rows.load_draw(trial.table, trial.roles)
            places = trial.ids("test").append(trial.ids("unknown")).get_indexer(rejected.index)
            peer = HDBSCAN(copy=True).fit_predict(np.r_[scaled["test"], scaled["unknown"]][places])
            for tool, groups in {"kinless": pd.factorize(rejected.candidate)[0], "hdbscan": peer}.items():
                rows.append({"table": trial.name, "tool": tool, **figures(rejected.family, groups)})
    by_tool = pd.DataFrame(rows).groupby(["table", "tool"], sort=False)
    means = by_tool.mean().join(by_tool.rand_index.std().rename("rand_index_sd")).unstack("tool")
    inbox.show("Candidate families", pd.concat([means, means.mean().to_frame("mean").T]))


if __name__ == "__main__":
    main()
