"""Judges each year's samples as one inbox, with a model that learned from the years before.

    python benchmarks/inbox_drift.py apigraph.csv.gz --cutoffs 2012 2014 2016

The table needs `first_seen`. Only its distinct rows are used, and a family is unknown if it first appears after the cut-off.
"""

import argparse

import inbox
import inbox_runs
import pandas as pd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    inbox_runs.add_arguments(parser, out="runs/inbox-drift")
    parser.add_argument("--cutoffs", type=int, nargs="+", required=True, help="the last years to learn from")
    arguments, rows = parser.parse_args(), []
    for path in arguments.tables:
        table = inbox_runs.distinct(inbox_runs.read(path))
        years = table.first_seen.str[:4].astype(int)
        for cutoff in arguments.cutoffs:
            split = {"drift": "year", "cutoff": cutoff, "min_early_size": 10, "repeats": arguments.draws}
            name, settings = f"{inbox_runs.name_of(path)}-{cutoff}", {f"split.{key}": it for key, it in split.items()}
            for trial in inbox_runs.trials(arguments, name, table[years <= cutoff + 1], settings):
                ids = trial.ids("test").append(trial.ids("unknown")).intersection(years.index[years > cutoff])
                size = {"rows": len(ids), "unknown": (trial.roles[ids] == "unknown").sum()}
                rows += [{"model": name, **size, "way": way, **found} for way, found in inbox.judged(trial, ids, True)]
    by_way = pd.DataFrame(rows).groupby(["model", "rows", "unknown", "way"])
    means = by_way.mean().join(by_way.auroc.std().rename("auroc_sd")).unstack("way")
    inbox.show("The year after the cut-off", means.reindex(columns=inbox.WAYS, level="way"))


if __name__ == "__main__":
    main()
