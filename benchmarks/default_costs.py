"""Measures the time, peak memory and model size of the `default` preset on generated tables.

    python benchmarks/default_costs.py size ember growth wide predict --before OLD_BINARY

size     56,000 rows of 622 values in 100 families, beside scikit-learn's 200 extra trees on the same training rows
ember    400,000 such rows in 3,000 long-tailed families, like EMBER 2018
growth   a tenth of the rows of `size`, and ten times its families
wide     1,000 rows of 20,000 flags in 20 families
predict  `kinless predict` on 100,000 of the demo's rows with noise, also with the binary of --before

Each run is one draw, from start to exit. --scale shrinks the rows, for a quick look.
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import timing
from numpy.typing import NDArray

T = TypeVar("T")
Table = tuple[NDArray[np.float32], NDArray[np.int64]]
WIDTH = 622


def gaussians(rows: int, families: int, long_tailed: bool = False) -> Table:
    """Overlapping families. In a long tail, a family's size falls with its rank, as Zipf's law has it."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, families + 1) if long_tailed else np.ones(families)
    labels = np.repeat(np.arange(families), np.maximum(4, (rows * shares / shares.sum()).round().astype(int)))
    values = rng.standard_normal((len(labels), WIDTH), dtype=np.float32)
    values += 0.6 * rng.standard_normal((families, WIDTH), dtype=np.float32)[labels]
    return values, labels


def flags(rows: int) -> Table:
    """A flag is set in 2% of all rows. Each family has 200 that are set in 30% of its own."""
    rng = np.random.default_rng(0)
    chances = np.where(rng.random((20, 20_000)) < 0.01, 0.3, 0.02)
    labels = np.arange(rows) % 20
    return (rng.random((rows, 20_000)) < chances[labels]).astype(np.float32), labels


def noisy_demo(rows: int) -> Table:
    rng = np.random.default_rng(0)
    demo = pd.read_csv(timing.ROOT / "demo/demo.csv.gz", index_col="id")
    picked = rng.integers(len(demo), size=rows)
    values = demo.drop(columns="family").to_numpy(np.float32)[picked]
    return values * rng.uniform(0.9, 1.1, values.shape).astype(np.float32), pd.factorize(demo.family)[0][picked]


def write(path: Path, make: Callable[[], Table]) -> None:
    values, labels = make()
    frame = pd.DataFrame(values).add_prefix("value").assign(family=[f"family{it}" for it in labels])
    frame.rename_axis("id").reset_index().to_parquet(path, use_dictionary=False, compression=None)


def extra_trees(table: Path, splits: Path) -> float:
    """Seconds that scikit-learn takes to fit the draw's training rows and score the others, once they are in memory."""
    from sklearn.ensemble import ExtraTreesClassifier

    frame = pd.read_parquet(table).set_index("id")
    roles = pd.read_csv(splits, index_col="id").iloc[:, 0].reindex(frame.index)
    labels, values, train = frame.pop("family"), frame.to_numpy(), (roles == "train").to_numpy()
    start = time.perf_counter()
    ExtraTreesClassifier(200, max_features=0.15, n_jobs=-1).fit(values[train], labels[train]).predict_proba(values[~train])
    return time.perf_counter() - start


def apart(work: Callable[..., T], *arguments: object) -> T:
    """Works in another process, because a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder = arguments, folder
        self.runs: dict[str, timing.Run] = {}
        self.experiment = folder / "default.toml"
        self.experiment.write_text("[[method]]\npreset = 'default'\n")

    def rows(self, count: int) -> int:
        return int(count * self.arguments.scale)

    def table(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def run(self, name: str, make: Callable[..., Table], *sizes: int) -> timing.Run:
        if name not in self.runs:
            apart(write, self.table(name), functools.partial(make, *sizes))
            run = timing.kinless(self.arguments, self.experiment, self.folder / name, {"data.path": self.table(name)})
            figures = run.results.loc[0, ["train_s", "detect_s", "model_mb", "c_acc", "macro_f1", "auroc"]]
            print(f"{name}: {run.wall_s:.1f} s, peak {run.peak_mb:.0f} MB,", figures.astype(float).round(1).to_dict())
            self.runs[name] = run
        return self.runs[name]

    def hundred_families(self) -> timing.Run:
        return self.run("size", gaussians, self.rows(56_000), 100)

    def size(self) -> None:
        run = self.hundred_families()
        peer = apart(extra_trees, self.table("size"), run.folder / "splits.csv")
        print(f"scikit-learn's extra trees: {peer:.1f} s, {peer / run.wall_s:.2f} times ours")

    def ember(self) -> None:
        run = self.run("ember", gaussians, self.rows(400_000), self.rows(3_000), True)
        tested = pd.read_csv(run.folder / run.results.predictions[0]).query("role == 'test'")
        named = tested.family[tested.family == tested.predicted].nunique()
        print(f"{named} of {tested.family.nunique()} known families have a test row that is named rightly")

    def growth(self) -> None:
        middle = self.hundred_families().wall_s
        fewer_rows = self.run("a-tenth-of-the-rows", gaussians, self.rows(5_600), 100).wall_s
        more_families = self.run("ten-times-the-families", gaussians, self.rows(56_000), 1_000).wall_s
        print(f"ten times the rows: {middle / fewer_rows:.1f} times the time; the families: {more_families / middle:.1f}")

    def wide(self) -> None:
        self.run("wide", flags, self.rows(1_000))

    def predict(self) -> None:
        table = self.table("demo")
        apart(write, table, functools.partial(noisy_demo, self.rows(100_000)))
        for index, binary in enumerate(filter(None, [self.arguments.kinless, self.arguments.before])):
            arguments = argparse.Namespace(kinless=binary, device=self.arguments.device)
            run = timing.kinless(arguments, self.experiment, self.folder / f"predict{index}", {"data.path": table})
            command = [binary, "--no-cache", "predict", run.folder / run.results.model[0], table]
            seconds, peak = timing.timed([*command, "--device", arguments.device], quiet=True)
            print(f"{binary}: run {run.wall_s:.1f} s; predict {seconds:.1f} s, peak {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=["size", "ember", "growth", "wide", "predict"])
    parser.add_argument("--scale", type=float, default=1.0, help="the share of each job's rows")
    parser.add_argument("--before", help="another kinless binary, whose `predict` is timed too")
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments, Path(folder))
        for job in arguments.jobs:
            getattr(bench, job)()


if __name__ == "__main__":
    main()
