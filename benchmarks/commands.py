"""Times every command and preset on a small input and on one ten times the usual size, from start to exit.

    python benchmarks/commands.py [--files FOLDER] [--only NAME...]

Tables are the demo's rows with noise, and opcodes come from one random Markov chain per family. FOLDER has one
subfolder of PE files per family; the presets that read files get a tenth of it and all of it, at the sizes of
experiments/nine-small.toml.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import timing

SIZES = (1_000, 100_000)
TABLE_PRESETS = ("default", "cns-net", "cnn", "mlp", "forest", "boosted-trees")
OPCODE_PRESETS = ("hmm-rf", "opcode-rf", "word2vec-knn", "mcsc")
Job = tuple[str, Sequence[str | Path]]


def write_table(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    table = pd.read_csv(timing.ROOT / "demo/demo.csv.gz").sample(rows, replace=True, random_state=0, ignore_index=True)
    values = table.select_dtypes("number").astype("float32")
    values *= rng.lognormal(0, 0.1, values.shape).astype("float32")
    pd.concat([table.family, values], axis=1).to_parquet(path, index=False, use_dictionary=False)


def write_opcodes(path: Path, rows: int, length: int = 300, words: int = 100, families: int = 10) -> None:
    rng = np.random.default_rng(0)
    successors = rng.zipf(1.3, (families, words, 16)) % words
    labels, tokens = np.arange(rows) % families, np.zeros((length, rows), int)
    for step in range(1, length):
        tokens[step] = successors[labels, tokens[step - 1], rng.integers(16, size=rows)]
    names = np.array([f"op{word}" for word in range(words)], object)
    pd.DataFrame({"family": labels, "opcodes": [" ".join(row) for row in names[tokens.T]]}).to_csv(path, index_label="id")


def run(folder: Path, name: str, data: str, method: str) -> Job:
    experiment = folder / f"{name}.toml"
    experiment.write_text(f"[data]\n{data}\n[[method]]\n{method}")
    return f"run {name}", ["run", experiment, "--out", folder / name]


def table_jobs(folder: Path, rows: int) -> Iterator[Job]:
    table, opcodes = folder / "rows.parquet", folder / "opcodes.csv"
    write_table(table, rows)
    write_opcodes(opcodes, rows)
    for preset in TABLE_PRESETS + OPCODE_PRESETS:
        data = f"path = '{table if preset in TABLE_PRESETS else opcodes}'"
        # It compares every pair of rows, so it gets 20,000 at most.
        cap = "max_family_size = 2000" if preset == "word2vec-knn" else ""
        yield run(folder, preset, f"{data}\n{cap}", f"preset = '{preset}'")
    for preset in ("default", "cns-net"):
        yield f"predict {preset}", ["predict", folder / preset / f"checkpoints/{preset}-draw0", table, "--format=csv"]
    model = folder / "default/checkpoints/default-draw0"
    yield "predict default --together", ["predict", model, table, "--format=csv", "--together"]
    yield "predict default --group", ["predict", model, table, "--format=csv", "--group"]
    yield "explain", ["explain", model, table]
    yield "train", ["train", table, "--out", folder / "model"]
    yield "inspect MODEL", ["inspect", folder / "model"]
    yield "inspect", ["inspect", table]
    yield "score", ["score", folder / "cns-net/predictions/cns-net-draw0+max-softmax.csv"]
    yield "report", ["report", folder / "cns-net"]
    yield from ((command, [command]) for command in ("list", "doctor", "schema"))
    yield "init", ["init", folder / "starter"]


def file_jobs(folder: Path, files: Path, share: int) -> Iterator[Job]:
    samples = folder / "samples"
    for family in sorted(path for path in files.iterdir() if path.is_dir()):
        (samples / family.name).mkdir(parents=True)
        for file in sorted(family.iterdir())[::share]:
            (samples / family.name / file.name).symlink_to(file.resolve())
    yield "extract", ["extract", samples, "--out", folder / "features.parquet"]
    archive, model = shutil.make_archive(str(samples), "zip", samples), folder / "files.model"
    yield "extract from a zip", ["extract", archive, "--out", folder / "zipped.parquet"]
    yield "train on files", ["train", samples, "--out", model]
    yield from ((f"{command} files", [command, model, samples]) for command in ("predict", "explain"))
    for preset in ("tokens", "tlsh", "imphash"):
        yield run(folder, preset, f"path = '{samples}'", f"preset = '{preset}'")
    for method in (timing.ROOT / "experiments/nine-small.toml").read_text().split("[[method]]")[1:]:
        preset = method.split('"')[1]
        if preset not in OPCODE_PRESETS:
            yield run(folder, preset, f"path = '{samples}'\nfeatures = 'files'", method)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=Path, metavar="FOLDER", help="without it, nothing that reads files is timed")
    parser.add_argument("--only", nargs="+", default=[""], help="time the jobs whose names hold one of these")
    timing.add_arguments(parser)
    arguments = parser.parse_args()
    for rows, share in zip(SIZES, (10, 1), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            jobs = list(table_jobs(Path(folder), rows))
            jobs += file_jobs(Path(folder), arguments.files, share) if arguments.files else []
            for name, command in jobs:
                if any(word in name for word in arguments.only):
                    device = ["--device", arguments.device] if command[0] in ("run", "train", "predict", "explain") else []
                    seconds, _ = timing.timed([arguments.kinless, "--no-cache", *command, *device], quiet=True)
                    print(f"{rows:,} rows, 1/{share} of the files, {name}: {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
