import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PACKAGE = Path(__file__).resolve().parent.parent
Finished = subprocess.CompletedProcess[str]


@pytest.fixture(autouse=True)
def workdir(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Every test works in an empty folder, with a cache of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE), prepend=os.pathsep)
    return tmp_path


@pytest.fixture
def table(workdir: Path) -> pd.DataFrame:
    """data.csv: six families of 60 rows, well apart. The column `row` tells which row an object was handed."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(6), 60)
    values = 6 * np.eye(8)[labels] + rng.normal(size=(360, 8))
    frame = pd.DataFrame(values.astype(np.float32), [f"s{row:03}" for row in range(360)]).add_prefix("c", axis=1)
    frame = frame.assign(row=rng.permutation(360).astype(np.float32) / 1024, family=np.array(list("abcdef"))[labels])
    frame.rename_axis("id").to_csv(workdir / "data.csv")
    return frame


@pytest.fixture
def python() -> Callable[..., Finished]:
    """Starts another interpreter, and checks its exit status."""

    def start(*arguments: str, status: int = 0) -> Finished:
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return start


@pytest.fixture
def programs(workdir: Path) -> list[Path]:
    """programs/: small PE files in three families, which differ in the bytes of their one section."""
    rng, paths = np.random.default_rng(0), []
    header = bytearray(512)
    header[:2], header[60], header[64:68] = b"MZ", 64, b"PE\0\0"
    fields = {68: 0x14C, 70: 1, 84: 224, 86: 0x102, 88: 0x10B, 120: 4096, 124: 512, 148: 512, 180: 16}
    for place, value in {**fields, 320: 2048, 324: 4096, 328: 2048, 332: 512, 348: 0x20, 350: 0x6000}.items():
        header[place : place + 2] = value.to_bytes(2, "little")
    header[312:317] = b".text"
    for number in range(75):
        path = workdir / "programs" / "xyz"[number % 3] / f"{number:02}.exe"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header + (80 * (number % 3) + rng.integers(64, size=2048, dtype=np.uint8)).tobytes())
        paths.append(path)
    return sorted(paths)
