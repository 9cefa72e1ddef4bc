import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kinless
from kinless import OpenSetClassifier
from kinless._samples import samples


def forest(**options):
    return OpenSetClassifier(
        "forest", settings={"trees": 16, "detectors": [{"kind": "knn", "space": "inputs", "k": 1}]}, **options
    )


@pytest.fixture
def rows(table):
    """Training rows of five families, their labels, and new rows of all six."""
    features, known = table.drop(columns=["row", "family"]), (np.arange(360) % 2 == 0) & (table["family"] != "f")
    return features[known], table["family"][known], features[~known]


@pytest.mark.filterwarnings("ignore:this model names families")
@parametrize_with_checks([forest()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_names_known_families_and_rejects_a_new_one(rows, table):
    X, y, new = rows
    found = OpenSetClassifier(device="cpu").fit(X, y).judge(new)
    is_known = table["family"][found.index] != "f"
    assert (found["predicted"] == table["family"][found.index])[is_known].mean() > 0.95
    assert (found["verdict"][is_known] == "known").mean() > 0.85 and (found["verdict"][~is_known] == "known").mean() < 0.3


def test_a_batch_is_judged_together_as_by_the_command(rows, table):
    X, y, new = rows
    model = forest().fit(X, y)
    alone, together = model.judge(new), model.judge(new, together=True, group=True)
    assert together["novelty_alone"].equals(alone["novelty"]) and together["verdict_alone"].equals(alone["verdict"])
    assert not together["novelty"].equals(alone["novelty"])
    assert table["family"][together.index[together["candidate"] == 1]].mode()[0] == "f"
    new.to_csv("new.csv", index_label="id")
    assert model.judge("new.csv", together=True, group=True).set_axis(new.index).equals(together)


def test_it_works_in_a_pipeline_and_under_cross_validation(rows):
    assert cross_val_score(make_pipeline(StandardScaler(), forest()), *rows[:2], cv=3).min() > 0.9


def test_every_form_of_the_same_rows_gives_the_same_model(rows):
    X, y, new = rows
    expected = forest().fit(X, y).novelty(new)
    for form in [np.array, np.asfortranarray, sparse.coo_array, lambda it: it.astype(float).tolist()]:
        assert np.array_equal(forest().fit(form(X.values), list(y)).novelty(form(new.values)), expected)
    model = forest().fit(X.assign(family=y, path="nowhere"), y)
    assert np.array_equal(model.novelty(new[new.columns[::-1]].assign(extra="text")), expected)
    with pytest.raises(ValueError, match="c7"):
        model.novelty(new.drop(columns="c7"))
    with pytest.raises(ValueError, match="NaN.* row 2, column"):
        model.novelty(new.assign(c3=np.where(np.arange(len(new)) == 2, np.nan, 0)))


def test_numbers_stay_the_labels_that_they_were(rows):
    X, y, _ = rows
    numbers = y.map({"a": 10, "b": 9, "c": 100, "d": -1, "e": 2})
    model = forest().fit(X, numbers)
    assert list(model.classes_) == [-1, 2, 9, 10, 100]
    assert list(model.predict(X)) == list(numbers) == list(model.judge(X)["predicted"])


def test_contiguous_float32_is_not_copied_and_not_kept(rows):
    X, y, new = np.ascontiguousarray(rows[0]), rows[1], rows[2].values
    assert samples(forest(), X, fitting=True).values is X
    model = forest().fit(X, y)
    before = model.judge(new)
    X[:] = 0
    assert model.judge(new).equals(before)


def test_its_files_and_the_commands_are_the_same(rows, python):
    X, y, new = rows
    X.assign(family=y).to_csv("known.csv", index_label="id")
    new.to_csv("new.csv", index_label="id")
    python("-m", "kinless", "train", "known.csv", "--method", "forest", "--out", "command.model")
    model = OpenSetClassifier("forest").fit(X, y)
    model.save("python.model")
    found = model.judge(new, accept=0.9)
    assert kinless.load("command.model").judge(new, accept=0.9).equals(found)
    assert pickle.loads(pickle.dumps(model)).judge(new, accept=0.9).equals(found)
    assert kinless.load("python.model").fit(X, y).judge(new, accept=0.9).equals(found)
    printed = python("-m", "kinless", "predict", "python.model", "new.csv", "--format", "jsonl", "--accept", "0.9").stdout
    assert pd.DataFrame(map(json.loads, printed.splitlines()), new.index).equals(found.drop(columns="error"))


def test_it_learns_from_paths_or_their_features_and_judges_files(programs):
    labels, table = [path.parent.name for path in programs], kinless.extract("programs")
    for model in [forest().fit(programs[::2], labels[::2]), forest().fit(table[::2], table["family"][::2])]:
        assert list(model.predict(programs[1::2])) == list(model.predict(table[1::2])) == labels[1::2]
    Path("empty.exe").touch()
    found = model.judge([programs[0], "empty.exe", programs[-1]])
    assert list(found["verdict"]) == ["known", "failed", "known"] and list(found["error"].isna()) == [True, False, True]
    assert len(model.judge("programs")) == 75
    with pytest.raises(ValueError, match="empty.exe"):
        model.predict([programs[0], "empty.exe"])
    with pytest.raises(ValueError, match="empty.exe"):
        forest().fit([*programs, "empty.exe"], [*labels, "x"])


def test_it_reads_opcodes():
    rng, words = np.random.default_rng(0), np.array(["mov", "push", "pop", "xor", "call", "ret"])
    frame = pd.DataFrame({"opcodes": [" ".join(words[3 * (row % 2) + rng.integers(3, size=20)]) for row in range(80)]})
    assert forest().fit(frame[:60], np.arange(60) % 2).score(frame[60:], np.arange(20) % 2) == 1


def test_with_too_few_rows_it_names_families_and_says_why_it_gives_no_verdict(rows):
    X, y, _ = rows
    with pytest.warns(UserWarning, match="at least 19"):
        model = OpenSetClassifier().fit(X[::10], y[::10])
    assert model.score(X, y) > 0.8
    for refused in [lambda: model.judge(X), lambda: model.save("model")]:
        with pytest.raises(ValueError, match="no threshold.*at least 19"):
            refused()


def test_a_python_object_is_calibrated_but_never_saved_or_loaded(rows):
    X, y, new = rows
    model = OpenSetClassifier(settings={"object": LogisticRegression()}).fit(X, y)
    assert set(model.judge(new)["verdict"]) == {"known", "unknown"}
    with pytest.raises(RuntimeError, match="saved model"):
        model.save("model")

    forest().fit(X, y).save("model")
    Path("mine.py").write_text("open('ran', 'w')")
    with zipfile.ZipFile("model") as honest, zipfile.ZipFile("edited", "w") as edited:
        manifest = {**json.loads(honest.read("manifest.json")), "detector": {"kind": "python", "object": "mine.py:f"}}
        manifest["detector"] |= {"options": {}, "directory": "."}
        for name in honest.namelist():
            edited.writestr(name, json.dumps(manifest) if name == "manifest.json" else honest.read(name))
    with pytest.raises(ValueError, match="names Python code"):
        kinless.load("edited")
    assert not Path("ran").exists()


def test_wrong_settings_are_named(rows):
    for options, message in [
        ({"preset": "forrest"}, "did you mean `forest`"),
        ({"accept": 95}, "accept"),
        ({"device": "gpu"}, "device"),
    ]:
        with pytest.raises(ValueError, match=message):
            OpenSetClassifier(**options).fit(*rows[:2])
    with pytest.raises(FileNotFoundError):
        kinless.load("nowhere")
