"""Arrays, data frames, sparse matrices and paths, in the few forms that the extension reads."""

import os
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ._outputs import Floats

# An array, a tensor, a data frame, a sparse matrix, a path or a list of paths.
Inputs = Any
# The columns of a table that are no features.
RESERVED = ["id", "path", "family", "first_seen", "group"]
# A sparse matrix is made dense, up to 8 GB.
MOST_CELLS = 2**31


@dataclass
class Samples:
    kind: Literal["matrix", "opcodes", "text", "path"]
    values: Floats | list[str]
    columns: list[str] | None = None
    ids: list[str] | None = None


def samples(estimator: BaseEstimator, X: Inputs, fitting: bool) -> Samples:
    """Checks `X` as scikit-learn does. A contiguous float32 array is used as it is."""
    if isinstance(X, str | os.PathLike):
        return Samples("path", [os.fsdecode(X)])
    if isinstance(X, pd.DataFrame):
        return _of_frame(estimator, X, fitting)
    if isinstance(X, torch.Tensor):
        X = X.detach().float().cpu().numpy()
    is_list = isinstance(X, list | tuple) or (isinstance(X, pd.Series | pd.Index | np.ndarray) and X.ndim == 1)
    if is_list and len(X) > 0 and all(isinstance(it, str | os.PathLike) for it in X):
        return Samples("path", [os.fsdecode(path) for path in X])
    return Samples("matrix", _matrix(estimator, X, fitting))


def _of_frame(estimator: BaseEstimator, frame: pd.DataFrame, fitting: bool) -> Samples:
    ids = [str(it) for it in frame.get("id", frame.index)]
    kind: Literal["opcodes", "text"]
    for kind in ("opcodes", "text"):
        if kind in frame:
            return Samples(kind, [str(cell) for cell in frame[kind].fillna("")], ids=ids)
    features = frame.drop(columns=frame.columns.intersection(RESERVED))
    if "path" in frame and features.columns.empty:
        return Samples("path", [os.fsdecode(path) for path in frame["path"]])
    # Columns are matched by name, and those that the model does not read are ignored.
    wanted = getattr(estimator, "feature_names_in_", None)
    if not fitting and wanted is not None and set(wanted) <= set(features.columns):
        features = features[wanted]
    values = _matrix(estimator, features, fitting)
    names = getattr(estimator, "feature_names_in_", None) if fitting else None
    return Samples("matrix", values, None if names is None else list(names), ids)


def _matrix(estimator: BaseEstimator, X: Inputs, fitting: bool) -> Floats:
    checks = {"dtype": np.float32, "order": "C", "accept_sparse": "csr", "ensure_all_finite": False}
    # The extension names the row and column of a value that is not finite.
    with np.errstate(over="ignore"):
        X = validate_data(estimator, X, reset=fitting, **checks)
    if sparse.issparse(X):
        if X.shape[0] * X.shape[1] > MOST_CELLS:
            raise ValueError(f"a sparse matrix is made dense, so it may have {MOST_CELLS:,} cells, not {X.shape}")
        X = X.toarray()
    return np.require(X, requirements=["C", "A"])
