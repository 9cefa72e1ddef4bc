"""Counts the closed-set errors of `default` beside those of scikit-learn's forest, on the same plain random splits.

python benchmarks/closed_set.py features.csv.gz --folds 10
python benchmarks/closed_set.py opcodes.csv.gz --repeats 5 --min-family-size 50
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import timing
from open_set_rows import opcode_grams
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

EXPERIMENT = "[split]\nunknown = 0\nvalidation = 0\ncopies = 'random'\n"


def peer_errors(table: pd.DataFrame, roles: pd.Series) -> int:
    train, test = (table.loc[roles.index[roles == role]] for role in ("train", "test"))
    model = RandomForestClassifier(200, n_jobs=-1, random_state=0)
    if "opcodes" in table:
        model, x = make_pipeline(opcode_grams(), model), [train.opcodes, test.opcodes]
    else:
        x = [part.select_dtypes("number") for part in (train, test)]
    return int((model.fit(x[0], train.family).predict(x[1]) != test.family).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, help="a CSV with id, family, and features or opcodes")
    parser.add_argument("--folds", type=int, help="in place of an 80/20 split")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--min-family-size", type=int, default=10)
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    settings = {"data.path": arguments.table.resolve(), "data.min_family_size": arguments.min_family_size}
    settings |= {"split.repeats": arguments.repeats} | ({"split.folds": arguments.folds} if arguments.folds else {})
    with tempfile.TemporaryDirectory() as folder:
        experiment = Path(folder, "closed-set.toml")
        experiment.write_text(EXPERIMENT)
        run = timing.kinless(arguments, experiment, Path(folder, "run"), settings)
        ours = pd.concat(pd.read_csv(run.folder / path) for path in run.results.predictions)
        splits = pd.read_csv(run.folder / "splits.csv", index_col="id")
    table = pd.read_csv(arguments.table, index_col="id")
    theirs = sum(peer_errors(table, roles) for _, roles in splits.items())
    for tool, errors in (("default", (ours.predicted != ours.family).sum()), ("scikit-learn", theirs)):
        print(f"{tool}: {errors} errors in {len(ours)} tests, {100 - 100 * errors / len(ours):.2f}% right")


if __name__ == "__main__":
    main()
