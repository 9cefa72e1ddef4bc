"""Counts the answers that change when one wrong label is corrected, and `train` is run again.

python benchmarks/relabel.py LABELLED INCOMING...

LABELLED has a subfolder of files for each family, and is left as it is. An answer is a family, or "unknown".
"""

import argparse
import io
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import timing


def answers(kinless: str, labelled: Path, incoming: list[Path], model: Path) -> pd.Series:
    subprocess.run([kinless, "train", labelled, "--out", model], capture_output=True, check=True)
    command: list[str | Path] = [kinless, "predict", model, *incoming, "--format", "csv"]
    found = pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    return found.predicted.where(found.verdict == "known", "unknown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("incoming", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=5)
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        labelled, model = Path(shutil.copytree(arguments.labelled, f"{name}/labelled")), Path(name, "model")
        corrected = answers(arguments.kinless, labelled, arguments.incoming, model)
        files, rng = sorted(path for path in labelled.rglob("*") if path.is_file()), random.Random(0)
        for right in rng.sample(files, arguments.repeats):
            others = [family for family in sorted(labelled.iterdir()) if family not in right.parents]
            wrong = right.rename(rng.choice(others) / f"wrong-{right.name}")
            changed = (answers(arguments.kinless, labelled, arguments.incoming, model) != corrected).sum()
            print(f"{changed} of {len(corrected)} answers ({100 * changed / len(corrected):.1f}%)", flush=True)
            wrong.rename(right)


if __name__ == "__main__":
    main()
