#!/usr/bin/env python3
"""Links `.libtorch` to a LibTorch of the right version, installing one if there is none.

Tried in order: $LIBTORCH, the existing link, this Python's PyTorch, the per-user cache.
Prints the folder. Cargo finds the link through `.cargo/config.toml`.
"""

import fcntl
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

VERSION = "2.11.0"
LINK = Path(__file__).resolve().parent.parent / ".libtorch"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kinless"


def version_of(folder: Path) -> str | None:
    """Reads the version from the C++ headers, which LibTorch and PyTorch both ship."""
    for header in ("torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"):
        path = folder / "include" / header
        if path.is_file():
            parts = re.findall(r"#define TORCH_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", path.read_text())
            if parts:
                return ".".join(parts)
    return None


def install() -> Path:
    """Installs PyTorch into the cache. The rename means that a broken download is never used."""
    target = CACHE / f"torch-{VERSION}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if version_of(target / "torch") != VERSION:
            print(f"Installing PyTorch {VERSION} (about 5 GB) into {target}", file=sys.stderr)
            partial = CACHE / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--quiet"]
            if subprocess.run([*pip, "--target", str(partial), f"torch=={VERSION}"], check=False).returncode:
                sys.exit(f"pip could not install torch=={VERSION}. Set LIBTORCH to a LibTorch {VERSION} folder.")
            shutil.rmtree(target, ignore_errors=True)
            partial.rename(target)
    return target / "torch"


def find() -> Path:
    if chosen := os.environ.get("LIBTORCH"):
        found = version_of(Path(chosen))
        if found != VERSION:
            sys.exit(f"LIBTORCH={chosen} holds {found or 'no LibTorch'}, and kinless needs {VERSION}. Unset or change it.")
        return Path(chosen)
    candidates = [LINK]
    if (pytorch := importlib.util.find_spec("torch")) and pytorch.origin:
        candidates.append(Path(pytorch.origin).parent)
    return next((folder for folder in candidates if version_of(folder) == VERSION), None) or install()


def main() -> None:
    folder = find().resolve()
    if LINK.resolve() != folder:
        LINK.unlink(missing_ok=True)
        LINK.symlink_to(folder)
    print(folder)


if __name__ == "__main__":
    main()
