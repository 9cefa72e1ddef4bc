"""Checks that the tokens which `kinless explain` cites are those that decided a verdict.

In copies of each accepted later release, it overwrites the cited tokens, or as many others that the file shares with
its family, and compares the novelty of the two.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from cargo_examples import build_example
from evidence import predict
from packages import lay_out
from timing import ROOT

# The tokens that stand in a file as text, unlike a section's size or a Rich header entry.
WRITTEN = re.compile(r"(?:import |export )?(\w+)", re.ASCII)
CITED = re.compile(r'^  shares "(.*)" \(family', re.MULTILINE)


def written(tokens: Iterable[str]) -> set[str]:
    return {match[1] for token in tokens if (match := WRITTEN.fullmatch(token))}


def words(folder: Path) -> dict[Path, set[str]]:
    paths = sorted(folder.glob("*/*"))
    lines = subprocess.check_output([build_example("evidence"), *paths]).splitlines()
    return {path: written(json.loads(line)) for path, line in zip(paths, lines, strict=True)}


def without(content: bytes, gone: Iterable[str]) -> bytes:
    """With dashes in place of these words, but not where they are part of a longer one."""
    for word in gone:
        for encoding, letter in (("ascii", rb"\w"), ("utf-16-le", rb"\w\0")):
            text = word.encode(encoding)
            content = re.sub(
                rb"%b(?<!%b%b)(?!%b)" % (text, letter, text, letter), ("-" * len(word)).encode(encoding), content
            )
    return content


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where benchmarks/packages.py keeps its downloads")
    parser.add_argument("--kinless", default=str(ROOT / "target/release/kinless"), help="the binary")
    arguments = parser.parse_args()
    plain, choice = lay_out("development", arguments.folder.resolve()), random.Random(0)
    labelled, later = words(plain / "labelled"), words(plain / "later")
    with tempfile.TemporaryDirectory() as scratch:
        model, copies = Path(scratch, "model"), [Path(scratch, name) for name in ("whole", "cited", "others")]
        subprocess.run([arguments.kinless, "train", plain / "labelled", "--out", model], check=True, capture_output=True)
        tickets = subprocess.check_output([arguments.kinless, "explain", model, *later], text=True).split("Sample       ")[
            1:
        ]
        for (path, own), ticket in zip(later.items(), tickets, strict=True):
            cited, known = written(CITED.findall(ticket)), re.search(r"known: (\S+)", ticket)
            if not (known and cited):
                continue
            shared = own & set().union(*(its for member, its in labelled.items() if member.parent.name == known[1]))
            for folder, gone in zip(copies, ([], cited, choice.sample(sorted(shared - cited), len(cited))), strict=True):
                folder.mkdir(exist_ok=True)
                (folder / path.name).write_bytes(without(path.read_bytes(), sorted(gone)))
        whole, no_cited, no_others = (predict(arguments.kinless, model, [folder]).novelty for folder in copies)
    print(f"Of {len(whole)} files, removing the cited tokens raises novelty more in {(no_cited > no_others).sum()}.")
    print(f"The median rise is {(no_cited - whole).median():.2f}, against {(no_others - whole).median():.2f}.")


if __name__ == "__main__":
    main()
