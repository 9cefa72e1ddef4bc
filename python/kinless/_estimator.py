"""The recogniser as a scikit-learn estimator."""

import json
import numbers
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._data import PathLike
from ._progress import bar
from ._samples import Inputs, Samples, samples
from ._settings import Settings


class OpenSetClassifier(ClassifierMixin, BaseEstimator):
    """Names a sample's known family, or says that it is new.

    `X` may be an array, a sparse matrix, a data frame, or a list of paths of PE files. A data frame's columns are
    matched by name. `id`, `path`, `family`, `first_seen` and `group` are no features, and a column `opcodes` or `text`
    is read in place of any features.

    Args:
        preset: The method, such as `default`, `forest` or `cns-net`. `kinless list` names them all.
        accept: The share of known samples that the threshold accepts.
        random_state: Keys every random choice. The same number gives the model of `kinless train` with that `seed`.
        settings: Any other keys of an experiment's `[[method]]`, such as `{"epochs": 5}`. With a `kind` or an `object`
            they replace the preset, and with a `threshold` they replace `accept`.
        device: Where networks run: `auto`, `cpu`, `cuda` or `cuda:N`.
        progress: Whether to show a bar. The default is to in a terminal or a notebook.

    Attributes:
        classes_: The known families, in the order of the columns of `predict_proba`.
        n_features_in_: The number of features, if the model reads numbers.
        feature_names_in_: Their names, if they have any.
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        accept: float = 0.95,
        random_state: int | np.random.RandomState | None = 0,
        settings: Mapping[str, Any] | None = None,
        device: str = "auto",
        progress: bool | None = None,
    ) -> None:
        self.preset = preset
        self.accept = accept
        self.random_state = random_state
        self.settings = settings
        self.device = device
        self.progress = progress

    def fit(self, X: Inputs, y: ArrayLike, groups: ArrayLike | None = None) -> "OpenSetClassifier":
        """Learns from every row, and sets the threshold on rows that are held out in turn.

        Rows with the same value in `groups`, or else in a data frame's column `group`, are held out together. With too
        few rows to back `accept` (19 distinct ones for 0.95) it warns: the model then names families, but refuses to
        `judge` or `save`.
        """
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        if y is None:
            raise ValueError("OpenSetClassifier requires y to be passed, but the target y is None")
        given, labels = samples(self, X, fitting=True), column_or_1d(y, warn=True)
        if pd.isna(labels).any():
            raise ValueError(f"y holds NaN or None in row {pd.isna(labels).argmax()}; every row needs a family")
        check_classification_targets(labels)
        classes, places = np.unique(labels, return_inverse=True)
        groups = X.get("group") if groups is None and isinstance(X, pd.DataFrame) else groups
        names = None if groups is None else [None if pd.isna(it) else str(it) for it in column_or_1d(groups)]
        for what, column in [("y", labels), ("groups", names)]:
            if column is not None and len(column) != len(given.values):
                raise ValueError(f"X has {len(given.values)} samples, but {what} has {len(column)}")
        if len(classes) < 2:
            raise ValueError("y holds only one class, and a model needs at least two")

        settings, own = Settings(), dict(self.settings or {})
        preset = {} if own.keys() & {"kind", "object"} else {"preset": self.preset}
        method = settings.table({**preset, "threshold": {"accept": self.accept}, **own}, ("method",))
        families = [str(it) for it in classes]
        with bar(self.progress) as show:
            options = self._seed(), self.device
            model = _native.Model.fit(method, settings.objects, given, [families[at] for at in places], names, options, show)
        self._adopt(model, classes)
        if model.uncalibrated:
            warnings.warn(f"this model names families, but gives no verdicts: {model.uncalibrated}", stacklevel=2)
        return self

    def predict(self, X: Inputs) -> NDArray[Any]:
        """Each sample's best known family, however novel it is."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Inputs) -> NDArray[np.float64]:
        """`[samples, families]`: the probability of each known family."""
        given = self._samples(X)
        with bar(self.progress) as show:
            return self._model.probabilities(given, show)[:, self._columns]

    def novelty(self, X: Inputs) -> NDArray[np.float64]:
        """One score for each sample, higher for more novel ones."""
        given = self._samples(X)
        with bar(self.progress) as show:
            return self._model.novelty(given, show)

    def judge(
        self,
        X: Inputs,
        *,
        accept: float | None = None,
        together: bool = False,
        fdr: float | None = None,
        group: bool = False,
        nearest: int = 3,
    ) -> pd.DataFrame:
        """All that `kinless predict` says of each sample: `predicted`, `verdict`, `novelty`, `p_value`, `evidence`...

        Paths may also be folders and tables. An input that cannot be read has the verdict `failed`, and an `error`.

        Args:
            accept: The share of known samples to accept, in place of the model's own.
            together: Judge the samples as one batch, in which a new family stands out. `novelty`, `p_value` and
                `verdict` then depend on the other samples, and `novelty_alone` and `verdict_alone` stand beside them.
            fdr: In place of `accept`, reject so few that at most this share of the rejected are of known families.
            group: Sort the rejected samples into candidate new families, which the column `candidate` numbers.
            nearest: How many nearest training samples to list.
        """
        given = self._samples(X)
        self._require_threshold()
        with bar(self.progress) as show:
            records = json.loads(self._model.judge(given, (accept, nearest), (together, fdr, group), show))
        families = dict(zip(map(str, self.classes_), self.classes_.tolist(), strict=True))
        for record in records:
            record["predicted"] = families.get(record.get("predicted"))
            record.setdefault("error", None)
        is_aligned = isinstance(X, pd.DataFrame | pd.Series) and len(X) == len(records)
        # Both would be called `id`, which pandas finds ambiguous.
        return pd.DataFrame(records, X.index.set_names([None] * X.index.nlevels) if is_aligned else None)

    def save(self, path: PathLike) -> None:
        """Writes the file that `kinless.load` and `kinless predict` read. It holds no pickle and no code."""
        check_is_fitted(self)
        self._require_threshold()
        self._model.save(path)

    def _seed(self) -> int:
        generator = check_random_state(self.random_state)
        return int(self.random_state if isinstance(self.random_state, numbers.Integral) else generator.randint(2**31))

    def _adopt(self, model: _native.Model, classes: NDArray[Any] | None) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads(model.manifest())
        self._model = model
        self.classes_ = np.array(manifest["families"], dtype=object) if classes is None else classes
        # The model sorts families as text.
        places = {family: place for place, family in enumerate(manifest["families"])}
        self._columns = [places[str(it)] for it in self.classes_]
        features = manifest["views"][0]["features"]
        if features is not None and not hasattr(self, "n_features_in_"):
            self.n_features_in_ = len(features["columns"])
            if features["columns"] != [f"f{place}" for place in range(self.n_features_in_)]:
                self.feature_names_in_ = np.array(features["columns"], dtype=object)
        return manifest

    def _samples(self, X: Inputs) -> Samples:
        check_is_fitted(self)
        return samples(self, X, fitting=False)

    def _require_threshold(self) -> None:
        if self._model.uncalibrated:
            raise ValueError(f"this model has no threshold: {self._model.uncalibrated}")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def load(path: PathLike, device: str = "cpu") -> OpenSetClassifier:
    """Opens a model that `save`, `kinless train` or a run wrote. Its families are text.

    Opening a model never runs code. Fitting the result again trains the same method anew.
    """
    estimator = OpenSetClassifier(device=device)
    manifest = estimator._adopt(_native.Model.load(path, device), None)
    settings = {**manifest["classifier"], "name": manifest["method"], "detectors": [manifest["detector"]]}
    return estimator.set_params(settings=settings, accept=manifest["accept"] or estimator.accept)
