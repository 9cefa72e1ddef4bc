"""Prints, for each PE file, the tokens that pefile and py-tlsh give for its digests and traces."""

import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import pefile
import tlsh


def tokens(content: bytes) -> Iterator[str]:
    pe = pefile.PE(data=content)
    digests = {"sha256": hashlib.sha256(content).hexdigest(), "tlsh": tlsh.hash(content), "imphash": pe.get_imphash()}
    yield from (f"{name} {digest}" for name, digest in digests.items() if digest not in ("", "TNULL"))
    for tool in (pe.parse_rich_header() or {"values": []})["values"][::2]:
        yield f"rich {tool >> 16}.{tool & 0xFFFF}"
    for debug in getattr(pe, "DIRECTORY_ENTRY_DEBUG", []):
        if path := getattr(debug.entry, "PdbFileName", b"").split(b"\0")[0].decode():
            yield "pdb " + path[-len("/".join(path.replace("\\", "/").split("/")[-2:])) :]
    for kind in pe.DIRECTORY_ENTRY_RESOURCE.entries if hasattr(pe, "DIRECTORY_ENTRY_RESOURCE") else []:
        yield from (
            f"resource {kind.name or kind.id}/{str(entry.name or entry.id)[:32]}" for entry in kind.directory.entries
        )


print(json.dumps([sorted(set(tokens(Path(path).read_bytes()))) for path in sys.argv[1:]]))
