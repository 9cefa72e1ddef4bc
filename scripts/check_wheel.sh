#!/bin/bash
# Installs the checkout as a wheel, and its last commit by git URL, each into a fresh virtual environment outside the checkout,
# and runs the example notebook and the command there. Arguments: `wheel`, `git`, or both by default.
#
# The environments share the checkout's PyTorch through a .pth file, which saves 5 GB each.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
libtorch=$(python3 scripts/find_libtorch.py)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target} LIBTORCH=${LIBTORCH:-$checkout/.libtorch}
unset PYTHONPATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

[ $# -gt 0 ] || set -- wheel git
for way in "$@"; do
    python3 -m venv "$way"
    python=$work/$way/bin/python
    dirname "$libtorch" >"$("$python" -c 'import site; print(site.getsitepackages()[0])')/torch.pth"
    if [ "$way" = wheel ]; then
        "$python" -m pip wheel --quiet --no-deps --wheel-dir wheels "$checkout"
        source=$(echo wheels/kinless-*.whl)
    else
        source=git+file://$checkout
    fi
    "$python" -m pip install --quiet "$source" lightgbm nbclient ipykernel
    env -i "$way/bin/kinless" doctor
    "$python" "$checkout/scripts/run_notebook.py" "$checkout/examples/own-method.ipynb"
    echo "== $way: ok"
done
