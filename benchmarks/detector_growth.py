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
NETWORK = f"""
[[method]]
preset = "mlp"
epochs = 1
network.hidden = [128, 64]
detectors = {ON_NETWORK.split()}
"""
FOREST = """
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
            results = []
            # One run would train both at once, and each would slow the other's detectors.
            for name, method in {"network": NETWORK, "forest": FOREST}.items():
                experiment.write_text(method)
                results.append(timing.kinless(arguments, experiment, Path(folder, name), {"data.path": table}).results)
            seconds[rows] = pd.concat(results).set_index("detector").detect_s
    times = pd.DataFrame(seconds)
    print(times.assign(growth=times.iloc[:, 1] / times.iloc[:, 0]).sort_values("growth").round(4).to_string())


if __name__ == "__main__":
    main()
