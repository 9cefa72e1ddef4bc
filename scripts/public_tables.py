"""Turns a public dataset's repository into the table on which kinless's figures were measured.

    git clone https://github.com/faithfulco/mlran
    python scripts/public_tables.py mlran mlran --out mlran.csv.gz

Files are read from a pinned commit, whichever one is checked out. The repositories hold numbers and text, no
executable. Each set belongs to the people named in SOURCES, and several state no licence: cite them, and do not pass
the tables on. It needs Python 3.11, and NumPy for `apigraph`.
"""

import argparse
import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import tomllib

PRESETS = Path(__file__).resolve().parent.parent / "configs" / "data"
OPCODES = 1000

# The header, then the rows.
Table = Iterator[Sequence[object]]


class Commit(NamedTuple):
    """One commit of a cloned repository."""

    folder: Path
    name: str

    def git(self, *arguments: str) -> bytes:
        done = subprocess.run(["git", "-C", str(self.folder), *arguments], capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"{self.folder}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def read(self, path: str) -> bytes:
        return self.git("cat-file", "blob", f"{self.name}:{path}")

    def rows(self, path: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(self.read(path).decode("utf-8-sig"))))

    def records(self, path: str) -> list[dict[str, str]]:
        header, *rows = self.rows(path)
        return [dict(zip(header, row, strict=True)) for row in rows]

    def files(self, folder: str, ending: str) -> Iterator[tuple[PurePosixPath, bytes]]:
        """Every file below `folder` whose name has that ending, with its content."""
        paths = self.git("ls-tree", "-r", "-z", "--name-only", self.name, "--", folder).decode().split("\0")
        command = ["git", "-C", str(self.folder), "cat-file", "--batch"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
            assert git.stdin and git.stdout
            for path in (path for path in paths if path.endswith(ending)):
                git.stdin.write(f"{self.name}:{path}\n".encode())
                git.stdin.flush()
                size = int(git.stdout.readline().split()[-1])
                yield PurePosixPath(path), git.stdout.read(size + 1)[:-1]


def without_constants(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    varying = [column for column in range(len(header)) if len({row[column] for row in rows}) > 1]
    return ([row[column] for column in varying] for row in [header, *rows])


def first_opcodes(text: bytes) -> str:
    return b" ".join(text.split(maxsplit=OPCODES)[:OPCODES]).decode()


def big2015(commit: Commit) -> Table:
    """The eight tables of the preset `big2015`, side by side."""
    preset = tomllib.loads((PRESETS / "big2015.toml").read_text())["data"]
    folder = "data/feature_files/train"
    parts = [commit.rows(path.format(data=folder)) for path in preset["join"]]
    labels = {row[0]: row[1] for row in commit.rows(preset["labels"].format(data=folder))[1:]}
    by_id = [{row[0]: row[1:] for row in part[1:]} for part in parts]
    yield ["id", "family", *(name for part in parts for name in part[0][1:])]
    for sample in sorted(labels):
        yield [sample, preset["classes"][labels[sample]], *(value for part in by_id for value in part[sample])]


def big2015_opcodes(commit: Commit) -> Table:
    """The first 1,000 opcodes, under the families' names in BIG 2015."""
    names = {"Kelihos_v1": "Kelihos_ver1", "Kelihos_v3": "Kelihos_ver3", "Obfuscator": "Obfuscator.ACY"}
    yield ["id", "family", "opcodes"]
    for path, text in commit.files(".", ".csv"):
        # FAMILY/FAMILY.csv lists the family's samples.
        if path.stem != path.parent.name:
            yield [path.stem, names.get(path.parent.name, path.parent.name), first_opcodes(text)]


def malicia(commit: Commit) -> Table:
    """The first 1,000 opcodes."""
    yield ["id", "family", "opcodes"]
    for path, text in commit.files("hmm/data", ".asm.txt"):
        yield [path.name.removesuffix(".asm.txt"), path.parent.name, first_opcodes(text)]


def apigraph(commit: Commit) -> Table:
    """The rows of each month that have a family. All of 2012 is one file, and is dated 2012-12."""
    import numpy as np

    yield ["id", "family", "first_seen", *(f"f{column:04}" for column in range(1159))]
    number = 0
    for path, content in commit.files("data/gen_apigraph_drebin", "_selected.npz"):
        arrays = np.load(io.BytesIO(content), allow_pickle=False)
        month = path.name.removesuffix("_selected.npz")[-7:]
        for family, values in zip(arrays["y_mal_family"], arrays["X_train"][arrays["y_train"] != 0], strict=True):
            if family != "unknown":
                yield [f"a{number:05}", family, month, *values.astype(int).tolist()]
                number += 1


def mlran(commit: Commit) -> Table:
    """The first row of each ransomware sample, without the columns that are constant among them."""
    folder = "6_experiments/FS_MLRan_Datasets"
    meanings = json.loads(commit.read(f"{folder}/RFE_selected_feature_names_dic.json"))
    about = {row["sample_id"]: row for row in commit.records(f"{folder}/mlran_dataset_metadata.csv")}
    records = [row for part in ("train", "test") for row in commit.records(f"{folder}/MLRan_X_{part}_RFE.csv")]
    labels = ["sha256", "ransomware_family", "first_submission_date_converted"]
    rows: dict[str, list[str]] = {}
    for row in (row for row in records if row["sample_type"] == "1"):
        cells = [*(about[row["sample_id"]][key] for key in labels), *(row[number] for number in meanings)]
        rows.setdefault(cells[0], cells)
    names = [f"{meaning.split(':')[0].lower()}_{number}" for number, meaning in meanings.items()]
    return without_constants(["id", "family", "first_seen", *names], list(rows.values()))


def bazaar_tlsh(commit: Commit) -> Table:
    """Each TLSH digest as its length code, its two quartile ratios and its 128 buckets of two bits."""
    yield ["id", "family", "length", "q1", "q2", *(f"b{bucket}" for bucket in range(128))]
    for row in commit.records("tlshCluster/dataDir/mb_10K.csv"):
        if row["signature"] != "NO_SIG":
            digest = row["tlsh"]
            # A digest swaps the two digits of its length code.
            head = [int(digits, 16) for digits in (digest[3] + digest[2], digest[4], digest[5])]
            buckets = [byte >> shift & 3 for byte in bytes.fromhex(digest[6:]) for shift in (6, 4, 2, 0)]
            yield [row["sha1_hash"], row["signature"].lower(), *head, *buckets]


def malmem(commit: Commit) -> Table:
    """The malware rows of the validation fifth, without the columns that are constant among them."""
    records = commit.records("data/split_80_20/raw/val_raw.csv")
    names = [name for name in records[0] if not name.startswith("label_")]
    rows = [
        [f"row{number}", row["label_L3"], *(row[name] for name in names)]
        for number, row in enumerate(records)
        if row["label_L3"] != "Benign"
    ]
    return without_constants(["id", "family", *names], rows)


def malapi(commit: Commit) -> Table:
    """The distinct API calls of the set's small extract, in the order of their first use."""

    def lines(name: str) -> list[str]:
        archive = zipfile.ZipFile(io.BytesIO(commit.read(f"other/data/{name}.zip")))
        return archive.read(archive.namelist()[0]).decode().splitlines()

    pairs = (line.split("=") for line in commit.read("other/data/ApiIndex.txt").decode().split())
    calls = {number: name.lower() for name, number in pairs}
    yield ["id", "family", "text"]
    for number, (family, line) in enumerate(zip(lines("100_types"), lines("100_calls"), strict=True)):
        yield [f"m{number:03}", family, " ".join(dict.fromkeys(calls[call] for call in line.split(",") if call))]


class Source(NamedTuple):
    """Where a set is published, and whose it is."""

    make: Callable[[Commit], Table]
    repository: str
    commit: str
    credit: str


SOURCES = {
    "big2015": Source(
        big2015,
        "danielgibert/fusing_feature_engineering_and_deep_learning_a_case_study_for_malware_classification",
        "612e412e0b0489aca23b1db04d2585e08f28e7fb",
        "Microsoft's BIG 2015 (Ronen et al., arXiv:1802.10135); features by Daniel Gibert, MIT licence",
    ),
    "big2015-opcodes": Source(
        big2015_opcodes,
        "DigitalInterruption/RAPTOR-dataset-BIG2015",
        "a90818bae3ac3a8c1a2ea608da0430b3344ecdff",
        "Microsoft's BIG 2015 (Ronen et al., arXiv:1802.10135); opcodes by Digital Interruption",
    ),
    "malicia": Source(
        malicia,
        "ethanlmm/cs185C_machine_learning",
        "83900d3a9c33f3b7f9ab3d44f02367cd6442f1d3",
        "Malicia (Nappa et al. 2013)",
    ),
    "apigraph": Source(
        apigraph,
        "kim-min-sang/CKLD",
        "1764c7c0b7500e5cfbd5e06df8c3e03b3394c35b",
        "APIGraph (Zhang et al. 2020); features by Chen, Ding and Wagner (2023)",
    ),
    "mlran": Source(
        mlran,
        "faithfulco/mlran",
        "ec2651fd5d791a63dded5d454cef2ec01f1500e3",
        "MLRan (Onwuegbuche, Adelodun, Jurcut and Pasquale, arXiv:2505.18613), MIT licence",
    ),
    "bazaar-tlsh": Source(
        bazaar_tlsh,
        "trendmicro/tlsh",
        "188c9c87158bda183cee2199f94236e4551018bd",
        "MalwareBazaar's labels by abuse.ch; digests by Trend Micro, Apache-2.0 or BSD licence",
    ),
    "malmem": Source(
        malmem,
        "khoi-arch/MalMem_Ultimate_Project",
        "5020bdec446e335a1851b0c349e67520376cef5d",
        "CIC-MalMem-2022 (Carrier, Victor, Tekeoglu and Lashkari)",
    ),
    "malapi": Source(
        malapi,
        "ocatak/malware_api_class",
        "446f0c7643e93bda26599524d3cb796d9294cd91",
        "Mal-API-2019 (Catak and Yazi), MIT licence",
    ),
}


def write(table: Iterable[Sequence[object]], out: Path) -> None:
    """The file is made only once the whole table is there, and never replaces one."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(table)
    content = text.getvalue().encode()
    out.parent.mkdir(parents=True, exist_ok=True)
    with out.open("xb") as file:
        file.write(gzip.compress(content, compresslevel=6, mtime=0) if out.suffix == ".gz" else content)


def main() -> None:
    listing = "\n".join(f"  {name:16} https://github.com/{source.repository}" for name, source in SOURCES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"sets:\n{listing}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=SOURCES, metavar="SET")
    parser.add_argument("clone", type=Path, metavar="CLONE", help="a clone of the set's repository")
    parser.add_argument("--out", type=Path, required=True, help="the new table: .csv or .csv.gz")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already")
    source = SOURCES[arguments.name]
    write(source.make(Commit(arguments.clone, source.commit)), arguments.out)
    print(f"Wrote {arguments.out}. Cite: {source.credit}")


if __name__ == "__main__":
    main()
