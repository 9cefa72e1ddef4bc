"""Rows for the benchmarks: a table that the caller names, or generated families."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler

ROLES = ("train", "validation", "test", "unknown")
Rows = dict[str, NDArray[np.float32]]
Labels = dict[str, NDArray[np.int64]]


@dataclass
class Draw:
    """Scaled rows. `scored` holds test and unknown rows; an unknown one's `truth` is -1."""

    train: NDArray[np.float32]
    labels: NDArray[np.uint32]
    scored: NDArray[np.float32]
    truth: NDArray[np.int64]


def add_arguments(parser: argparse.ArgumentParser, rows: int, width: int) -> None:
    parser.add_argument("--table", type=Path, help="a CSV with id, family, and features or opcodes")
    parser.add_argument("--splits", type=Path, help="its split file, such as a run's splits.csv")
    parser.add_argument("--rows", type=int, default=rows, help="generated training rows")
    parser.add_argument("--width", type=int, default=width, help="generated columns")
    parser.add_argument("--families", type=int, default=100, help="generated known families")


def draws(arguments: argparse.Namespace) -> Iterator[Draw]:
    if arguments.table is None:
        yield generated(arguments.rows, arguments.width, arguments.families)
    elif arguments.splits is None:
        raise SystemExit("--table needs --splits")
    else:
        yield from read(arguments.table, arguments.splits)


def generated(rows: int, width: int, families: int) -> Draw:
    """Overlapping Gaussian families. A tenth as many rows are scored, and a fifth of those are unknown."""
    rng = np.random.default_rng(0)
    centres = 0.6 * rng.standard_normal((families + families // 4 + 1, width), dtype=np.float32)
    labels = np.r_[np.arange(rows) % families, rng.integers(len(centres), size=rows // 10)]
    x = centres[labels] + rng.standard_normal((len(labels), width), dtype=np.float32)
    return Draw(x[:rows], labels[:rows].astype(np.uint32), x[rows:], np.where(labels < families, labels, -1)[rows:])


def opcode_grams() -> TfidfVectorizer:
    return TfidfVectorizer(ngram_range=(1, 3), max_features=1000, sublinear_tf=True, token_pattern=r"\S+")


def load_draw(table: pd.DataFrame, roles: pd.Series) -> tuple[Rows, Labels]:
    """Scaled features and family codes, by role. `table` and `roles` are indexed by id."""
    rows = {role: table.loc[roles.index[roles == role]] for role in ROLES}
    families = pd.Index(sorted(rows["train"].family.unique()))
    y = {role: families.get_indexer(part.family) for role, part in rows.items()}
    if "opcodes" in table:
        grams = opcode_grams().fit(rows["train"].opcodes)
        x = {role: grams.transform(part.opcodes).toarray() for role, part in rows.items()}
    else:
        x = {role: part.select_dtypes("number").to_numpy(float) for role, part in rows.items()}
        x = {role: np.sign(values) * np.log1p(np.abs(values)) for role, values in x.items()}
    if not np.isin(x["train"], (0, np.log1p(1))).all():
        scaler = StandardScaler().fit(x["train"])
        x = {role: scaler.transform(values).clip(-10, 10) for role, values in x.items()}
    return {role: np.ascontiguousarray(values, np.float32) for role, values in x.items()}, y


def read(table_path: Path, splits_path: Path, which: slice = slice(None)) -> Iterator[Draw]:
    table, splits = pd.read_csv(table_path, index_col="id"), pd.read_csv(splits_path, index_col="id")
    for name in splits.columns[which]:
        x, y = load_draw(table, splits[name])
        yield Draw(x["train"], y["train"].astype(np.uint32), np.r_[x["test"], x["unknown"]], np.r_[y["test"], y["unknown"]])
