"""Trains on harmless packages of 2022, then judges their later releases and unseen packages, plain and in disguise.

FOLDER keeps the downloads and the copies, about 3 GB for each set. Times are CPU seconds on one thread, with kinless's
cache off; they include reading the files and, for kinless, starting the program.
"""

import argparse
import io
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd
from disguises import disguised, disguises
from evidence_peer import WordOverlap
from packages import PARTS, lay_out
from sklearn.metrics import roc_auc_score
from timing import ROOT

NUMBERS, PEER = "numbers-alone", "word-overlap"
# The baselines are trained on the plain files only.
BASELINES = ("tokens", "tlsh", "imphash")

Judge = Callable[[list[Path]], pd.DataFrame]


def predict(kinless: str, model: Path, folders: list[Path]) -> pd.DataFrame:
    command: list[str | Path] = [kinless, "predict", model, *folders, "--format=csv", "--threads=1", "--no-cache"]
    return pd.read_csv(io.BytesIO(subprocess.check_output(command, stderr=subprocess.DEVNULL)))


@cache
def trained(kinless: str, method: str, labelled: Path, scratch: Path) -> Judge:
    if method == PEER:
        return WordOverlap(labelled).judge
    data, model = labelled, scratch / f"{labelled.parent.name}-{method}"
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    if method == NUMBERS:
        # A table of the 622 values has no evidence, so `default` does without.
        data, method = model.with_name(f"{model.name}.npz"), "default"
        run([kinless, "extract", labelled, "--out", data, "--no-cache"])
    run([kinless, "train", data, "--method", method, "--out", model, "--no-cache"])
    return partial(predict, kinless, model)


def measure(judge: Judge, folder: Path) -> str:
    """The cells of one row of the table."""
    start = sum(os.times()[:4])
    judged = judge([folder / "later", folder / "unseen"])
    seconds = sum(os.times()[:4]) - start
    part, family = (judged.path.map(lambda path, up=up: Path(path).parents[up].name) for up in (1, 0))
    right = (judged.predicted == family)[part == "later"].mean()
    auroc = roc_auc_score(part == "unseen", judged.novelty)
    accepted = ["", ""]
    if "verdict" in judged:
        accepted = [f"{100 * (judged.verdict[part == it] == 'known').mean():.1f}" for it in ("later", "unseen")]
    return " | ".join([f"{100 * right:.1f}", f"{100 * auroc:.1f}", *accepted, f"{seconds:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=("development", "aside"), default="development")
    parser.add_argument("--methods", nargs="+", default=["default", NUMBERS, PEER, *BASELINES])
    parser.add_argument("--kinless", default=str(ROOT / "target/release/kinless"), help="the binary")
    arguments = parser.parse_args()

    plain = lay_out(arguments.set, arguments.folder.resolve())
    print(", ".join(f"{len(list((plain / part).glob('*/*')))} {part} files" for part in PARTS))
    print("\n| Files | Method | Later named rightly | AUROC | Later accepted | Unseen accepted | Judging, s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("plain", *disguises(plain)):
            # Packed families are packed in training too. Strings are added only to the files that are judged.
            parts = PARTS if name.endswith("packed") else PARTS[1:]
            folder = plain if name == "plain" else disguised(plain, name, parts)
            labelled = (folder if "labelled" in parts else plain) / "labelled"
            for method in arguments.methods:
                if name == "plain" or method not in BASELINES:
                    judge = trained(arguments.kinless, method, labelled, Path(scratch))
                    print(f"| {name} | {method} | {measure(judge, folder)} |", flush=True)


if __name__ == "__main__":
    main()
