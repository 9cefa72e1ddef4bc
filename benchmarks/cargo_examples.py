"""The kinless side of several benchmarks is one of the project's cargo examples."""

import json
import subprocess
from pathlib import Path


def build_example(name: str) -> str:
    """Builds the example, and returns its path."""
    command = ["cargo", "build", "--release", "--message-format=json", "-q", "--workspace", "--example", name]
    messages = map(json.loads, subprocess.check_output(command, cwd=Path(__file__).parent).splitlines())
    return str([message["executable"] for message in messages if message.get("executable")][-1])
