"""Times the whole job of open_set_peer.py beside experiments/peer-comparison.toml, on the same draws.

python benchmarks/open_set.py features.csv.gz [--splits FILE]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path, help="a CSV with id, family, and features or opcodes")
    parser.add_argument("--splits", type=Path, help="a split file, in place of five seeded draws")
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    settings: dict[str, object] = {"data.path": arguments.table.resolve()}
    if arguments.splits:
        settings |= {"split.repeats": 1, "split.file": arguments.splits.resolve()}
    with tempfile.TemporaryDirectory() as folder:
        ours = timing.kinless(arguments, timing.ROOT / "experiments/peer-comparison.toml", Path(folder, "run"), settings)
        means = ours.results.groupby(["method", "detector"])[["c_acc", "d_acc", "auroc", "train_s", "detect_s"]].mean()
        print(means.sort_values("auroc", ascending=False).round(2).to_string(), "\n", flush=True)
        script = Path(__file__).with_name("open_set_peer.py")
        peer_s, peer_mb = timing.timed([sys.executable, script, arguments.table, ours.folder / "splits.csv"])
    print(f"\nkinless {ours.wall_s:.1f} s, {ours.peak_mb:.0f} MB; peer {peer_s:.1f} s, {peer_mb:.0f} MB")
    print(f"{peer_s / ours.wall_s:.1f} times faster")


if __name__ == "__main__":
    main()
