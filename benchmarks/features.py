"""Times feature extraction against its floors: OpenSSL's SHA-256 for PE files, json.loads for EMBER records.

Give it folders of PE files (docs/features.md says how to get the usual 768). Linux only, on a quiet machine.
Every figure is the least wall time of several runs, with the files in the page cache and kinless's own cache off.
The peers are timed on bytes that are already in memory; `kinless extract` also reads its input and writes an npz.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from cargo_examples import build_example

ROOT = Path(__file__).resolve().parent.parent
CORES = sorted(os.sched_getaffinity(0))
JSONL_LINES = 30_000

Timer = Callable[[], float]


def pe_files(folders: Iterable[Path]) -> list[Path]:
    """The regular files under the folders that start like a PE file."""

    def is_pe(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(2) == b"MZ"

    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in paths if is_pe(path)] or sys.exit("found no PE files")


def write_records(files: Sequence[Path], path: Path) -> None:
    """Writes the files' raw records as EMBER 2018 lays them out, over and over with new ids."""
    records = [json.loads(line) for line in subprocess.check_output([build_example("records"), *files]).splitlines()]
    with path.open("w") as out:
        for index in range(JSONL_LINES):
            labels = {"sha256": f"{index:064x}", "appeared": "2018-01", "label": 1, "avclass": f"family{index % 10}"}
            print(json.dumps(labels | records[index % len(records)]), file=out)


def peer(work: Callable[[bytes], object], inputs: Callable[[], Iterable[bytes]]) -> Timer:
    """Times `work` on each input, but not their reading."""

    def run() -> float:
        seconds = 0.0
        for data in inputs():
            start = time.perf_counter()
            work(data)
            seconds += time.perf_counter() - start
        return seconds

    return run


def library(paths: Sequence[Path], *options: str) -> Timer:
    """Times kinless-features alone, on bytes that are already in memory."""
    binary = build_example("speed")
    return lambda: float(subprocess.check_output([binary, *options, *paths]))


def command(kinless: Path, source: Path, threads: int) -> Timer:
    """Times `kinless extract`, confined to as many cores as it has threads."""

    def run() -> float:
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["extract", str(source), "--out", f"{folder}/out.npz", "--threads", str(threads), "--no-cache"]
            os.sched_setaffinity(0, CORES[:threads])
            start = time.perf_counter()
            done = subprocess.run([kinless, *arguments], capture_output=True, text=True)
            seconds = time.perf_counter() - start
            os.sched_setaffinity(0, CORES)
        return seconds if done.returncode == 0 else sys.exit(done.stderr)

    return run


def compare(title: str, timers: dict[str, Timer], start_up: Timer, runs: int) -> None:
    """Prints a Markdown table. The first timer is the peer. They take turns, so that drift affects all alike."""
    rounds = [[timer() for timer in (start_up, *timers.values())] for _ in range(runs)]
    start, *seconds = map(min, zip(*rounds, strict=True))
    seconds = [value - start * name.startswith("kinless extract") for name, value in zip(timers, seconds, strict=True)]
    print(f"\n{title}. Start-up, which is left out below, takes {start:.3f} s.\n")
    print("| | Seconds | Time over the peer's | Speed over the peer's |\n|---|--:|--:|--:|")
    for name, value in zip(timers, seconds, strict=True):
        print(f"| {name} | {value:.3f} | {value / seconds[0]:.2f} | {seconds[0] / value:.2f} |")
    if len(CORES) > 1:
        print(f"\nTwo cores are {seconds[-2] / seconds[-1]:.2f} times as fast as one.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="folders to search for PE files")
    parser.add_argument("--jsonl", type=Path, help="an EMBER .jsonl file (default: records of the PE files)")
    parser.add_argument("--kinless", type=Path, default=ROOT / "target/release/kinless", help="the binary")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if not arguments.kinless.is_file():
        sys.exit(f"{arguments.kinless} is missing: run `make build` first")

    def commands(source: Path) -> dict[str, Timer]:
        return {f"kinless extract --threads {n}": command(arguments.kinless, source, n) for n in (1, 2)[: len(CORES)]}

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        folder.mkdir()
        files = [Path(shutil.copy(path, folder / f"{n}.dll")) for n, path in enumerate(pe_files(arguments.folders))]
        jsonl: Path = arguments.jsonl or Path(scratch, "records.jsonl")
        if not arguments.jsonl:
            write_records(files, jsonl)
        os.sync()
        # A whole run on the smallest file stands for the cost of starting the process.
        start_up = command(arguments.kinless, min(files, key=os.path.getsize), 1)

        sha256 = peer(lambda data: hashlib.sha256(data).digest(), lambda: map(Path.read_bytes, files))
        timers = {"OpenSSL SHA-256 alone": sha256, "kinless-features": library(files)}
        timers |= {"kinless-features, with the evidence": library(files, "--evidence")} | commands(folder)
        title = f"{len(files)} PE files, {sum(map(os.path.getsize, files)) / 1e6:.0f} MB, to SHA-256 and 622 values"
        compare(title, timers, start_up, arguments.runs)

        lines = jsonl.read_bytes().splitlines()
        timers = {"json.loads alone": peer(json.loads, lambda: lines), "kinless-features": library([jsonl])}
        title = f"{len(lines)} EMBER records, {jsonl.stat().st_size / 1e6:.0f} MB, to 622 values"
        compare(title, timers | commands(jsonl), start_up, arguments.runs)


if __name__ == "__main__":
    main()
