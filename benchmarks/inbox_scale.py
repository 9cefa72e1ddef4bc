"""Times `predict --together --group` on a large inbox, beside plain `predict`.

    python benchmarks/inbox_scale.py [--rows 100000]

The rows are generated, with 622 values. The default method learns 100 families from 20,000 of them, and a fifth of
the inbox is of 25 new ones.
"""

import argparse
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import open_set_rows
import pandas as pd
import timing

KNOWN, FAMILIES = 100, 125
LABELLED = 32_000
SPLIT = "[split]\nunknown = 0\nvalidation = 0.2\ntest = 0.01\n"


def write_tables(folder: Path, rows: int) -> None:
    generated = open_set_rows.generated(LABELLED + rows, 622, FAMILIES)
    frame, labels = pd.DataFrame(generated.train).add_prefix("value"), generated.labels[:LABELLED]
    labelled = frame[:LABELLED].assign(family=[f"family{it}" for it in labels])[labels < KNOWN]
    for name, table in {"labelled": labelled, "inbox": frame[LABELLED:]}.items():
        table.rename_axis("id").reset_index().to_parquet(folder / f"{name}.parquet", use_dictionary=False, compression=None)


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Linux starts a command's peak memory at its parent's, so the parent must stay small.
        with ProcessPoolExecutor(1) as other:
            other.submit(write_tables, folder, arguments.rows).result()
        (folder / "study.toml").write_text(f"[data]\npath = 'labelled.parquet'\n{SPLIT}")
        run = timing.kinless(arguments, folder / "study.toml", folder / "run", {})
        predict = [arguments.kinless, "predict", run.folder / run.results.model[0], folder / "inbox.parquet", "--format=csv"]
        for options in ([], ["--together", "--group"]):
            before = cpu_seconds()
            seconds, megabytes = timing.timed([*predict, *options], quiet=True)
            print(f"{options}: {seconds:.0f} s, {cpu_seconds() - before:.0f} s of CPU, peak {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
