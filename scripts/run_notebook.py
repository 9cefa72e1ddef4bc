"""Runs a notebook with this Python in an empty folder, and prints its text output. Any exception fails it."""

import sys
import tempfile

import nbformat
from nbclient import NotebookClient


def main() -> None:
    notebook = nbformat.read(sys.argv[1], as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    print("".join(output.text for output in outputs if output.get("name") == "stdout"))


if __name__ == "__main__":
    main()
