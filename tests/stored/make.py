"""Stores what one kinless writes, so that every later one can be tested on it.

usage: make.py KINLESS OUT.zip

The archive holds generated inputs, runs with their models, and `findings/RUN/MODEL.csv`: what `predict` said of the
run's input. Every classifier, network, view and detector that can be saved is in some model.
"""

import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FAMILIES = ["ant", "bee", "cat", "dog"]
MLP = "network = { kind = 'mlp', hidden = [6] }"
NET = "kind = 'neural'\nepochs = 3\nmin_steps = 4\nbatch = 16\nrate = 0.01\n"
TREES = "kind = 'forest'\ntrees = 4\n"
OF_NETWORKS = [
    "max-softmax",
    "temperature-scaling",
    "margin",
    "max-logit",
    "energy",
    "entropy",
    "gen",
    "kl-matching",
    "odin",
    "mc-dropout",
    "openmax",
    "mahalanobis",
    "relative-mahalanobis",
    "gmm",
    "knn",
    "one-sidedness",
    "nnguide",
    "vim",
    "react",
    "ash",
    "scale",
    "dice",
    "she",
    "nci",
    "gradnorm",
    "broken-bounds",
    "cade",
    "conformal-credibility",
    "fusion",
]
SMALL_DEFAULT = "\n".join(
    [
        "preset = 'default'\nmembers = [",
        "{ kind = 'forest', trees = 4, split = 'random', blends = 0.4 },",
        "{ kind = 'forest', trees = 4, split = 'random', blends = 0.4, encoding.length = 10 },",
        f"{{ kind = 'neural', objective = 'crossover', epochs = 2, min_steps = 4, {MLP} }},",
        f"{{ kind = 'neural', epochs = 2, min_steps = 4, {MLP} }}]",
    ]
)
DROPOUT = "network = { kind = 'mlp', hidden = [6, 6], dropout = 0.1 }"
PLOT = "\nview = { kind = 'byte-plot', side = 32 }"
RUNS = {
    "table": (
        "path = 'table.csv'",
        {name: f"{NET}{DROPOUT}\ndetectors = ['{name}']" for name in OF_NETWORKS}
        | {
            "default": SMALL_DEFAULT,
            "leaves": TREES + "detectors = ['leaf-proximity', 'max-softmax']\nthreshold = { per_family = true }",
            "ranks": TREES + "encoding.scaling = 'rank'\nthreshold = 'balanced'",
            "vote": "kind = 'vote'\nevery_member = { kind = 'forest', trees = 3 }",
            "cns-net": NET + "network = { kind = 'cnn', channels = [4], hidden = 8 }\n"
            "objective = { kind = 'synthesis', hidden = [8], samples = 8 }",
        },
    ),
    "pe622": ("path = 'programs'", {"default": SMALL_DEFAULT}),
    "ember": ("path = 'programs'\nfeatures = 'ember'", {"trees": TREES}),
    "byte-plot": ("path = 'programs'\nfeatures = 'byte-plot'\nside = 8", {"trees": TREES}),
    "opcodes": (
        "path = 'programs'\nfeatures = 'opcodes'\nmax_opcodes = 40",
        {
            "default": SMALL_DEFAULT,
            "hmm": "kind = 'hmm-forest'\nlength = 20\nstates = 3\niterations = 3\nforest = { trees = 4 }",
            "prefix": "kind = 'opcode-forest'\nlength = 20\nforest = { trees = 4 }",
            "words": "kind = 'word2vec-knn'\nword2vec = { dimensions = 4 }",
        },
    ),
    "files": (
        "path = 'programs'\nfeatures = 'files'",
        {
            "hmm": "kind = 'hmm-forest'\nlength = 20\nstates = 3\niterations = 3\nforest = { trees = 4 }",
            "malconv": NET + "network = { kind = 'malconv', filters = 4, window = 32, hidden = 6 }\n"
            "view = { kind = 'bytes', length = 1024 }",
            "dgcnn": NET + "network = { kind = 'dgcnn', channels = [4, 1], kept = 10, hidden = 6 }\n"
            "view = { kind = 'control-flow', blocks = 16 }",
            "simhash": NET + MLP + "\nview = { kind = 'simhash', bits_per_side = 8, side = 25 }",
            "byte-vectors": NET + MLP + "\nview = { kind = 'byte-vectors', length = 1024, word2vec.dimensions = 2 }",
            "resnet": NET + "network = { kind = 'resnet-50', thinning = 32 }" + PLOT,
            "vgg": NET + "network = { kind = 'vgg-16', thinning = 32, hidden = [8], colour = true }" + PLOT,
            "inception": NET + "network = { kind = 'inception-v3', thinning = 32 }" + PLOT,
        },
    ),
    "text": ("path = 'text.csv'", {"llm": "kind = 'llm'\nmodel = 'keen'\ncache = false"}),
}


