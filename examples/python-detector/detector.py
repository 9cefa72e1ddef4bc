"""A novelty detector in Python: the cosine distance from a sample's embedding to the nearest family's mean.

kinless starts it as `python3 detector.py ARRAYS.npz SCORES.txt`; see docs/detectors.md.
"""

import sys

import numpy as np
from numpy.typing import NDArray


def unit(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.maximum(lengths, 1e-12)


def main(arrays_path: str, scores_path: str) -> None:
    with np.load(arrays_path) as arrays:
        train, labels, rows = arrays["train_embedding"], arrays["train_labels"], arrays["embedding"]
    means = np.stack([train[labels == family].mean(axis=0, dtype=np.float64) for family in np.unique(labels)])
    novelty = 1 - (unit(rows.astype(np.float64)) @ unit(means).T).max(axis=1)
    np.savetxt(scores_path, novelty)


if __name__ == "__main__":
    main(*sys.argv[1:])
