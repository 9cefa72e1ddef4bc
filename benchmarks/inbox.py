"""Measures what `predict --together` gains over judging each sample alone, beside plain AdaDetect.

    python benchmarks/inbox.py TABLE...
    python benchmarks/inbox.py TABLE... --splits FILE... --peer-aurocs AUROC...

The default method is trained once a draw. Every inbox holds the draw's test rows, and these unknown ones:

    all      up to 1,500
    tenth    enough to make a tenth of the inbox
    singles  one of each family, drawn three times

The error is 100 - AUROC. Its ratios are taken of each table's mean, and then averaged geometrically.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import inbox_runs
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

WAYS = ["alone", "adadetect", "together"]


def figures(found: pd.DataFrame, suffix: str = "") -> dict[str, float]:
    unknown, accepted = found.role == "unknown", found["verdict" + suffix] == "known"
    named = (accepted & (found.predicted == found.family))[~unknown].mean()
    return {
        "auroc": 100 * roc_auc_score(unknown, found["novelty" + suffix]),
        "accepted": 100 * accepted[~unknown].mean(),
        "d_acc": 50 * (named + 1 - accepted[unknown].mean()),
    }


def judged(trial: inbox_runs.Trial, ids: pd.Index, baseline: bool) -> Iterator[tuple[str, dict[str, float]]]:
    found = trial.predict(ids, "--together")
    yield "alone", figures(found, "_alone")
    yield "together", figures(found)
    if baseline:
        yield "adadetect", figures(trial.predict(ids, "--together=adadetect"))


def ratio(ours: pd.Series | pd.DataFrame, theirs: pd.Series) -> pd.Series:
    """The error ratio of AUROCs that are indexed by table."""
    return np.exp(np.log(ours.rsub(100).div(100 - theirs, axis=0)).mean())


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.round(2).to_string()}")


def report(single: pd.DataFrame, inboxes: pd.DataFrame, peers: pd.Series | None) -> None:
    alone = single.groupby("table", sort=False)[["c_acc", "d_acc", "auroc"]].mean()
    show("One row at a time, on all test and unknown rows", pd.concat([alone, alone.mean().to_frame("mean").T]))
    if peers is not None:
        print(f"Error ratio against the peers: {ratio(alone.auroc, peers):.3f}")
    draws = inboxes.groupby(["inbox", "table", "way", "draw"])[["auroc", "accepted", "d_acc"]].mean()
    for inbox, own in draws.groupby("inbox"):
        by_way = own.groupby(["table", "way"])
        means = by_way.mean().join(by_way.auroc.std().rename("auroc_sd")).unstack("way").reindex(alone.index)
        means = means.reindex(columns=WAYS, level="way")
        show(f"Inbox `{inbox}`", pd.concat([means, means.mean().to_frame("mean").T]))
        for name, aurocs in {"alone": means.auroc.alone, "the peers": peers}.items():
            if aurocs is not None:
                print(f"Error ratio against {name}:", ratio(means.auroc, aurocs).round(3).to_dict())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    inbox_runs.add_arguments(parser, out="runs/inbox")
    parser.add_argument("--splits", type=Path, nargs="+", help="a split file for each table, in place of seeded draws")
    parser.add_argument("--peer-aurocs", type=float, nargs="+", help="another tool's AUROC on each table's draws")
    parser.add_argument("--no-baseline", action="store_true", help="leave AdaDetect out")
    arguments = parser.parse_args()
    if any(given and len(given) != len(arguments.tables) for given in (arguments.splits, arguments.peer_aurocs)):
        parser.error("--splits and --peer-aurocs take one value for each table")
    names, single, inboxes = [inbox_runs.name_of(path) for path in arguments.tables], [], []
    for index, (name, path) in enumerate(zip(names, arguments.tables, strict=True)):
        if arguments.splits:
            settings = {"split.file": arguments.splits[index].resolve()}
            trials = inbox_runs.trials(arguments, name, inbox_runs.read(path), settings)
        else:
            trials = inbox_runs.seeded(arguments, path)
        for trial in trials:
            single.append({"table": name, **trial.result})
            for inbox, ids in trial.inboxes():
                for way, found in judged(trial, ids, not arguments.no_baseline):
                    inboxes.append({"table": name, "draw": trial.number, "inbox": inbox, "way": way, **found})
    pd.DataFrame(inboxes).to_csv(arguments.out / "inboxes.csv", index=False)
    peers = pd.Series(arguments.peer_aurocs, names) if arguments.peer_aurocs else None
    report(pd.DataFrame(single), pd.DataFrame(inboxes), peers)


if __name__ == "__main__":
    main()
