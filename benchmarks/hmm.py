"""Times kinless's Baum-Welch and Viterbi beside hmmlearn's, on one core each, from the same starting point.

    python benchmarks/hmm.py
    python benchmarks/hmm.py --table opcodes.csv.gz

kinless trains once on a sequence that has copies, so only distinct ones are timed. hmmlearn uses its faster
implementation, "scaling". Each time is the best of the rounds.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from cargo_examples import build_example
from hmmlearn.hmm import CategoricalHMM
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

SMOOTHING = 0.01


@dataclass
class Outcome:
    seconds: NDArray[np.float64]
    start: NDArray[np.float64]
    transitions: NDArray[np.float64]
    emissions: NDArray[np.float64]
    paths: NDArray[np.integer]

    def log_probabilities(self, sequences: NDArray[np.uint32]) -> NDArray[np.float64]:
        """Of each sequence together with its path."""
        paths = self.paths.reshape(sequences.shape)
        steps = [self.start[paths[:, :1]], self.transitions[paths[:, :-1], paths[:, 1:]], self.emissions[paths, sequences]]
        return np.log(np.hstack(steps)).sum(axis=1)


def distinct_sequences(opcodes: "pd.Series[str] | None", length: int, most: int) -> NDArray[np.uint32]:
    if opcodes is None:
        return np.random.default_rng(0).integers(200, size=(most, length), dtype=np.uint32)
    prefixes = [row[:length] for row in opcodes.str.split(n=length) if len(row) >= length]
    symbols, _ = pd.factorize(pd.DataFrame(prefixes).drop_duplicates().to_numpy()[:most].ravel())
    return symbols.reshape(-1, length).astype(np.uint32)


def peer(sequences: NDArray[np.uint32], first: list[NDArray[np.float64]], iterations: int) -> Outcome:
    priors = {f"{table}_prior": 1 + SMOOTHING for table in ("startprob", "transmat", "emissionprob")}
    hmm = CategoricalHMM(len(first[0]), n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling", **priors)
    hmm.startprob_, hmm.transmat_, hmm.emissionprob_ = first
    symbols, lengths = sequences.reshape(-1, 1).astype(np.int64), [sequences.shape[1]] * len(sequences)
    start = time.perf_counter()
    hmm.fit(symbols, lengths)
    fitted = time.perf_counter()
    paths = hmm.predict(symbols, lengths)
    seconds = np.diff([start, fitted, time.perf_counter()])
    return Outcome(seconds, hmm.startprob_, hmm.transmat_, hmm.emissionprob_, paths)


def ours(sequences: NDArray[np.uint32], first: list[NDArray[np.float64]], iterations: int, example: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "given.npz"), Path(folder, "out.npz")
        start, transitions, emissions = first
        np.savez(
            given,
            sequences=sequences,
            start=start,
            transitions=transitions,
            emissions=emissions,
            iterations=iterations,
            smoothing=SMOOTHING,
        )
        subprocess.run([example, given, out], check=True)
        with np.load(out) as result:
            return Outcome(**result)


def compare(sequences: NDArray[np.uint32], arguments: argparse.Namespace, example: str) -> dict[str, float]:
    rng, states, iterations = np.random.default_rng(0), arguments.states, arguments.iterations
    shapes = [(states, None), (states, states), (int(sequences.max()) + 1, states)]
    first = [rng.dirichlet(np.ones(columns), rows) for columns, rows in shapes]
    rounds = [
        (peer(sequences, first, iterations), ours(sequences, first, iterations, example)) for _ in range(arguments.rounds)
    ]
    best = np.min([[outcome.seconds for outcome in pair] for pair in rounds], axis=0)
    ns = 1e9 * best / sequences.size / [iterations, 1]
    theirs, mine = rounds[0]
    return {
        "sequences": len(sequences),
        "Baum-Welch, ns an opcode: hmmlearn": ns[0, 0],
        "Baum-Welch, ns an opcode: kinless": ns[1, 0],
        "Baum-Welch, times faster": ns[0, 0] / ns[1, 0],
        "Viterbi, ns an opcode: hmmlearn": ns[0, 1],
        "Viterbi, ns an opcode: kinless": ns[1, 1],
        "Viterbi, times faster": ns[0, 1] / ns[1, 1],
        "largest gap in a probability": max(
            np.abs(theirs.transitions - mine.transitions).max(), np.abs(theirs.emissions - mine.emissions).max()
        ),
        "largest gap in a path's log-probability": np.abs(
            theirs.log_probabilities(sequences) - mine.log_probabilities(sequences)
        ).max(),
        "equal states, %": 100 * (theirs.paths == mine.paths).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--table", type=Path, help="a CSV with an opcodes column; without one, random sequences")
    parser.add_argument("--lengths", type=int, nargs="+", default=[25, 50, 100, 200])
    parser.add_argument("--sequences", type=int, default=800, help="the most sequences")
    parser.add_argument("--states", type=int, default=20)
    parser.add_argument("--iterations", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--example", help="the built time_hmm, if cargo is not to build it")
    arguments = parser.parse_args()
    example = arguments.example or build_example("time_hmm")
    opcodes = pd.read_csv(arguments.table).opcodes.dropna() if arguments.table else None
    with threadpool_limits(1):
        columns = {
            f"L = {length}": compare(distinct_sequences(opcodes, length, arguments.sequences), arguments, example)
            for length in arguments.lengths
        }
    print(pd.DataFrame(columns).to_string(float_format="{:.5g}".format))


if __name__ == "__main__":
    main()
