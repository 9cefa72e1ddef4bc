"""Experiments and their results."""

import html
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from . import _native
from ._data import PathLike, as_file
from ._progress import bar
from ._settings import Settings


def run(
    experiment: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    overrides: Iterable[str] = (),
    fresh: bool = False,
    progress: bool | None = None,
) -> "Run":
    """Runs an experiment, or the trials of it that `out` does not hold yet, as `kinless run` does.

    >>> kinless.run({"data": {"path": "features.csv"}, "method": ["default", LGBMClassifier()]}, "runs/a")

    Args:
        experiment: A TOML file, or a dict with the same keys whose paths start at the working folder. In a dict, a
            preset's name may stand for a method, and a live object for a method, a detector or their `object`.
        out: The folder for results and models. The default is `runs/NAME`; a dict's name is that of `out`.
        overrides: Changes such as `split.repeats=1`, as for `--set`.
        fresh: Delete the run that the folder holds, and start again.
        progress: Whether to show a bar. The default is to in a terminal or a notebook.

    A trial that fails is logged and listed in `Run.failures`, and the others go on.
    """
    settings, table = Settings(), None
    if isinstance(experiment, Mapping):
        table = settings.table(experiment)
        experiment = f"{'experiment' if out is None else Path(out).absolute().name}.toml"
    changes = [overrides] if isinstance(overrides, str) else list(overrides)
    with bar(progress) as show:
        return Run(_native.Run.execute(experiment, table, settings.objects, (changes, out, fresh), show))


def read_run(folder: PathLike) -> "Run":
    """Opens the folder of an earlier run."""
    return Run(_native.Run.read(folder))


class Run:
    """A run's results. A notebook shows it as its report.

    Attributes:
        folder: Where its files are.
        failures: One message for each trial or detector that failed.
    """

    def __init__(self, record: _native.Run) -> None:
        self._record = record
        self.folder: Path = record.folder
        self.failures: list[str] = record.failures

    @cached_property
    def results(self) -> pd.DataFrame:
        """results.csv: one row for each draw, method and detector."""
        return _read(self.folder / "results.csv", ["draw", "method", "detector", "chosen", "predictions", "model"])

    @cached_property
    def splits(self) -> pd.DataFrame:
        """splits.csv: each sample's role in each draw, indexed by `id`."""
        path = self.folder / "splits.csv"
        return _read(path, list(pd.read_csv(path, nrows=0).columns)).set_index("id")

    def predictions(self, method: str, detector: str | None = None) -> pd.DataFrame:
        """What a method said of the test and unknown rows of every draw, by its main detector unless one is named."""
        rows = self.results[self.results["method"] == method]
        if rows.empty:
            raise KeyError(f"the run has no method {method!r}, only {list(self.results['method'].unique())}")
        detectors = list(rows["detector"].unique())
        if detector not in [None, *detectors]:
            raise KeyError(f"{method} has no detector {detector!r}, only {detectors}")
        rows = rows[rows["detector"] == (detector or detectors[0])]
        texts = ["id", "role", "family", "predicted", "verdict"]
        draws = {row.draw: _read(self.folder / row.predictions, texts).set_index("id") for row in rows.itertuples()}
        return pd.concat(draws, names=["draw"])

    def add(
        self, method: str, predictions: pd.DataFrame | PathLike, *, draw: str | None = None, accept: float | None = None
    ) -> "Run":
        """Adds what another tool predicted on `splits` to the run's folder and report, and returns the grown run.

        Args:
            method: The tool's name in the results.
            predictions: A data frame or a file with `id`, `predicted` and `novelty` for every validation, test and
                unknown row, and perhaps `draw`. A data frame's index may be the `id`.
            draw: The draw of predictions that have no such column.
            accept: The share of validation rows that its threshold accepts, if not 0.95.
        """
        with as_file(predictions) as path:
            return Run(self._record.add(method, path, draw, accept))

    def table(
        self,
        name: str = "leaderboard",
        format: str = "tex",
        *,
        rows: Sequence[str] = (),
        baseline: str | None = None,
        names: Mapping[str, str] | None = None,
    ) -> str:
        """A table for a paper, such as `leaderboard`, `gaps` or `costs`, in LaTeX (`tex`) or Markdown (`md`).

        The options are those of `export`.
        """
        files = dict(self._record.files((rows, (), baseline, dict(names or {}))))
        tables = [file for file in files if file.endswith((".tex", ".md"))]
        if f"{name}.{format}" not in tables:
            raise KeyError(f"the run has no table {name}.{format}, only {', '.join(tables)}")
        return files[f"{name}.{format}"].decode()

    def export(
        self,
        out: PathLike,
        *,
        rows: Sequence[str] = (),
        curves: Sequence[str] = (),
        baseline: str | None = None,
        names: Mapping[str, str] | None = None,
    ) -> list[Path]:
        """Writes every table and figure into the folder `out`, as `kinless report` does, and returns their paths.

        Args:
            rows: The methods and detectors that the tables show, if not all.
            curves: Those that the figures show.
            baseline: The one that gaps are measured to.
            names: What to call methods and detectors.
        """
        return self._record.export(out, (rows, curves, baseline, dict(names or {})))

    def _repr_html_(self) -> str:
        page = html.escape((self.folder / "report.html").read_text("utf-8"))
        return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width:100%;height:45em;border:0"></iframe>'

    def __repr__(self) -> str:
        return f"<Run in {self.folder}, with {len(self.failures)} failures>"


def _read(path: Path, texts: list[str]) -> pd.DataFrame:
    """Names stay text, even `NA` or `007`, and lose the apostrophe that guards them from a spreadsheet."""
    types = dict.fromkeys(texts, str)
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values="")
    for name in table.columns.intersection(texts):
        if table[name].notna().any():
            table[name] = table[name].str.replace(r"^'('*[=+\-@\s])", r"\1", regex=True)
    return table