class Keen(BaseHTTPRequestHandler):
    """A chat endpoint that names the family which the sample mentions."""

    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        family = next((name for name in FAMILIES if f" {name}0" in asked), "")
        reply = json.dumps({"choices": [{"message": {"content": family}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


def program(code):
    """A 32-bit PE file of one section, whose instructions only shuffle registers."""
    optional = struct.pack("<HBB9I", 0x10B, 14, 0, 512, 0, 0, 0x1000, 0x1000, 0, 0x400000, 0x1000, 512)
    optional += struct.pack("<6H4I2H6I", 6, 0, 0, 0, 6, 0, 0, 0x2000, 512, 0, 3, 0, 4096, 4096, 4096, 4096, 0, 16)
    head = b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + b"PE\0\0"
    head += struct.pack("<HHIIIHH", 0x14C, 1, 0, 0, 0, 224, 0x102) + optional.ljust(224, b"\0")
    head += struct.pack("<8s6I2HI", b".text", len(code), 0x1000, 512, 512, 0, 0, 0, 0, 0x60000020)
    return head.ljust(512, b"\0") + code.ljust(512, b"\0")


def write_inputs(folder):
    rng = random.Random(0)
    own = [b"\x90", b"\x50", b"\x58", b"\xff\xc0", b"\xff\xc8", b"\x31\xc0", b"\x01\xd8", b"\x89\xd8"]
    table, text = ["id,family,x0,x1,x2,x3"], ["id,family,text"]
    for at, family in enumerate(FAMILIES):
        (folder / "programs" / family).mkdir(parents=True)
        for row in range(20):
            values = (f"{rng.uniform(0, 2) + 3 * (column == at):.2f}" for column in range(4))
            table.append(f"{family}-{row},{family},{','.join(values)}")
            text.append(f"{family}-{row},{family},sample {row} is {family}0")
            code = rng.choices([*own[2 * at : 2 * at + 2], b"\x74\x00"], [4, 4, 1], k=60)
            (folder / "programs" / family / f"{row}.exe").write_bytes(program(b"".join(code) + b"\xc3"))
    (folder / "table.csv").write_text("\n".join(table) + "\n")
    (folder / "text.csv").write_text("\n".join(text) + "\n")


def main(kinless, out):
    server = HTTPServer(("127.0.0.1", 0), Keen)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = os.environ | {"KINLESS_LLM_URL": f"http://127.0.0.1:{server.server_port}/v1"}
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        folder = Path(name)

        def call(*arguments):
            command = [Path(kinless).resolve(), "--no-cache", *arguments]
            return subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE).stdout

        write_inputs(folder)
        for run, (data, methods) in RUNS.items():
            tables = "".join(f"[[method]]\nname = '{name}'\n{body}\n" for name, body in methods.items())
            split = "[split]\nunknown = ['dog']\nvalidation = 0.35\n"
            (folder / f"{run}.toml").write_text(f"[data]\n{data}\n{split}{tables}")
            call("run", f"{run}.toml")
            for model in sorted((folder / "checkpoints" / run).iterdir()):
                findings = call("predict", model, data.split("'")[1], "--format", "csv", "--nearest", "1")
                archive.writestr(f"findings/{run}/{model.name}.csv", findings)
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            content = path.read_bytes()
            # The page is made from the other files, and nothing reads it.
            content = b"<!doctype html>" if path.suffix == ".html" else content
            content = content.replace(name.encode(), b"/study") if path.suffix == ".toml" else content
            archive.writestr(str(path.relative_to(folder)), content)


if __name__ == "__main__":
    main(*sys.argv[1:])
