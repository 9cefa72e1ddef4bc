"""Open-set malware family recognition: name a sample's known family, or say that it is new.

>>> model = kinless.OpenSetClassifier().fit(X, y)  # arrays, data frames or PE paths
>>> model.judge(X_new)
>>> kinless.run("study.toml").results
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _libtorch

_libtorch.load()

from ._native import VERSION as __version__  # noqa: E402, F401

# Each name is imported on first use, so that the command starts without PyTorch, pandas and scikit-learn.
_MODULES = {
    "Dataset": "_data",
    "Detector": "_detector",
    "OpenSetClassifier": "_estimator",
    "Outputs": "_outputs",
    "Run": "_run",
    "extract": "_data",
    "load": "_estimator",
    "metrics": "_data",
    "read_run": "_run",
    "run": "_run",
}
__all__ = ["Dataset", "Detector", "OpenSetClassifier", "Outputs", "Run", "extract", "load", "metrics", "read_run", "run"]

if TYPE_CHECKING:
    from ._data import Dataset, extract, metrics
    from ._detector import Detector
    from ._estimator import OpenSetClassifier, load
    from ._outputs import Outputs
    from ._run import Run, read_run, run
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'kinless' has no attribute {name!r}")
        # LibTorch looks for CUDA only once, so PyTorch must have loaded it before any network runs.
        import_module("torch")
        globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
