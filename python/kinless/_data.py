"""Features, datasets, draws and metrics, as data frames."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from . import _native
from ._progress import bar
from ._settings import Settings

PathLike = str | os.PathLike[str]


def extract(
    paths: PathLike | Iterable[PathLike],
    features: str | None = None,
    *,
    labels: PathLike | None = None,
    side: int = 64,
    max_opcodes: int = 1000,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Turns PE files, folders or EMBER records into a table, as `kinless extract` does.

    Args:
        paths: Files, or folders with one subfolder per family.
        features: `pe622` (the default for PE files), `ember`, `byte-plot` or `opcodes`.
        labels: A table of families by SHA-256 or file name, in place of the subfolders' names.
        side: Pixels per side of a byte plot.
        max_opcodes: The opcodes kept from the start of each file.
        progress: Whether to show a bar. The default is to in a terminal or a notebook.

    Returns:
        One row for each sample that could be read, indexed by `id`: its `path` and `family` where they are known, then
        the features. The logger `kinless` warns of every other file.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    with tempfile.TemporaryDirectory() as folder, bar(progress) as show:
        out = Path(folder, "features.npz")
        _native.extract(given, out, (features, side, max_opcodes, labels), show)
        with np.load(out) as file:
            arrays = dict(file)
    index = pd.Index(arrays.pop("id"), name="id")
    values = pd.DataFrame(arrays.pop("X", None), index, arrays.pop("columns", None), copy=False)
    for place, (name, cells) in enumerate(arrays.items()):
        values.insert(place, name, pd.Series(cells).mask(cells == "").array)
    return values


class Dataset:
    """Labelled samples, read as an experiment reads them.

    >>> data = kinless.Dataset("features.csv", min_family_size=20)
    >>> roles = data.draws(unknown=3, repeats=5)["draw0"]
    >>> model.fit(data.X[roles == "train"], data.y[roles == "train"])

    Args:
        path: A file or a folder.
        progress: Whether to show a bar. The default is to in a terminal or a notebook.
        settings: Any other key of an experiment's `[data]` table, such as `preset` or `features`.

    Attributes:
        samples: The `family`, `first_seen` and `group` of each sample, indexed by `id`.
    """

    def __init__(self, path: PathLike, *, progress: bool | None = None, **settings: object) -> None:
        with bar(progress) as show:
            self._dataset = _native.Dataset(Settings().table({"path": path, **settings}), show)
        samples = pd.DataFrame(self._dataset.samples()).set_index("id")
        self.samples: pd.DataFrame = samples.assign(first_seen=pd.to_datetime(samples["first_seen"]))

    @cached_property
    def X(self) -> pd.DataFrame:
        """The features, or one column of `opcodes`, `text` or `path`."""
        columns, values = self._dataset.inputs()
        return pd.DataFrame(values, self.samples.index, columns, copy=False)

    @property
    def y(self) -> pd.Series:
        """The families."""
        return self.samples["family"]

    def draws(self, seed: int = 0, **split: object) -> pd.DataFrame:
        """Each sample's role in each draw: `train`, `validation`, `test`, `unknown`, `outlier`, or missing.

        `split` takes the keys of an experiment's `[split]` table. An experiment with the same settings makes the same
        draws, unless one of its methods sees less than a whole row, and so finds more copies.
        """
        return pd.DataFrame(dict(self._dataset.draws(Settings().table(split), seed)), self.samples.index)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} samples in {self.y.nunique()} families>"


def metrics(predictions: pd.DataFrame | PathLike) -> pd.Series:
    """Every metric of one draw's predictions, in percent, as `kinless score` gives them. An undefined one is NaN.

    Args:
        predictions: A data frame or a CSV file with the columns `role` (`test` or `unknown`), `family`, `predicted`,
            `novelty` and `verdict` (`known` or `unknown`).
    """
    if isinstance(predictions, pd.DataFrame):
        columns = predictions.columns.intersection(["role", "family", "predicted", "novelty", "verdict"])
        predictions = predictions[columns].reset_index(drop=True)
    with as_file(predictions) as path:
        return pd.Series(dict(_native.metrics(path)), dtype=float, name="percent")


@contextmanager
def as_file(table: pd.DataFrame | PathLike) -> Iterator[PathLike]:
    """A data frame goes through the same reader as a file, with its index as `id` unless it has that column."""
    if not isinstance(table, pd.DataFrame):
        yield table
        return
    frame: pd.DataFrame = table
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "predictions.csv")
        frame = frame.reset_index([name for name in frame.index.names if name in ("draw", "id") and name not in frame])
        frame.to_csv(path, index="id" not in frame, index_label="id")
        try:
            yield path
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), "the data frame")) from None
