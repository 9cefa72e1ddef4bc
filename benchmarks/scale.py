"""Times one draw of each preset on generated rows of 622 values in 100 families, and its peak memory.

python benchmarks/scale.py --rows 56000 cns-net default
"""

import argparse
import tempfile
from pathlib import Path

import open_set_rows
import pandas as pd
import timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--rows", type=int, default=56_000)
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, experiment = Path(folder, "rows.parquet"), Path(folder, "scale.toml")
        rows = open_set_rows.generated(arguments.rows, 622, 100)
        frame = pd.DataFrame(rows.train).add_prefix("value").assign(family=[f"family{it}" for it in rows.labels])
        frame.rename_axis("id").reset_index().to_parquet(table, use_dictionary=False, compression=None)
        del rows, frame
        for preset in arguments.presets:
            experiment.write_text(f"[[method]]\npreset = '{preset}'\n")
            run = timing.kinless(arguments, experiment, Path(folder, preset), {"data.path": table})
            costs = run.results.loc[0, ["train_s", "detect_s", "model_mb", "c_acc"]]
            print(f"{preset}: {run.wall_s:.0f} s, peak {run.peak_mb:.0f} MB,", costs.to_dict(), flush=True)


if __name__ == "__main__":
    main()
