import re
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.special import logsumexp
from sklearn.neighbors import NearestNeighbors
from torch import nn

import kinless
from kinless import Detector, Outputs

LABELS = np.arange(120) % 3


@pytest.fixture
def module():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        module = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Dropout(0.3), nn.Linear(16, 3))
        optimiser = torch.optim.Adam(module.parameters(), 0.05)
        for _ in range(20):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(rows(0)), torch.from_numpy(LABELS)).backward()
            optimiser.step()
    return module


def rows(seed):
    return torch.tensor(3 * np.eye(6)[LABELS] + np.random.default_rng(seed).normal(size=(120, 6)), dtype=torch.float32)


def test_scores_are_those_of_the_formulas(module):
    train, new = Outputs.of(module, rows(0)), Outputs.of(module, rows(1))
    energy = Detector("energy").fit(train.logits, LABELS).novelty(torch.tensor(new.logits, requires_grad=True))
    assert energy == pytest.approx(-logsumexp(new.logits, axis=1), abs=1e-5)
    distances, _ = NearestNeighbors(n_neighbors=5).fit(train.embedding).kneighbors(new.embedding)
    knn = Detector("knn", k=5, normalise=False).fit(train, LABELS)
    assert knn.novelty(Outputs(new.logits, np.asfortranarray(new.embedding))) == pytest.approx(distances[:, -1], abs=1e-3)


def test_a_module_shows_its_embedding_and_head_and_is_left_as_it_was(module):
    outputs = Outputs.of(module, rows(1).numpy())
    assert module.training and not module[3]._forward_hooks
    assert np.allclose(outputs.embedding, module[:2](rows(1)).detach())
    assert np.allclose(outputs.embedding @ outputs.head[0].T + outputs.head[1], outputs.logits, atol=1e-5)
    assert not hasattr(Outputs.of(nn.Sequential(module, nn.ReLU(inplace=True)), rows(1)), "head")


def test_every_detector_fits_and_scores_rows_one_by_one(module):
    reference = (Path(__file__).parents[2] / "docs/reference.md").read_text()
    kinds = re.findall(r"^### `(.+)`", reference.split("\n## Detectors")[1].split("\n## ")[0], re.MULTILINE)
    train, held_out, new, few = (Outputs.of(module, it) for it in (rows(0), rows(1), rows(2), rows(2)[5:9]))
    for outputs in (train, held_out, new, few):
        outputs.leaves = (outputs.inputs > 1).astype(np.uint32)
    assert {"odin", "mc-dropout", "temperature-scaling", "vim"} < set(kinds)
    for kind in sorted(set(kinds) - {"command", "python", "fusion", "forest-neighbours"}):
        detector = Detector(kind).fit(train, LABELS, validation=(held_out, LABELS))
        assert detector.novelty(few) == pytest.approx(detector.novelty(new)[5:9], rel=1e-2, abs=1e-3), kind


def test_odin_steps_along_the_modules_gradient(module):
    inputs = rows(1).requires_grad_()
    module.eval()
    (module(inputs) / 2).log_softmax(1).max(1).values.sum().backward()
    expected = -(module(inputs + 0.1 * inputs.grad.sign()) / 2).softmax(1).max(1).values.detach().numpy()
    odin = Detector("odin", temperature=2, epsilon=0.1).fit(Outputs.of(module, rows(0)), LABELS)
    assert np.array_equal(odin.novelty(Outputs.of(module, rows(1))).argsort()[-20:], expected.argsort()[-20:])


def test_wrong_arrays_are_refused_by_name(module):
    train = Outputs.of(module, rows(0))
    knn = Detector("knn").fit(train, LABELS)
    cases = {
        "needs `embedding`": lambda: knn.novelty(train.logits),
        "`embedding` has 5 columns": lambda: knn.novelty(Outputs(train.logits, train.embedding[:, :5])),
        "`embedding` has 7 rows": lambda: knn.novelty(Outputs(train.logits, train.embedding[:7])),
        "`logits` holds NaN": lambda: knn.novelty(Outputs(train.logits * np.nan, train.embedding)),
        "from 0 to 2": lambda: Detector("knn").fit(train, LABELS + 1),
        "has the label 2": lambda: Detector("knn").fit(train, LABELS % 2),
        "5 labels for 120 rows": lambda: Detector("knn").fit(train, LABELS[:5]),
        "must hold integers": lambda: Detector("knn").fit(train, LABELS / 2),
        "validation=": lambda: Detector("temperature-scaling").fit(train, LABELS),
        "did you mean `k`": lambda: kinless.Detector("knn", kk=1),
        "only in a method": lambda: Detector("forest-neighbours"),
        "not fitted": lambda: Detector("knn").novelty(train),
    }
    for message, case in cases.items():
        with pytest.raises(ValueError, match=message):
            case()
