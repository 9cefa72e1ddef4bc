"""Times whole commands, and `kinless run` in particular."""

import argparse
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Run:
    wall_s: float
    peak_mb: float
    folder: Path

    @property
    def results(self) -> pd.DataFrame:
        return pd.read_csv(self.folder / "results.csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kinless", default=str(ROOT / "target/release/kinless"), help="the binary")
    parser.add_argument("--device", default="cpu")


def timed(command: list[str | Path], quiet: bool = False) -> tuple[float, float]:
    """Runs a command, and returns its wall time in seconds and its peak memory in megabytes."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL if quiet else None).pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def kinless(arguments: argparse.Namespace, experiment: Path, out: Path, settings: dict[str, object]) -> Run:
    """One run from scratch, with the feature cache off."""
    options = [f"--set={key}={value}" for key, value in settings.items()]
    command = [arguments.kinless, "run", experiment, "--out", out, "--no-cache", "--device", arguments.device, *options]
    return Run(*timed(command, quiet=True), out)
