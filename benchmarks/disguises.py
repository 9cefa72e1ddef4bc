"""Copies of harmless PE files that imitate packing, or that carry another family's strings. None is ever run."""

import random
import re
import struct
from collections.abc import Callable
from pathlib import Path

import pefile

IMPORT_DIRECTORIES = (1, 11, 12, 13)

# From a file's family and content to the content of its copy.
Disguise = Callable[[str, bytes], bytes]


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


def grown(content: bytes, more: bytes) -> bytes:
    """With `more` at the end of the last section, in place of any overlay."""
    last = max(pefile.PE(data=content, fast_load=True).sections, key=lambda section: section.PointerToRawData)
    copy = bytearray(content[: last.PointerToRawData + last.SizeOfRawData] + more)
    size = len(copy) - last.PointerToRawData
    struct.pack_into("<III", copy, last.get_file_offset() + 8, size, last.VirtualAddress, size)
    return bytes(copy)


def disguises(plain: Path) -> dict[str, Disguise]:
    """By name, the ways to disguise the set in `plain`."""
    known, unseen = (sorted(family.name for family in (plain / part).iterdir()) for part in ("labelled", "unseen"))
    every_other = {*known[::2], *unseen[::2]}

    def strings_of_another(family: str, content: bytes) -> bytes:
        choice = random.Random(content)
        donor = choice.choice(sorted((plain / "labelled" / choice.choice([it for it in known if it != family])).iterdir()))
        return b"\0".join([b"", *re.findall(rb"[ -~]{5,}", donor.read_bytes())])

    return {
        "all-packed": lambda family, content: packed(content),
        "some-packed": lambda family, content: packed(content) if family in every_other else content,
        "strings-appended": lambda family, content: content + strings_of_another(family, content),
        "strings-in-a-section": lambda family, content: grown(content, strings_of_another(family, content)),
    }


def disguised(plain: Path, name: str, parts: tuple[str, ...]) -> Path:
    """A copy of some parts of the set in `plain`, beside it, unless it is there."""
    done, draft = plain.with_name(f"{plain.name}-{name}"), plain.with_name(f"{plain.name}-{name}.partial")
    if done.exists():
        return done
    disguise = disguises(plain)[name]
    for part in parts:
        for path in (plain / part).glob("*/*"):
            copy = draft / path.relative_to(plain)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(disguise(path.parent.name, path.read_bytes()))
    return draft.rename(done)
