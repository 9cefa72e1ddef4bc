"""Loads the LibTorch of this environment's PyTorch, so that kinless and `import torch` share one copy."""

import ctypes
import os
from importlib.util import find_spec

VERSION = "2.11.0"


def load() -> None:
    torch = find_spec("torch")
    if torch is None or torch.origin is None:
        raise ImportError(f"kinless needs PyTorch: pip install torch=={VERSION}")
    folder = os.path.dirname(torch.origin)
    # Importing PyTorch to ask would take a second.
    with open(os.path.join(folder, "version.py")) as file:
        found = next(line for line in file if line.startswith("__version__")).split("=")[1].strip(" '\"\n")
    if found.split("+")[0] != VERSION:
        raise ImportError(f"kinless is built for PyTorch {VERSION}, but {folder} holds {found}")
    ctypes.CDLL(os.path.join(folder, "lib", "libtorch_cpu.so"))
