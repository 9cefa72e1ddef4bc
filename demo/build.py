"""Rebuilds demo.csv.gz from harmless Windows binaries, one software package standing in for each family.

Needs pip, Debian 12's apt-get and dpkg-deb, and a built kinless. The binaries are only read, never run.
"""

import argparse
import csv
import gzip
import hashlib
import io
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
MAX_FILES_PER_FAMILY = 200
MAX_DEMO_BYTES = 3_000_000
# Many wheels bundle Microsoft's runtime libraries, which belong to none of them.
RUNTIME = re.compile(r"msvcp|msvcr|vcruntime|vcomp|vcamp|vccorlib|concrt|ucrtbase|mfc\d|api-ms-win", re.IGNORECASE)


class Package(NamedTuple):
    """A pinned download: `name==version` is a Windows wheel, `name=version` a Debian package."""

    family: str
    requirement: str
    sha256: str


PACKAGES = [
    Package("nsis", "nsis-common=3.08-3+deb12u1", "f1c9e63389c947442fddd5ca446e22966e8f03fc10663f998cf7df58642f9b52"),
    Package("panda3d", "panda3d==1.10.16", "f6493e2ecc0d1b7c1556a999556e5278cbc9484fe5fe1e159a1ccc02b870b18f"),
    Package("pandas", "pandas==3.1.2", "32a1b598e148b8c1ea028f3dc1324dd0d8f4d2850e968151638edf6efd31c276"),
    Package("pycryptodome", "pycryptodome==4.8.1", "cdef5c786b1796b0d0be2e331dda2f2257f164643a708fe34235f9505d8c0e03"),
    Package("pygame", "pygame==2.6.1", "3a9e7396be0d9633831c3f8d5d82dd63ba373ad65599628294b7a4f8a5a01a65"),
    Package("pywin32", "pywin32==312", "b457f6d628a47e8a7346ce22acb7e1a46a4a78b52e1d17e1af56871bd19a93bc"),
    Package("qt", "pyside6-essentials==6.12.1", "b5b31abbf2d5c64e8b756d81b198744ef62b0a3c47f0e33ca87523fdd369a9ea"),
    Package("scikit-image", "scikit-image==0.26.0", "abed017474593cd3056ae0fe948d07d0747b27a085e92df5474f4955dd65aec0"),
    Package("scikit-learn", "scikit-learn==1.10.0", "3b5d917bf6bb63e5734b090b9a6b24ff686d04a220888c8de9e0dcf4c9af956e"),
    Package("scipy", "scipy==1.18.1", "5e4d44984abc0020154ea81b247adeddcc3ac5527b975ff798bd1ba0adc513c2"),
    Package("vtk", "vtk==9.7.3", "e643c646859d7f6737f21a07c8bb3bf4da1ce1005573a4dc5a0f18b4e95f7817"),
    Package("wine", "libwine:amd64=8.0~repack-4", "512b715f32fccf2ebec2b63f23d9d83394d30e27cc5570a8ef92c5d3627ef305"),
    Package("wxpython", "wxpython==4.4.0", "22dc8eacdfe094234fa5c88bf1d36a2e8d164d9b672bc2ebebc6f1f61dc5b22d"),
]


def download(package: Package, folder: Path) -> Path:
    """Downloads the package into an empty folder and checks it against its pin."""
    if "==" in package.requirement:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        command += ["--platform=win_amd64", "--python-version=3.12"]
    else:
        command = ["apt-get", "download", "-qq"]
    subprocess.run([*command, package.requirement], cwd=folder, check=True)
    [archive] = folder.iterdir()
    if hashlib.sha256(archive.read_bytes()).hexdigest() != package.sha256:
        sys.exit(f"{archive.name} does not have the SHA-256 that is pinned for {package.requirement}")
    return archive


def members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """The name and content of each regular file in a wheel or a Debian package."""
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            yield from ((name, wheel.read(name)) for name in wheel.namelist())
        return
    contents = subprocess.run(["dpkg-deb", "--fsys-tarfile", archive], check=True, stdout=subprocess.PIPE).stdout
    with tarfile.open(fileobj=io.BytesIO(contents)) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name, file.read()


def pe_files(package: Package) -> Iterator[tuple[str, bytes]]:
    """The path and content of each PE file in a package."""
    with tempfile.TemporaryDirectory() as folder:
        yield from ((name, data) for name, data in members(download(package, Path(folder))) if data.startswith(b"MZ"))


def lay_out(folder: Path) -> None:
    """Fills a new folder with one subfolder of PE files per family."""
    folder.mkdir(parents=True)
    taken: set[str] = set()
    for package in PACKAGES:
        own = (file for file in pe_files(package) if not RUNTIME.match(Path(file[0]).name))
        files = {hashlib.sha256(data).hexdigest(): (Path(name).name, data) for name, data in own}
        # The lowest hashes are a sample that is as good as random, and the same on every machine.
        chosen = [digest for digest in sorted(files) if digest not in taken][:MAX_FILES_PER_FAMILY]
        taken.update(chosen)
        (folder / package.family).mkdir()
        for digest in chosen:
            name, data = files[digest]
            (folder / package.family / f"{digest[:6]}-{name}").write_bytes(data)
        print(f"{package.family}: {len(chosen)} of {len(files)} files", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinless", type=Path, default=HERE.parent / "target/release/kinless", help="the binary")
    parser.add_argument("--files", type=Path, help="a new folder to keep the PE files in (default: a temporary one)")
    arguments = parser.parse_args()
    kinless = arguments.kinless.resolve()
    if not kinless.is_file():
        sys.exit(f"{kinless} is missing: run `make build` first")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.files or Path(scratch, "files")
        lay_out(folder)
        extracted = Path(scratch, "demo.csv")
        subprocess.run([kinless, "extract", ".", "--out", extracted], cwd=folder, check=True)
        # The second column is the file's path.
        lines = [f"{row[0]},{','.join(row[2:])}\n" for row in csv.reader(extracted.read_text().splitlines())]
        table = gzip.compress("".join(lines).encode(), mtime=0)
        if len(table) > MAX_DEMO_BYTES:
            sys.exit(f"the table has {len(table):,} bytes, over {MAX_DEMO_BYTES:,}: keep fewer files")
        (HERE / "demo.csv.gz").write_bytes(table)


if __name__ == "__main__":
    main()
