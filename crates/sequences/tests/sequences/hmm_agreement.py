"""Writes what hmmlearn makes of generated sequences to the .npz that the first argument names."""

import sys

import numpy as np
from hmmlearn.hmm import CategoricalHMM

ITERATIONS, SMOOTHING, SYMBOLS = 12, 0.01, 30

rng = np.random.default_rng(0)
arrays = {}
for states in (2, 7, 20, 64):
    # Uneven lengths, one long enough to underflow without scaling, copies, and a symbol that never occurs.
    lengths = [1, 1, 2, 1500, *rng.integers(3, 60, 30)]
    rows = [rng.integers(0, 4, length).cumsum() % (SYMBOLS - 1) for length in lengths]
    rows += [rows[5]] * 3
    symbols, lengths = np.concatenate(rows)[:, None], [len(row) for row in rows]
    priors = {f"{table}_prior": 1 + SMOOTHING for table in ("startprob", "transmat", "emissionprob")}
    hmm = CategoricalHMM(
        states, n_features=SYMBOLS, n_iter=ITERATIONS, tol=-np.inf, init_params="", implementation="scaling", **priors
    )
    hmm.startprob_ = rng.dirichlet(np.ones(states))
    hmm.transmat_ = rng.dirichlet(np.ones(states), states)
    hmm.emissionprob_ = rng.dirichlet(np.ones(SYMBOLS), states)
    for stage in ("first", "fitted"):
        if stage == "fitted":
            hmm.fit(symbols, lengths)
        tables = {"start": hmm.startprob_, "transitions": hmm.transmat_, "emissions": hmm.emissionprob_}
        arrays |= {f"{states}.{stage}.{name}": table.copy() for name, table in tables.items()}
    arrays[f"{states}.likelihoods"] = np.array(hmm.monitor_.history)
    arrays[f"{states}.symbols"] = symbols.ravel().astype(np.uint32)
    arrays[f"{states}.lengths"] = np.array(lengths, np.uint32)
    arrays[f"{states}.paths"] = hmm.predict(symbols, lengths).astype(np.uint8)
np.savez(sys.argv[1], **arrays)
