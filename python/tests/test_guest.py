"""kinless shares the process: its threads, its PyTorch and its signals."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from sklearn.linear_model import LogisticRegression

import kinless

SHARING = """
import threading
import {first}
import {second}

def state():
    later = []
    thread = threading.Thread(target=lambda: later.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    flags = torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark, torch.is_grad_enabled()
    return torch.get_num_threads(), later, torch.initial_seed(), bytes(torch.get_rng_state().numpy()), flags

torch.set_num_threads(3)
torch.manual_seed(7)
before = state()
method = dict(preset="mlp", epochs=1, min_steps=1)
assert not kinless.run(dict(data=dict(path="data.csv"), split=dict(repeats=1), method=[method]), "out").failures
assert state() == before
assert len({{line.split()[-1] for line in open("/proc/self/maps") if "libtorch_cpu" in line}}) == 1
"""


@pytest.mark.parametrize(("first", "second"), [("kinless", "torch"), ("torch", "kinless")])
def test_pytorch_is_shared_and_keeps_its_threads_and_seed(table, python, first, second):
    python("-c", SHARING.format(first=first, second=second))


def test_the_command_starts_without_the_heavy_packages(python):
    done = python("-X", "importtime", "-m", "kinless", "--version")
    assert kinless.__version__ in done.stdout
    assert not {"torch", "numpy", "pandas", "sklearn"} & {line.split()[-1] for line in done.stderr.splitlines()}
    assert "no-such.toml" in python("-m", "kinless", "run", "no-such.toml", status=2).stderr


class Endless(LogisticRegression):
    def fit(self, X, y):
        while True:
            time.sleep(0.01)


@pytest.mark.parametrize("method", [{"preset": "mlp", "epochs": 1_000_000}, Endless], ids=["built-in", "python"])
def test_other_threads_run_meanwhile_and_ctrl_c_stops_a_run(table, method):
    experiment = {"data": {"path": "data.csv"}, "split": {"repeats": 3}, "method": [method]}

    def interrupt():
        # Without the GIL this thread would never get here.
        while not Path("out/splits.csv").exists():
            time.sleep(0.01)
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        kinless.run(experiment, "out")
    # The work has ended and let go of its folder, and no trial counts as failed.
    assert all("not finished" in failure for failure in kinless.read_run("out").failures)
    assert not kinless.run({**experiment, "method": [{"preset": "forest", "trees": 4}]}, "out").failures


def test_progress_is_shown_when_asked_for(table, capsys):
    def slow(rows):
        time.sleep(0.4)
        return rows.logits[:, 0]

    method = {"preset": "forest", "trees": 4, "detectors": [slow]}
    kinless.run({"data": {"path": "data.csv"}, "split": {"repeats": 2}, "method": [method]}, progress=True)
    assert "2/2" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_is_refused_and_does_not_hang(table):
    kinless.Dataset("data.csv")
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            kinless.Dataset("data.csv")
        except RuntimeError as error:
            os._exit(0 if "spawn" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
