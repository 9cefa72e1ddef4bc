"""The built-in detectors, on the outputs of a user's own model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._outputs import Outputs, array
from ._settings import Settings


class Detector:
    """A built-in novelty detector. `kinless list` names them, and the reference gives their settings.

    >>> knn = kinless.Detector("knn", k=5).fit(kinless.Outputs(train_logits, train_embedding), train_labels)
    >>> knn.novelty(kinless.Outputs(logits, embedding))

    Attributes:
        needs: The parts of `Outputs` that it reads beyond the logits.
    """

    def __init__(self, kind: str, *, random_state: int = 0, **settings: object) -> None:
        self.choice: dict[str, Any] = Settings().table({"kind": kind, **settings})
        self.needs: list[str] = _native.needs(self.choice)
        self.random_state = random_state
        self._scorer: _native.Scorer | None = None

    def fit(
        self,
        outputs: Outputs | ArrayLike,
        labels: ArrayLike,
        validation: tuple[Outputs | ArrayLike, ArrayLike] | None = None,
    ) -> "Detector":
        """Learns what known samples look like.

        Args:
            outputs: The model's outputs on its training rows, or only their logits.
            labels: Each row's family, as the column of its logit.
            validation: The same two for held-out rows, which a few detectors need, such as `temperature-scaling`.
        """
        held_out = None if validation is None else _labelled(*validation)
        self._scorer = _native.Scorer(self.choice, _labelled(outputs, labels), held_out, self.random_state)
        return self

    def novelty(self, outputs: Outputs | ArrayLike) -> NDArray[np.float64]:
        """One score for each row, higher for more novel rows."""
        if self._scorer is None:
            raise ValueError("this detector is not fitted yet; call `fit` first")
        return self._scorer.novelty(_outputs(outputs))

    def __repr__(self) -> str:
        return f"Detector({', '.join(f'{key}={value!r}' for key, value in self.choice.items())})"


def _outputs(given: Outputs | ArrayLike) -> Outputs:
    return given if isinstance(given, Outputs) else Outputs(given)


def _labelled(outputs: Outputs | ArrayLike, labels: ArrayLike) -> tuple[Outputs, NDArray[np.int64]]:
    return _outputs(outputs), array(labels, "labels", 1, np.int64)
