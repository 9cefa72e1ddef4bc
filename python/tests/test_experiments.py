import random
import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from torch import nn

import kinless
from kinless._fingerprint import fingerprint

FOREST = {"preset": "forest", "trees": 8}
MINE = """
import numpy as np
from torch import nn

from helper import WIDTH


class Net(nn.Module):
    def __init__(self, features, families, dropout=0.0):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(features, WIDTH), nn.ReLU(), nn.Dropout(dropout))
        self.head = nn.Linear(WIDTH, families)
        print("made a network")

    def forward(self, x):
        return self.head(self.body(x))

    def loss(self, x, y):
        return nn.functional.cross_entropy(self(x), y, label_smoothing=0.1)


def score(rows, sign=1):
    return -sign * rows.logits.max(1)
"""
STUDY = """
data.path = "../data.csv"
split = { unknown = 2, repeats = 1 }

[[method]]
name = "mine"
kind = "python"
object = "mine.py:Net"
options = { dropout = 0.2 }
rate = 0.02
detectors = [{ kind = "python", object = "mine.py:score" }, "max-logit", "vim", "odin", "mc-dropout"]

[[method]]
name = "linear"
kind = "python"
object = "sklearn.linear_model:LogisticRegression"
"""


def experiment(*methods, **rest):
    return {"data": {"path": "data.csv"}, "split": {"unknown": 2, "repeats": 2}, "method": methods, **rest}


@pytest.fixture
def study(table):
    Path("study").mkdir()
    for name, text in {"mine.py": MINE, "helper.py": "WIDTH = 16", "study.toml": STUDY}.items():
        Path("study", name).write_text(text)
    return "study/study.toml"


def test_the_command_and_python_run_a_users_files_alike(study, python):
    assert "linear" in python("-m", "kinless", "run", study, "--out", "command").stdout
    run, other = kinless.run(study, "python"), kinless.read_run("command")
    assert run.failures == [] and len(run.results) == 6 and run.results["c_acc"].min() > 90
    assert run.predictions("mine").equals(other.predictions("mine"))
    assert run.predictions("mine").equals(run.predictions("mine", "max-logit"))
    assert run.results["model"].isna().all()
    assert "mine" in run.table() and "&lt;html" in run._repr_html_()


def test_editing_the_users_files_repeats_their_trials(study, capsys):
    def trains():
        assert kinless.run(study, "out").failures == []
        return "made a network" in capsys.readouterr().out

    assert [trains(), trains()] == [True, False]
    Path("study/helper.py").write_text("WIDTH = 128")
    assert [trains(), trains()] == [True, False]
    Path("study/mine.py").write_text(MINE.replace("-sign", "sign"))
    assert trains()


def test_a_live_objects_fingerprint_follows_its_code_and_what_that_reaches():
    def made(rate=1, step="+", seed=0):
        scope = {"__name__": "__main__", "RATE": rate, "nn": nn, "START": np.random.default_rng(seed).random(3)}
        helper = f"def helper(x): return x {step} RATE + START\n"
        exec(helper + "class Net(nn.Module):\n def forward(self, x): return super().forward(helper(x))", scope)
        return scope["Net"]

    first = made()
    before = fingerprint(first)
    first()
    assert before == fingerprint(first) == fingerprint(made())
    assert len({before, *map(fingerprint, [made(rate=2), made(step="-"), made(seed=1)])}) == 4
    assert fingerprint(LogisticRegression()) == fingerprint(LogisticRegression()) != fingerprint(LogisticRegression(C=2))
    assert fingerprint(nn.Linear(2, 2)) != fingerprint(nn.Linear(2, 2))


def test_an_object_is_handed_the_training_labels_only(table):
    handed = []

    class Spy(LogisticRegression):
        def fit(self, X, y):
            handed.append((set(X[:, -1]), threading.current_thread()))
            return super().fit(X, y)

    class Score:
        def fit(self, train, labels):
            self.rows = len(labels)
            assert len(train) == len(labels)

        def novelty(self, rows):
            assert vars(rows).keys() == {"logits", "members"}
            return np.full(len(rows), self.rows)

    run = kinless.run(experiment({"object": Spy(), "detectors": [Score, {"kind": "knn", "space": "inputs"}]}))
    assert run.failures == []
    trains = {draw: set(table.loc[run.splits.index[run.splits[draw] == "train"], "row"]) for draw in ("draw0", "draw1")}
    for draw, train in trains.items():
        assert (train, threading.main_thread()) in handed
        assert set(run.predictions("Spy", "Score").loc[draw, "novelty"]) == {len(train)}
    # The other trainings are of folds, which make up for few validation rows.
    known = [set(table.loc[run.splits.index[run.splits[draw].isin(["train", "validation"])], "row"]) for draw in trains]
    assert all(any(rows <= allowed for allowed in known) for rows, _ in handed)


