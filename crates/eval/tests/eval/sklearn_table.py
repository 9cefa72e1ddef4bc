"""Prints sklearn.csv: scikit-learn's metrics on the generated cases that sklearn.rs builds too.

Run: python sklearn_table.py > sklearn.csv
"""

import numpy as np
from sklearn import metrics

# Seed, rows, known families, distinct scores.
CASES = [(1, 12, 2, 3), (2, 40, 9, 5), (3, 200, 4, 2), (4, 500, 30, 40), (5, 3000, 7, 1_000_000), (6, 5000, 100, 300)]


class Stream:
    """The Lehmer generator, which is short enough to write in both languages."""

    def __init__(self, seed: int) -> None:
        self.state = seed

    def below(self, bound: int) -> int:
        self.state = self.state * 48271 % 2147483647
        return self.state % bound


def measure(seed: int, rows: int, families: int, levels: int) -> dict[str, float]:
    stream = Stream(seed)
    table = []
    for _ in range(rows):
        is_unknown = stream.below(3) == 0
        family, guess, right = stream.below(families), stream.below(families), stream.below(4) > 0
        score = stream.below(levels) + is_unknown * stream.below(levels)
        table.append((is_unknown, family, family if right else guess, score))
    unknown, truth, predicted, novelty = np.array(table).T
    known = unknown == 0
    accepted = novelty < levels * 3 // 4
    correct = known & (truth == predicted)
    closed = truth[known], predicted[known]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(*closed, average="macro", zero_division=0)
    false_rate, true_rate, _ = metrics.roc_curve(known, -novelty, drop_intermediate=False)
    # OSCR is the AUROC of the rightly named samples against the unknown ones, scaled by the accuracy.
    ranked = correct | ~known
    return {
        "c_acc": metrics.accuracy_score(*closed),
        "d_acc": metrics.balanced_accuracy_score(known, np.where(known, accepted & correct, accepted)),
        "d_acc_binary": metrics.balanced_accuracy_score(known, accepted),
        "auroc": metrics.roc_auc_score(unknown, novelty),
        "aupr_unknown": metrics.average_precision_score(unknown, novelty),
        "aupr_known": metrics.average_precision_score(known, -novelty),
        "fpr95": false_rate[np.argmax(true_rate >= 0.95)],
        "oscr": metrics.roc_auc_score(unknown[ranked], novelty[ranked]) * metrics.accuracy_score(*closed),
        "macro_precision": precision,
        "macro_recall": recall,
        "macro_f1": f1,
        "macro_f1_harmonic": 2 * precision * recall / (precision + recall),
        "weighted_f1": metrics.f1_score(*closed, average="weighted", zero_division=0),
    }


if __name__ == "__main__":
    print("seed,rows,families,levels", *measure(*CASES[0]), sep=",")
    for case in CASES:
        print(*case, *(f"{100 * value:.10f}" for value in measure(*case).values()), sep=",")
