"""Finding the object that a setting names, and the surroundings in which its code runs."""

import functools
import hashlib
import importlib
import os
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch

from ._fingerprint import fingerprint, is_installed


@dataclass
class Found:
    """A user's object. `fingerprint` changes with its code, and `folder` holds the modules that it may import."""

    object: Any
    fingerprint: str
    folder: Path | None = None


def find(objects: dict[str, Any], name: str, directory: Path) -> Found:
    """`objects` holds the live objects, and keeps each module that is loaded."""
    if name in objects:
        return Found(objects[name], fingerprint(objects[name]))
    if name.startswith("<"):
        raise ValueError(f"{name} was a live object; pass it to kinless.run again, or name it as `file.py:Name`")
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise ValueError(f"`{name}` must be written `package:Name` or `file.py:Name`")
    key = str(directory / source)
    if key not in objects:
        objects[key] = _load(source, directory)
    module: Found = objects[key]
    found = functools.reduce(getattr, attribute.split("."), module.object)
    return Found(found, module.fingerprint or fingerprint(found), module.folder)


def _load(source: str, directory: Path) -> Found:
    """Reads the module and the files beside it anew, so that an edit counts even in a notebook that keeps running."""
    path = Path(os.path.abspath(directory / source))
    folder = path.parent
    hidden = _remove_modules_in(folder)
    try:
        importlib.invalidate_caches()
        with _importing_from(folder):
            module = _execute(path) if source.endswith(".py") else importlib.import_module(source)
    finally:
        loaded = _remove_modules_in(folder)
        sys.modules.update(hidden)
    files = sorted({str(it.__file__) for it in loaded.values()})
    if vars(module).get("__file__") not in files:
        return Found(module, "", folder)
    return Found(module, " ".join(hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files), folder)


def _execute(path: Path) -> ModuleType:
    # The name keeps `random.py` from hiding the library's module. A dataclass looks its module up by it.
    module = ModuleType(f"{path.stem} (kinless)")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _remove_modules_in(folder: Path) -> dict[str, ModuleType]:
    def is_there(name: str, module: object) -> bool:
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not isinstance(file, str) or not file.endswith(".py") or name in ("__main__", "__mp_main__"):
            return False
        return name.endswith(" (kinless)") or (file.startswith(f"{folder}/") and not is_installed(file))

    return {name: sys.modules.pop(name) for name, module in list(sys.modules.items()) if is_there(name, module)}


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


@contextmanager
def surroundings(found: Found, seed: int, cuda: int | None) -> Iterator[None]:
    """Seeds the global generators of Python, NumPy and PyTorch, and puts them back afterwards.

    Meanwhile the device "cuda" is the trial's GPU.
    """
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.enter_context(torch.random.fork_rng([] if cuda is None else [cuda]))
        if found.folder is not None:
            undo.enter_context(_importing_from(found.folder))
        random.seed(seed)
        np.random.seed(seed)
        # torch.manual_seed would seed every GPU too, even one that starts later.
        torch.default_generator.manual_seed(seed)
        if cuda is not None:
            undo.enter_context(torch.cuda.device(cuda))
            torch.cuda.manual_seed(seed)
        yield
