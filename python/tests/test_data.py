from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import kinless


def test_extract_gives_the_commands_table(programs, python, caplog):
    Path("programs/x/empty.exe").touch()
    frame = kinless.extract("programs", features="pe622")
    python("-m", "kinless", "extract", "programs", "--out", "table.csv", status=1)
    written = pd.read_csv("table.csv", index_col="id")
    pd.testing.assert_frame_equal(frame, written, check_dtype=False)
    assert frame.shape == (75, 2 + 622) and set(frame["family"]) == set("xyz")
    assert "empty.exe" in caplog.text


def test_extract_takes_files_and_other_features(programs):
    assert kinless.extract(programs[:2], "byte-plot", side=4).shape == (2, 1 + 16)
    assert list(kinless.extract(programs[0], "opcodes").columns) == ["path", "opcodes"]
    with pytest.raises(ValueError, match="did you mean `pe622`"):
        kinless.extract(programs, "pe62")


def test_a_dataset_has_the_files_rows_and_a_runs_draws(table):
    data = kinless.Dataset("data.csv", families=list("abcde"))
    kept = table[table["family"] != "f"]
    assert np.array_equal(data.X.loc[kept.index], kept.drop(columns="family"))
    assert list(data.y.loc[kept.index]) == list(kept["family"])

    split = {"unknown": 2, "repeats": 2}
    method = {"preset": "forest", "trees": 4}
    run = kinless.run(
        {"seed": 3, "data": {"path": "data.csv", "families": list("abcde")}, "split": split, "method": [method]}
    )
    draws = data.draws(seed=3, **split)
    assert draws.equals(run.splits.loc[draws.index, ["draw0", "draw1"]])
    assert not draws.equals(data.draws(seed=4, **split))


def test_wrong_settings_and_files_raise_ordinary_exceptions(table):
    with pytest.raises(ValueError, match="did you mean `min_family_size`"):
        kinless.Dataset("data.csv", min_family_sise=3)
    with pytest.raises(ValueError, match="repeats"):
        kinless.Dataset("data.csv").draws(repeats=0)
    with pytest.raises(FileNotFoundError):
        kinless.metrics("nowhere.csv")


def test_metrics_agree_with_a_hand_count_and_scikit_learn():
    predictions = pd.DataFrame(
        {
            "role": ["test"] * 4 + ["unknown"] * 2,
            "family": list("aabbcc"),
            "predicted": list("aababa"),
            "novelty": [0.1, 0.7, 0.2, 0.3, 0.9, 0.25],
            "verdict": ["known", "unknown", "known", "known", "unknown", "known"],
        },
        index=[0] * 6,
    )
    metrics = kinless.metrics(predictions)
    assert (metrics["c_acc"], metrics["d_acc"]) == (75, 50)
    assert metrics["auroc"] == pytest.approx(100 * roc_auc_score(predictions["role"] == "unknown", predictions["novelty"]))
    assert np.isnan(kinless.metrics(predictions[:4])["auroc"])
    with pytest.raises(ValueError, match="the data frame: has no `novelty`"):
        kinless.metrics(predictions.drop(columns="novelty"))
