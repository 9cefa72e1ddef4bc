#!/bin/bash
# The CUDA tests and the GPU benchmark, on a machine that needs neither Rust nor a network.
#
#     scripts/check_gpu.sh --pack           on any machine: builds the two programs into target/gpu-kit
#     scripts/check_gpu.sh [ARGUMENT...]    on the GPU machine, in a copy of the checkout with that folder
#
# The GPU machine needs PyTorch 2.11.0, pandas and scikit-learn in $PYTHON (python3 by default).
# Arguments go to benchmarks/training.py.
set -euo pipefail
cd "$(dirname "$0")/.."
kit=$PWD/target/gpu-kit
python=${PYTHON:-python3}

if [ "${1:-}" = --pack ]; then
    make setup
    mkdir -p "$kit"
    cargo test --release --locked --workspace --test e2e --no-run --message-format=json-render-diagnostics |
        grep -oP '"executable":"\K[^"]*/(kinless|e2e-\w+)(?=")' |
        while read -r program; do strip -o "$kit/$(basename "$program" | cut -d- -f1)" "$program"; done
    # Their names, since a test program cannot select by the reason for ignoring.
    grep -rhA1 '#\[ignore = "needs CUDA' tests | grep -oP 'fn \K\w+' >"$kit/tests.txt"
    du -h "$kit"/*
    exit
fi

libraries=$("$python" -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')/lib
export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} KINLESS_TEST_BINARY=$kit/kinless
mapfile -t tests <"$kit/tests.txt"
status=0
"$kit/e2e" --show-output --ignored "${tests[@]}" || status=1
"$python" benchmarks/training.py --kinless "$kit/kinless" --device cuda "$@" || status=1
exit $status
