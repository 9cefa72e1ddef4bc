"""How well `kinless predict --group` sorts a run's unknown samples into their true families.

    python3 benchmarks/grouping.py RUN TABLE

RUN is a finished run's folder, and TABLE its dataset as CSV. Each model is given its draw's test and unknown rows.
"""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path

import pandas as pd


def measure(found: pd.DataFrame) -> dict[str, float]:
    """Purity alone would reward tiny groups, so it comes with how much is grouped and how whole the families stay."""
    counts = pd.crosstab(found.candidate, found.family)
    unknown = found[found.role == "unknown"]
    return {
        "purity": 100 * counts.max(axis=1).sum() / counts.to_numpy().sum(),
        "grouped": 100 * unknown.candidate.notna().mean(),
        "in largest": 100 * pd.crosstab(unknown.candidate, unknown.family).max().sum() / len(unknown),
        "candidates": len(counts),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--kinless", default="target/release/kinless")
    arguments = parser.parse_args()

    table, figures = pd.read_csv(arguments.table, dtype=str), []
    for trial in pd.read_csv(arguments.run / "results.csv").drop_duplicates("model").itertuples():
        truth = pd.read_csv(arguments.run / trial.predictions, dtype=str)[["id", "role", "family"]]
        with tempfile.NamedTemporaryFile(suffix=".csv") as scored:
            table[table.id.isin(truth.id)].to_csv(scored.name, index=False)
            command = [arguments.kinless, "predict", arguments.run / trial.model, scored.name, "--group", "--format=csv"]
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        found = pd.read_csv(io.StringIO(printed), dtype=str).merge(truth)
        figures.append({"method": trial.method, "draw": trial.draw, **measure(found)})
    by_draw = pd.DataFrame(figures).set_index(["method", "draw"]).sort_index()
    print(by_draw.round(1).to_string(), by_draw.groupby("method").mean().round(1), sep="\n\n")


if __name__ == "__main__":
    main()
