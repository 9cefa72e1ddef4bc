"""Copies of harmless PE files that imitate packing, or that carry another family's strings. None is ever run."""

import random
import re
from collections.abc import Callable
from pathlib import Path

import pefile
from packages import PARTS

IMPORT_DIRECTORIES = (1, 11, 12, 13)

# From a file's part, family and content to the content of its copy.
Disguise = Callable[[str, str, bytes], bytes]


def packed(content: bytes) -> bytes:
    """Random bytes in place of every section's body, and no imports. The headers and any overlay stay."""
    pe, copy, noise = pefile.PE(data=content, fast_load=True), bytearray(content), random.Random(content)
    for section in pe.sections:
        body = slice(section.PointerToRawData, section.PointerToRawData + section.SizeOfRawData)
        copy[body] = noise.randbytes(len(copy[body]))
    for index, directory in enumerate(pe.OPTIONAL_HEADER.DATA_DIRECTORY):
        if index in IMPORT_DIRECTORIES:
            copy[directory.get_file_offset() : directory.get_file_offset() + 8] = bytes(8)
    return bytes(copy)


def disguises(plain: Path) -> dict[str, Disguise]:
    """By name, the ways to disguise the set in `plain`."""
    known, unseen = (sorted(family.name for family in (plain / part).iterdir()) for part in ("labelled", "unseen"))
    every_other = {*known[::2], *unseen[::2]}

    def with_strings(part: str, family: str, content: bytes) -> bytes:
        if part == "labelled":
            return content
        choice = random.Random(content)
        donor = choice.choice([other for other in known if other != family])
        strings = re.findall(rb"[ -~]{5,}", choice.choice(sorted((plain / "labelled" / donor).iterdir())).read_bytes())
        return content + b"\0" + b"\0".join(strings)

    return {
        "all-packed": lambda part, family, content: packed(content),
        "some-packed": lambda part, family, content: packed(content) if family in every_other else content,
        "appended": with_strings,
    }


def disguised(plain: Path, name: str) -> Path:
    """A copy of the set in `plain`, beside it, unless it is there."""
    done, draft = plain.with_name(f"{plain.name}-{name}"), plain.with_name(f"{plain.name}-{name}.partial")
    if done.exists():
        return done
    disguise = disguises(plain)[name]
    for part in PARTS:
        for path in (plain / part).glob("*/*"):
            copy = draft / path.relative_to(plain)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(disguise(part, path.parent.name, path.read_bytes()))
    return draft.rename(done)
