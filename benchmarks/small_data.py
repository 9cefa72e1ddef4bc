"""Measures the promise on few rows: how many known samples are accepted, and how many of a hidden family are caught.

python benchmarks/small_data.py TABLE --rows 40 100 200 --draws 20

Each draw hides one family, gives `run` and `train` so many distinct rows of the others, and judges up to 1,000 more.
"""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timing

FAMILIES = 5


def verdicts(kinless: str, model: Path, rows: Path) -> pd.Series:
    command: list[str | Path] = [kinless, "predict", model, rows, "--format", "csv", "--nearest", "0"]
    return pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)).verdict


def draw(kinless: str, table: pd.DataFrame, rows: int, seed: int) -> list[dict[str, object]]:
    largest = table.family.value_counts().index[: FAMILIES + 1]
    hidden = largest[seed % len(largest)]
    known = table[table.family.isin(largest) & (table.family != hidden)].sample(frac=1, random_state=seed)
    judged = pd.concat([known[rows : rows + 1000], table[table.family == hidden][:300]])
    is_known = (judged.family != hidden).to_numpy()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        known[:rows].to_csv(folder / "known.csv", index=False)
        judged.to_csv(folder / "judged.csv", index=False)
        (folder / "e.toml").write_text(f"seed = {seed}\ndata.path = 'known.csv'\nsplit.unknown = 0\n")
        found: list[dict[str, object]] = []
        for command, model in [("run", "run/checkpoints/default-draw0"), ("train", "train")]:
            subprocess.run([kinless, command, "e.toml", "--out", command], cwd=folder, capture_output=True, check=True)
            accepted = (verdicts(kinless, folder / model, folder / "judged.csv") == "known").to_numpy()
            shares = {"accepted": 100 * accepted[is_known].mean(), "caught": 100 * (~accepted[~is_known]).mean()}
            found.append({"command": command, "rows": rows, **shares})
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, help="a CSV with id, family and features")
    parser.add_argument("--rows", type=int, nargs="+", default=[40, 100, 200])
    parser.add_argument("--draws", type=int, default=20)
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.table, dtype={"family": str})
    table = table.drop_duplicates(list(table.select_dtypes(np.number).columns.difference(["id"])))
    kinless = str(Path(arguments.kinless).resolve())
    draws = [draw(kinless, table, rows, seed) for rows in arguments.rows for seed in range(arguments.draws)]
    results = pd.DataFrame([result for results in draws for result in results])
    print(results.groupby(["command", "rows"]).agg(["mean", "sem"]).round(1).to_string())


if __name__ == "__main__":
    main()
