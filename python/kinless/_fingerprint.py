"""A hash of all that decides what a live object does: its state, and the user's code that it reaches.

Installed code counts by its name and its package's version. The user's own counts by its byte code, because a
notebook's classes have no file, and a module's file may have changed since it was imported.
"""

import functools
import hashlib
import os
import secrets
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType

import numpy as np
import torch

INSTALLED = (f"{sysconfig.get_path('stdlib')}/", f"{Path(__file__).parent}/")


def is_installed(file: str) -> bool:
    return file.startswith(INSTALLED) or _is_among_packages(os.path.dirname(file))


@functools.cache
def _is_among_packages(folder: str) -> bool:
    """`pip install --target` leaves packages in a folder of any name."""
    if folder == os.path.dirname(folder):
        return False
    is_root = folder.endswith(("/site-packages", "/dist-packages")) or any(Path(folder).glob("*.dist-info"))
    return is_root or _is_among_packages(os.path.dirname(folder))


def fingerprint(root: object) -> str:
    digest = hashlib.sha256()
    # Each object is kept, so that no other takes its id.
    seen: dict[int, tuple[int, object]] = {}

    def add(it: object) -> None:
        if it is None or type(it) in (str, bool, int, float, complex):
            digest.update(f"{it!r};".encode())
        elif isinstance(it, bytes):
            digest.update(b"%d:" % len(it) + it)
        elif id(it) in seen:
            digest.update(b"again %d;" % seen[id(it)][0])
        else:
            # Equal tuples may or may not be one object, and no cycle is made of tuples alone.
            if type(it) is not tuple:
                seen[id(it)] = len(seen), it
            digest.update(f"{type(it).__name__}(".encode())
            for part in _parts(it):
                add(part)
            digest.update(b")")

    try:
        add(root)
    except RecursionError:
        # What cannot be told apart is never taken for the same.
        return secrets.token_hex()
    return digest.hexdigest()


def _version(module: str | None) -> str | None:
    """That of an installed module's package; `None` for the user's own code."""
    if module not in sys.modules or module == "__main__":
        return None
    file = vars(sys.modules[module]).get("__file__")
    package = sys.modules.get(module.partition(".")[0])
    return str(getattr(package, "__version__", "")) if file is None or is_installed(file) else None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _members(owner: object) -> list[tuple[str, object]]:
    """Without what the interpreter keeps there, such as line numbers and caches."""
    return [(name, it) for name, it in vars(owner).items() if not name.startswith("__") or isinstance(it, FunctionType)]


def _parts(it: object) -> list[object]:
    if isinstance(it, ModuleType):
        version = _version(it.__name__)
        return [it.__name__, *(_members(it) if version is None else [version])]
    if isinstance(it, type | FunctionType):
        version = _version(it.__module__)
        if version is not None and "<locals>" not in it.__qualname__:
            return [it.__module__, it.__qualname__, version]
        if isinstance(it, type):
            return [it.__name__, it.__bases__, *_members(it)]
        used = [(name, it.__globals__[name]) for name in _names(it.__code__) if name in it.__globals__]
        return [it.__code__, it.__defaults__, it.__kwdefaults__, it.__closure__, vars(it), *used]
    if isinstance(it, CodeType):
        return [it.co_code, it.co_consts, it.co_names]
    if isinstance(it, staticmethod | classmethod):
        return [it.__func__]
    if isinstance(it, property):
        return [it.fget]
    if type(it) in (list, tuple):
        return list(it)  # type: ignore[call-overload]
    if type(it) is dict:
        return list(it.items())
    if isinstance(it, set | frozenset):
        return sorted(it, key=repr)
    try:
        if isinstance(it, CellType):
            return [it.cell_contents]
        if isinstance(it, torch.Tensor):
            tensor: torch.Tensor = it.detach().to_dense().cpu()
            return [str(tensor.dtype), tuple(tensor.shape), tensor.flatten().view(torch.uint8).numpy().tobytes()]
        if isinstance(it, np.ndarray) and not it.dtype.hasobject:
            return [it.dtype.str, it.shape, it.tobytes()]
        state = it.__reduce_ex__(4)
    except Exception:
        # A lock, an open file or a weight that is not made yet has no state to compare.
        return [type(it)]
    return [state] if isinstance(state, str) else [list(part) if isinstance(part, Iterator) else part for part in state]
