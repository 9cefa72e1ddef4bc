"""`kind = "python"`: users' objects behind the few calls that the extension makes."""

import copy
import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import clone

from ._network import Network
from ._objects import find, surroundings
from ._outputs import Floats, Outputs, array

Labels = NDArray[np.int64]
Surroundings = Callable[[], AbstractContextManager[None]]
# What a classifier lacks when its module does not show a part.
ABSENT = {
    "embedding": "an embedding: have `forward` return (logits, embedding), or end in a Linear layer",
    "head": "a linear head: the logits must come straight from a Linear layer on the embedding",
}


class Component:
    def __init__(self, objects: dict[str, Any], name: str, directory: Path, options: dict[str, Any]) -> None:
        self.found, self.name, self.options = find(objects, name, Path(directory)), name, options
        self.fingerprint = self.found.fingerprint
        self.is_maker = inspect.isroutine(self.found.object) or isinstance(self.found.object, type | functools.partial)

    def make(self, seed: int, *sizes: int) -> Any:  # noqa: ANN401
        """A fresh object for one training. Each `random_state` that the user left open gets the seed."""
        options = copy.deepcopy(self.options)
        if self.is_maker:
            made = self.found.object(*sizes, **options)
        else:
            made = clone(self.found.object, safe=False)
            if options and not hasattr(made, "set_params"):
                raise TypeError(f"{self.name} is made already and has no `set_params`, so it takes no `options`")
            if options:
                made.set_params(**options)
        if hasattr(made, "get_params"):
            left_open = [key for key, value in made.get_params().items() if value is None]
            made.set_params(**{key: seed for key in left_open if key.split("__")[-1] == "random_state"})
        return made

    def require(self, made: object, *methods: str) -> None:
        if not any(_has(made, method) for method in methods):
            raise TypeError(f"{self.name} has no method `{methods[0]}`")


def _has(made: object, method: str) -> bool:
    return callable(getattr(made, method, None))


class Classifier(Component):
    def __init__(self, objects: dict[str, Any], name: str, directory: Path, options: dict[str, Any]) -> None:
        super().__init__(objects, name, directory, options)
        self.is_module = self._is_module()
        if self.is_module:
            # What a module shows is known only once it is made, for the data's width.
            self.offers = ["embedding", "head", "network", "dropout"]
            if self.is_maker and not _accepts(self.found.object, 1, 1, **options):
                raise TypeError(f"{name} must take the numbers of features and of families, and then its `options`")
            return
        with surroundings(self.found, 0, None):
            made = self.make(0)
        self.require(made, "fit")
        self.require(made, "predict_proba", "logits")
        self.offers = [part for part in ("embedding", "head", "leaves") if _has(made, part)]

    def _is_module(self) -> bool:
        given = self.found.object
        if self.is_maker and not isinstance(given, type):
            return not _accepts(given, **self.options) and _accepts(given, 1, 1, **self.options)
        return issubclass(given if self.is_maker else type(given), torch.nn.Module) and not _has(given, "fit")

    def fit(
        self,
        rows: Floats,
        labels: Labels,
        families: int,
        seed: int,
        cuda: int | None,
        schedule: tuple[int, int, float, float] | None,
    ) -> "FittedEstimator | FittedModule":
        within = functools.partial(surroundings, self.found, seed, cuda)
        with within():
            if schedule is None:
                estimator = self.make(seed)
                estimator.fit(rows, labels)
                return FittedEstimator(estimator, self.offers, within, [])
            module = self.make(seed, rows.shape[1], families).to("cpu" if cuda is None else f"cuda:{cuda}")
            network = Network(module, rows.shape[1:])
            width = network.outputs(torch.from_numpy(rows[:2])).logits.shape[1]
            if width != families:
                raise ValueError(f"{self.name} gives {width} logits, but this draw has {families} known families")
            return FittedModule(network, within, [("loss", network.train(rows, torch.from_numpy(labels), *schedule))])


def _accepts(function: Callable[..., Any], /, *arguments: object, **options: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError:
        return False
    return True


@dataclass
class FittedEstimator:
    estimator: Any
    offers: list[str]
    within: Surroundings
    curves: list[tuple[str, list[float]]]

    def outputs(self, rows: Floats, needs: list[str]) -> Outputs:
        estimator = self.estimator
        with self.within():
            if _has(estimator, "logits"):
                logits = estimator.logits(rows)
            else:
                shares = array(estimator.predict_proba(rows), "predict_proba", 2, np.float64)
                logits = np.log(np.maximum(shares, np.finfo(np.float32).tiny))
            wanted = [part for part in self.offers if part in needs or part == "embedding"]
            parts = {part: estimator.head() if part == "head" else getattr(estimator, part)(rows) for part in wanted}
        return Outputs(logits, **parts)


@dataclass
class FittedModule:
    network: Network
    within: Surroundings
    curves: list[tuple[str, list[float]]]

    def outputs(self, rows: Floats, needs: list[str]) -> Outputs:
        with self.within():
            outputs = self.network.outputs(torch.from_numpy(rows))
        for part, what in ABSENT.items():
            if part in needs and not hasattr(outputs, part):
                raise ValueError(f"a detector needs {what}")
        return outputs


class Detector(Component):
    def __init__(self, objects: dict[str, Any], name: str, directory: Path, options: dict[str, Any]) -> None:
        super().__init__(objects, name, directory, options)
        self.is_function = self.is_maker and not isinstance(self.found.object, type)
        with surroundings(self.found, 0, None):
            made = self.found.object if self.is_function else self.make(0)
        if not self.is_function:
            self.require(made, "novelty")
        needs = getattr(made, "needs", ())
        self.needs, self.has_fit = [needs] if isinstance(needs, str) else list(needs), _has(made, "fit")

    def fit(self, train: Outputs | None, labels: Labels, seed: int, cuda: int | None) -> "FittedDetector":
        within = functools.partial(surroundings, self.found, seed, cuda)
        if self.is_function:
            return FittedDetector(functools.partial(self.found.object, **self.options), within)
        with within():
            detector = self.make(seed)
            if self.has_fit:
                detector.fit(train, labels)
        return FittedDetector(detector.novelty, within)


@dataclass
class FittedDetector:
    score: Callable[[Outputs], Any]
    within: Surroundings

    def novelty(self, outputs: Outputs) -> NDArray[np.float64]:
        with self.within():
            return array(self.score(outputs), "novelty", 1, np.float64)
