"""Measures the peak memory of training on many PE files. It needs 25 kB of scratch space for each.

Each is a small harmless file with the words of a real one added to it: half as they are, four in ten changed to be its
family's own, and the rest its own alone.
"""

import argparse
import random
import re
import tempfile
from pathlib import Path

from disguises import grown
from packages import lay_out
from timing import ROOT, timed

FAMILIES = 200
# As many as the evidence keeps.
MOST_WORDS = 2048


def write(labelled: Path, count: int, folder: Path) -> None:
    paths, choice = sorted(labelled.glob("*/*")), random.Random(0)
    host = min(paths, key=lambda path: path.stat().st_size).read_bytes()
    words = [sorted(set(re.findall(rb"[A-Za-z_]\w{4,63}", path.read_bytes())))[:MOST_WORDS] for path in paths]
    for number in range(count):
        family = number % FAMILIES
        # A family has five variants.
        own = words[random.Random(number % (5 * FAMILIES)).randrange(len(words))]
        half, most = len(own) // 2, len(own) * 9 // 10
        parts = [(own[:half], b"\0"), (own[half:most], b"_%d\0" % family), (own[most:], b"__%d\0" % number)]
        text = b"".join(end.join(part) + end for part, end in parts)
        (folder / str(family)).mkdir(exist_ok=True)
        (folder / str(family) / f"{number}.dll").write_bytes(grown(host, text + choice.randbytes(256)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where benchmarks/packages.py keeps its downloads")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--method", default="default")
    parser.add_argument("--kinless", default=str(ROOT / "target/release/kinless"), help="the binary")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as files, tempfile.TemporaryDirectory() as scratch:
        write(lay_out("development", arguments.folder.resolve()) / "labelled", arguments.files, Path(files))
        model = Path(scratch, "model")
        seconds, peak = timed(
            [arguments.kinless, "train", files, "--method", arguments.method, "--out", model, "--no-cache"]
        )
        size = model.stat().st_size / 1e6
        print(f"{arguments.files:,} files: {seconds:.0f} s, a peak of {peak:.0f} MB, a model of {size:.0f} MB")


if __name__ == "__main__":
    main()
