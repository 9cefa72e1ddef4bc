"""A novelty detector in Python: the distance from a sample's embedding to the nearest family's mean.

kinless adds two paths to its arguments: the arrays to read and the scores to write. See docs/writing-a-detector.md.
"""

import argparse

import numpy as np

parser = argparse.ArgumentParser()
parser.add_argument("--metric", choices=["cosine", "euclidean"], default="cosine")
parser.add_argument("arrays")
parser.add_argument("scores")
arguments = parser.parse_args()

with np.load(arguments.arrays) as arrays:
    train, labels, rows = arrays["train_embedding"], arrays["train_labels"], arrays["embedding"].astype(np.float64)
means = np.stack([train[labels == family].mean(axis=0, dtype=np.float64) for family in np.unique(labels)])
if arguments.metric == "cosine":
    rows, means = (each / np.maximum(np.linalg.norm(each, axis=1, keepdims=True), 1e-12) for each in (rows, means))
np.savetxt(arguments.scores, np.min([np.linalg.norm(rows - mean, axis=1) for mean in means], axis=0))
