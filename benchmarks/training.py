"""Trials per hour of `mlp`, `cns-net` and `resnet-50`, beside training_peer.py.

    python benchmarks/training.py [TABLE]
    python benchmarks/training.py [TABLE] --device cuda --draws 64 --processes 1 4
    python benchmarks/training.py --device cuda --presets resnet-50 --draws 4 --processes 1 2

The table defaults to the demo, and `resnet-50` reads generated images. `train_s` is the mean training time of a draw.
`per_hour` counts from the first trial's start to the last one's end. For kinless that span also holds the warming up,
the scaling of the rows, and saving the predictions and models; the peer does the first two beforehand and saves nothing.
`wall_s` is the whole command.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import timing


def write_images(folder: Path, families: int = 10, each: int = 150) -> Path:
    """Grey 224x224 images: each family has bands of its own, under noise."""
    from PIL import Image

    rng = np.random.default_rng(0)
    for family in range(families):
        (folder / f"family{family}").mkdir(parents=True)
        bands = rng.integers(64, 192, (14, 1)).repeat(16, 0)
        for number in range(each):
            pixels = (bands + rng.integers(-64, 64, (224, 224))).astype(np.uint8)
            Image.fromarray(pixels).save(folder / f"family{family}/{number}.png", compress_level=0)
    return folder


def peer(preset: str, data: Path, splits: Path, device: str, workers: int) -> dict[str, float]:
    launched = time.time()
    command = [sys.executable, str(Path(__file__).with_name("training_peer.py")), preset, str(data), str(splits), device]
    processes = [
        subprocess.Popen([*command, str(at), str(workers)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for at in range(workers)
    ]
    if not all(process.stdout and process.stdout.readline() for process in processes):
        raise SystemExit("the peer failed")
    start = time.time()
    for process in processes:
        assert process.stdin
        process.stdin.close()
    draws = pd.DataFrame([json.loads(line) for process in processes for line in process.stdout or []])
    if any(process.wait() for process in processes):
        raise SystemExit("the peer failed")
    per_hour = 3600 * len(draws) / (draws.pop("ended").max() - start)
    return {**draws.mean(), "per_hour": per_hour, "wall_s": time.time() - launched}


def compare(preset: str, arguments: argparse.Namespace, folder: Path) -> pd.DataFrame:
    images = preset == "resnet-50"
    data = write_images(folder / "images") if images else arguments.table.resolve()
    experiment = folder / "training.toml"
    experiment.write_text(f"[split]\nrepeats = {arguments.draws}\n[[method]]\npreset = '{preset}'\n")
    settings: dict[str, object] = {"data.path": data, **({"data.features": "files"} if images else {})}
    run = timing.kinless(arguments, experiment, folder / "run", settings)
    splits = run.folder / "splits.csv"
    # A run writes its splits before its first trial, and a trial writes its model last.
    span = max((run.folder / model).stat().st_mtime for model in run.results.model) - splits.stat().st_mtime
    ours = {**run.results[["train_s", "c_acc"]].mean(), "per_hour": 3600 * arguments.draws / span, "wall_s": run.wall_s}
    theirs = {f"PyTorch x{count}": peer(preset, data, splits, arguments.device, count) for count in arguments.processes}
    return pd.DataFrame({"kinless": ours, **theirs}).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, nargs="?", default=timing.ROOT / "demo/demo.csv.gz")
    parser.add_argument("--presets", nargs="+", default=["mlp", "cns-net"])
    parser.add_argument("--draws", type=int, default=4)
    cores = min(len(os.sched_getaffinity(0)), 4)
    parser.add_argument("--processes", type=int, nargs="+", default=[cores], help="numbers of the peer's processes to try")
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    for preset in arguments.presets:
        with tempfile.TemporaryDirectory() as folder:
            table = compare(preset, arguments, Path(folder))
        ratio = table.per_hour.iloc[0] / table.per_hour.iloc[1:].max()
        print(preset, table.round(2).to_string(), sep="\n")
        print(f"{ratio:.2f} times the peer's best trials per hour\n", flush=True)


if __name__ == "__main__":
    main()
