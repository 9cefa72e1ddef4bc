"""Times five draws of `mlp` and `cns-net` beside training_peer.py, which runs as one process per core.

    python benchmarks/training.py [TABLE] [--device cuda]

The table defaults to the demo. `train_s` is the mean per draw. `wall_s` is the whole command: for both tools it holds
start-up, reading and scoring, and for kinless also saving the models and writing the report.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import timing

DRAWS = 5


def peer(preset: str, table: Path, splits: Path, device: str) -> dict[str, float]:
    start, workers = time.perf_counter(), min(len(os.sched_getaffinity(0)), DRAWS)
    command = [sys.executable, str(Path(__file__).with_name("training_peer.py")), preset, str(table), str(splits), device]
    processes = [subprocess.Popen([*command, str(at), str(workers)], stdout=subprocess.PIPE) for at in range(workers)]
    draws = [json.loads(line) for process in processes for line in process.communicate()[0].splitlines()]
    if len(draws) != DRAWS:
        raise SystemExit("the peer failed")
    return {**pd.DataFrame(draws).mean(), "wall_s": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, nargs="?", default=timing.ROOT / "demo/demo.csv.gz")
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    for preset in ("mlp", "cns-net"):
        with tempfile.TemporaryDirectory() as folder:
            experiment = Path(folder, "training.toml")
            experiment.write_text(f"[split]\nrepeats = {DRAWS}\n[[method]]\npreset = '{preset}'\n")
            run = timing.kinless(arguments, experiment, Path(folder, "run"), {"data.path": arguments.table.resolve()})
            ours = {**run.results[["train_s", "c_acc"]].mean(), "wall_s": run.wall_s}
            theirs = peer(preset, arguments.table, run.folder / "splits.csv", arguments.device)
        both = pd.DataFrame({"PyTorch": theirs, "kinless": ours})
        both["times faster"] = (both.PyTorch / both.kinless).drop("c_acc")
        print(preset, both.round(2).to_string(na_rep=""), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
