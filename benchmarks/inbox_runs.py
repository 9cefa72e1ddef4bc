"""Trains the default method on a table's draws, and hands inboxes to its saved models."""

import argparse
import io
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import timing

SMALLEST_FAMILY = 20
MOST_UNKNOWN = 1500


@dataclass
class Trial:
    """One draw of one table. `table` and `roles` are indexed by id, and `result` is its row of results.csv."""

    name: str
    number: int
    table: pd.DataFrame
    roles: pd.Series
    result: pd.Series
    model: Path
    kinless: str

    def ids(self, role: str) -> pd.Index:
        return self.roles.index[self.roles == role]

    def inboxes(self) -> Iterator[tuple[str, pd.Index]]:
        """The test rows with up to 1,500 unknown ones; with a tenth unknown; and thrice with one of each family."""
        known, unknown, rng = self.ids("test"), self.ids("unknown"), np.random.default_rng(self.number)
        shuffled = unknown[rng.permutation(len(unknown))]
        yield "all", known.append(shuffled[:MOST_UNKNOWN])
        yield "tenth", known.append(shuffled[: max(1, len(known) // 9)])
        for _ in range(3):
            shuffled = unknown[rng.permutation(len(unknown))]
            yield "singles", known.append(self.table.family[shuffled].drop_duplicates().index)

    def predict(self, ids: pd.Index, *options: str) -> pd.DataFrame:
        """The findings of `kinless predict`, which sees no label. Each row's `family` and `role` are added afterwards."""
        with tempfile.TemporaryDirectory() as folder:
            inbox = Path(folder, "inbox.parquet")
            inputs = self.table.loc[ids].drop(columns=["family", "first_seen"], errors="ignore")
            inputs.reset_index().to_parquet(inbox, index=False)
            command: list[str | Path] = [self.kinless, "predict", self.model, inbox, "--format=csv", "--nearest=0", *options]
            done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        found = pd.read_csv(io.StringIO(done.stdout), index_col="id", dtype={"id": str, "predicted": str})
        return found.assign(family=self.table.family, role=self.roles)


def add_arguments(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("tables", type=Path, nargs="+", help="CSVs with id, family, and features or opcodes")
    parser.add_argument("--draws", type=int, default=5, help="how many seeded draws")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(out), help="keeps the runs; delete it to train again")
    timing.add_arguments(parser)


def name_of(path: Path) -> str:
    """`mlran` for mlran.csv.gz, and for mlran/features.csv.gz."""
    stem = path.name.split(".")[0]
    return path.resolve().parent.name if stem in ("features", "opcodes") else stem


def read(path: Path) -> pd.DataFrame:
    # The copy joins the columns' storage, without which pandas warns about a wide table.
    return pd.read_csv(path, index_col="id", dtype={"id": str, "family": str}).copy()


def distinct(table: pd.DataFrame) -> pd.DataFrame:
    """The earliest of equal rows, unless their families differ. Copies would make any inbox look easy."""
    table = table.sort_values("first_seen", kind="stable") if "first_seen" in table else table
    keys = pd.util.hash_pandas_object(table.drop(columns=["family", "first_seen"], errors="ignore"), index=False)
    return table[~keys.duplicated() & (table.family.groupby(keys).transform("nunique") == 1)]


def trials(arguments: argparse.Namespace, name: str, table: pd.DataFrame, settings: dict[str, object]) -> Iterator[Trial]:
    """Runs the default method with these settings of an experiment, unless an earlier call has."""
    folder = arguments.out / name
    run, finished = folder / "run", folder / "finished"
    if not finished.exists():
        folder.mkdir(parents=True, exist_ok=True)
        table.reset_index().to_parquet(folder / "table.parquet", index=False)
        (folder / "study.toml").write_text(f"seed = {arguments.seed}\n[data]\npath = 'table.parquet'\n")
        timing.kinless(arguments, folder / "study.toml", run, settings)
        finished.write_text(repr((arguments.seed, settings)))
    if finished.read_text() != repr((arguments.seed, settings)):
        raise SystemExit(f"{folder} holds other draws; choose another --out")
    splits = pd.read_csv(run / "splits.csv", index_col="id", dtype=str)
    for _, result in pd.read_csv(run / "results.csv").iterrows():
        number = splits.columns.get_loc(result.draw)
        yield Trial(name, number, table, splits[result.draw].dropna(), result, run / result.model, arguments.kinless)


def seeded(arguments: argparse.Namespace, path: Path) -> Iterator[Trial]:
    """Draws of the distinct rows, each with a fifth of the families unknown."""
    settings: dict[str, object] = {"split.repeats": arguments.draws, "data.min_family_size": SMALLEST_FAMILY}
    return trials(arguments, name_of(path), distinct(read(path)), settings)
