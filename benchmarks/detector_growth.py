"""Times every built-in detector on a draw of some generated rows, and on one of ten times as many.

    python benchmarks/detector_growth.py [--rows 10000]

The rows have 64 values in 20 families. A time is `detect_s` of results.csv: fitting, and scoring all held-out rows.
"""

import argparse
import tempfile
from pathlib import Path

import open_set_rows
import pandas as pd
import timing

ON_NETWORK = """
max-softmax temperature-scaling max-logit energy entropy margin gen kl-matching openmax conformal-credibility
mahalanobis relative-mahalanobis gmm knn nnguide she cade vim react ash scale dice nci gradnorm odin mc-dropout
one-sidedness broken-bounds fusion
"""
METHODS = f"""
[[method]]
preset = "mlp"
epochs = 1
network.hidden = [128]
detectors = {ON_NETWORK.split()}

[[method]]
preset = "forest"
split = "random"
trees = 50
neighbours = 32
detectors = ["forest-neighbours", "leaf-proximity"]
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=10_000)
    timing.add_arguments(parser)
    arguments, seconds = parser.parse_args(), {}
    for rows in (arguments.rows, 10 * arguments.rows):
        with tempfile.TemporaryDirectory() as folder:
            table, experiment = Path(folder, "rows.parquet"), Path(folder, "growth.toml")
            generated = open_set_rows.generated(rows, 64, 20)
            frame = pd.DataFrame(generated.train).add_prefix("value").assign(family=generated.labels)
            frame.rename_axis("id").reset_index().to_parquet(table)
            experiment.write_text(METHODS)
            run = timing.kinless(arguments, experiment, Path(folder, "run"), {"data.path": table})
            seconds[rows] = run.results.set_index("detector").detect_s
    times = pd.DataFrame(seconds)
    print(times.assign(growth=times.iloc[:, 1] / times.iloc[:, 0]).sort_values("growth").round(4).to_string())


if __name__ == "__main__":
    main()
