import re
import shutil
from ast import literal_eval
from pathlib import Path

import kinless

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/python.md").read_text()


def blocks(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def test_the_manuals_code_runs(table, programs):
    shutil.copy("data.csv", "features.csv")
    shutil.copy("data.csv", "new.csv")
    scope = {}
    for block in blocks("python"):
        exec(block, scope)
    assert set(scope["run"].results["method"]) == {"forest", "LogisticRegression", "other"}
    assert Path("paper/leaderboard.tex").exists()
    assert "Mine" in scope["run"].table(format="md", names={"other": "Mine"})

    Path("mine.py").write_text("\n".join(block for block in blocks("python") if "\nclass " in f"\n{block}"))
    Path("study.toml").write_text('data.path = "features.csv"\nsplit.repeats = 1\n' + blocks("toml")[0])
    run = kinless.run("study.toml")
    assert run.failures == [] and len(run.results) == 4


def test_the_readmes_code_runs(python, capsys):
    python("-m", "kinless", "init", "study")
    scope = {}
    exec(blocks("python", (ROOT / "README.md").read_text())[0], scope)
    assert literal_eval(capsys.readouterr().out)["unknown"] > 180
