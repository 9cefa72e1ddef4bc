"""Downloads the harmless packages of packages.toml and lays out their PE files by family. Nothing in them is run.

    FOLDER/downloads/RELEASE/ARCHIVE
    FOLDER/SET/{labelled,later,unseen}/FAMILY/FILE

It needs pip and npm. A release that is already there is not downloaded again.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import tomllib

PARTS = ("labelled", "later", "unseen")
# The Python for which wheels were built in each part's year.
PYTHON = {"labelled": "3.10", "later": "3.12", "unseen": "3.12"}
# So that no package outweighs the others.
MOST_FILES = 40
# Libraries that a package only carries along belong to no family: Microsoft's runtimes, and what wheel tools copy in.
CARRIED = re.compile(r"[./]libs/|(^|/)(msvcp|msvcr|vcruntime|vcomp|concrt|api-ms-win-|ucrtbase|system\.)[^/]*$", re.I)


def download(release: str, python: str, folder: Path) -> Path:
    """The release's archive. Only wheels are taken and npm's scripts are off, so no code of the package runs."""
    folder = folder / release.replace("/", "+")
    if not any(folder.glob("*")):
        folder.mkdir(parents=True, exist_ok=True)
        wheel = ["--no-deps", "--only-binary=:all:", "--platform=win_amd64", f"--python-version={python}"]
        pip, npm = [sys.executable, "-m", "pip", "download", *wheel], ["npm", "pack", "--ignore-scripts"]
        command = pip if "==" in release else npm
        subprocess.run([*command, "--quiet", release], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return next(folder.iterdir())


def members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each PE file in a wheel or a tarball."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            yield from ((name, wheel.read(name)) for name in wheel.namelist() if wheel.open(name).read(2) == b"MZ")
        return
    with tarfile.open(archive) as tarball:
        for member in tarball:
            content = file.read() if (file := tarball.extractfile(member) if member.isfile() else None) else b""
            if content.startswith(b"MZ"):
                yield member.name, content


def lay_out(name: str, folder: Path) -> Path:
    """Makes one set's folders, unless they are there. A file that an earlier release holds unchanged is left out."""
    done, draft = folder / name, folder / f"{name}.partial"
    if done.exists():
        return done
    shutil.rmtree(draft, ignore_errors=True)
    chosen = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())[name]
    seen: set[str] = set()
    for part in PARTS:
        families = chosen["unseen"] if part == "unseen" else {family: it[part] for family, it in chosen["known"].items()}
        for family, releases in families.items():
            (draft / part / family).mkdir(parents=True)
            for release in releases:
                archive = download(release, PYTHON[part], folder / "downloads")
                own = ((path, content) for path, content in members(archive) if not CARRIED.search(path))
                files = {hashlib.sha256(content).hexdigest(): (path, content) for path, content in own}
                for digest in sorted(files.keys() - seen)[:MOST_FILES]:
                    path, content = files[digest]
                    (draft / part / family / f"{digest[:8]}-{Path(path).name}").write_bytes(content)
                seen |= files.keys()
    return draft.rename(done)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", choices=("development", "aside"), default="development")
    arguments = parser.parse_args()
    made = lay_out(arguments.set, arguments.folder.resolve())
    for part in PARTS:
        print(part, {family.name: len(list(family.iterdir())) for family in sorted((made / part).iterdir())})


if __name__ == "__main__":
    main()
