"""Rows for the forest and detector benchmarks: a table that the caller names, or generated families."""

import argparse
import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler

RESERVED = ["family", "first_seen", "path", "group", "text"]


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


def read(table_path: Path, splits_path: Path) -> Iterator[Draw]:
    table, splits = pd.read_csv(table_path, index_col="id"), pd.read_csv(splits_path, index_col="id")
    for _, roles in splits.items():
        parts = [table.loc[roles.index[roles.isin(wanted)]] for wanted in (["train"], ["test", "unknown"])]
        if "opcodes" in table:
            grams = TfidfVectorizer(ngram_range=(1, 3), max_features=1000, sublinear_tf=True, token_pattern=r"\S+")
            x = [grams.fit_transform(parts[0].opcodes).toarray(), grams.transform(parts[1].opcodes).toarray()]
        else:
            x = [part.drop(columns=RESERVED, errors="ignore").to_numpy(float) for part in parts]
        if not np.isin(x[0], (0, 1)).all():
            x = [np.sign(values) * np.log1p(np.abs(values)) for values in x]
            scaler = StandardScaler().fit(x[0])
            x = [scaler.transform(values).clip(-10, 10) for values in x]
        train, scored = (np.ascontiguousarray(values, np.float32) for values in x)
        labels, truth = (pd.Index(sorted(set(parts[0].family))).get_indexer(part.family) for part in parts)
        yield Draw(train, labels.astype(np.uint32), scored, truth)


def build_example(package: str, name: str) -> str:
    """Builds one of the project's cargo examples, and returns its path."""
    command = ["cargo", "build", "--release", "--message-format=json", "-p", package, "--example", name]
    done = subprocess.run(command, cwd=Path(__file__).parent, check=True, stdout=subprocess.PIPE, text=True)
    return str([path for line in done.stdout.splitlines() if (path := json.loads(line).get("executable"))][-1])