def test_an_exception_fails_its_trial_only_with_its_traceback(table, caplog):
    class Broken(LogisticRegression):
        def fit(self, X, y):
            raise ZeroDivisionError("my mistake")

    def nosy(rows):
        return rows.embedding.sum(1)

    run = kinless.run(experiment(Broken, {**FOREST, "detectors": ["max-softmax", nosy, lambda rows: [1.0]]}))
    assert list(run.results["detector"]) == ["max-softmax"] * 2 and len(run.failures) == 6
    assert re.search(r"Broken on draw0: ZeroDivisionError: my mistake.*test_experiments.py.* in fit", caplog.text, re.S)
    assert "needs = ['embedding']" in caplog.text and "1 scores for" in caplog.text


def test_objects_repeat_whatever_runs_beside_them_and_leave_the_generators_alone(table):
    def net(features, families):
        return nn.Sequential(nn.Linear(features, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, families))

    def noise(rows):
        return np.random.rand(len(rows)) + random.random()

    def states():
        return random.getstate(), np.random.get_state()[1].tobytes(), bytes(torch.get_rng_state().numpy())

    methods = [{"object": net, "epochs": 2}, {"object": ExtraTreesClassifier(5), "detectors": [noise, "entropy"]}]
    before = states()
    first = kinless.run(experiment(*methods), "first")
    assert states() == before
    np.random.rand(), torch.rand(1)
    second = kinless.run(experiment(FOREST, *methods[::-1]), "second")
    for names in [("net",), ("ExtraTreesClassifier", "noise"), ("ExtraTreesClassifier", "entropy")]:
        assert first.predictions(*names).equals(second.predictions(*names))


def test_an_object_is_swept_scaled_and_part_of_an_ensemble(table):
    spreads = []

    class Linear(LogisticRegression):
        def fit(self, X, y):
            spreads.append(round(float(X[:, -1].std()), 1))
            return super().fit(X, y)

    scaled = {"object": Linear, "encoding": {"scaling": "standard"}}
    both = {"name": "both", "kind": "ensemble", "members": [FOREST, Linear()]}
    run = kinless.run(experiment(scaled, both, sweep={"method": {"Linear": {"options": {"C": [0.1, 1.0]}}}}))
    assert run.failures == [] and run.results["method"].nunique() == 3
    assert set(spreads) == {0.1, 1.0}


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"object": "nowhere.py:Net"}, "object: FileNotFoundError"),
        ({"object": "json"}, "`package:Name` or `file.py:Name`"),
        ({"object": "json:JSONDecoder"}, "has no method `fit`"),
        ({"object": LogisticRegression, "options": {"c": 1}}, "unexpected keyword argument 'c'"),
        ({"object": LogisticRegression, "epochs": 3}, "epochs: must be left out"),
        ({"object": LogisticRegression, "detectors": ["vim"]}, "vim: this detector needs"),
        ({"object": nn.ReLU}, "the numbers of features and of families"),
        ({**FOREST, "detectors": [{"object": len, "needs": ["embeding"]}]}, "did you mean `embedding`"),
    ],
)
def test_a_wrong_object_is_refused_before_any_training(table, method, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        kinless.run(experiment(method), "out")
    assert not Path("out").exists()


def test_names_in_results_stay_text(table):
    run = kinless.run(experiment(*({**FOREST, "name": name} for name in ["NA", "007", "=1+1"])))
    assert list(run.results["method"][:3]) == ["NA", "007", "=1+1"]
    figures = kinless.metrics(run.predictions("=1+1").loc["draw0"])
    pd.testing.assert_series_equal(figures, run.results.loc[2, figures.index].astype(float), check_names=False)
