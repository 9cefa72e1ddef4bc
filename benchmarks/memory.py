"""Measures the peak memory of extracting more and more files, and of loading a large table.

Linux only. It needs 3 GB of scratch space and of memory. A peak is the process's largest resident size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLUMNS = 622
FOLDER_FILES = 1000


def peak(*command: object) -> float:
    """Runs a command and gives its peak in megabytes."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return usage.ru_maxrss * 1024 / 1e6 if status == 0 else sys.exit(f"{command} failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path, help="a small PE file, which is extracted again and again")
    parser.add_argument("--kinless", type=Path, default=ROOT / "target/release/kinless", help="the binary")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        print("| Job | Peak (MB) |\n|---|--:|")
        files, made = Path(scratch, "files"), 0
        for count in (1, 10_000, 100_000):
            for index in range(made, count):
                link = files / str(index // FOLDER_FILES) / str(index)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(arguments.sample.resolve())
            made = count
            megabytes = peak(arguments.kinless, "extract", files, "--out", f"{scratch}/out.npz", "--no-cache")
            print(f"| Extract {count:,} files | {megabytes:.0f} |")

        table, rest = Path(scratch, "table.csv"), ",1" * (COLUMNS - 1)
        with table.open("w") as out:
            print("id,family", *(f"f{column}" for column in range(COLUMNS)), sep=",", file=out)
            out.writelines(f"{row:064x},family{row % 100},{row}{rest}\n" for row in range(arguments.rows))
        megabytes, matrix = peak(arguments.kinless, "inspect", table), arguments.rows * COLUMNS * 4 / 1e6
        print(f"| Load {arguments.rows:,} x {COLUMNS} values | {megabytes:.0f}: {megabytes / matrix:.2f} times the matrix |")


if __name__ == "__main__":
    main()
