"""Compares our raw records with what pefile reads from the same PE files, field by field.

Needs the pefile package. Prints each difference, and exits with 1 if there is any.
"""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pefile
from cargo_examples import build_example
from features import pe_files

# By default pefile stops at 8,192 imports and cuts names at 512 bytes, which large C++ libraries exceed.
pefile.MAX_IMPORT_SYMBOLS = 1 << 16
pefile.MAX_IMPORT_NAME_LENGTH = pefile.MAX_SYMBOL_NAME_LENGTH = 4096

OPTIONAL_NUMBERS = {
    "major_image_version": "MajorImageVersion",
    "minor_image_version": "MinorImageVersion",
    "major_linker_version": "MajorLinkerVersion",
    "minor_linker_version": "MinorLinkerVersion",
    "major_operating_system_version": "MajorOperatingSystemVersion",
    "minor_operating_system_version": "MinorOperatingSystemVersion",
    "major_subsystem_version": "MajorSubsystemVersion",
    "minor_subsystem_version": "MinorSubsystemVersion",
    "sizeof_code": "SizeOfCode",
    "sizeof_headers": "SizeOfHeaders",
    "sizeof_heap_commit": "SizeOfHeapCommit",
}
# Where pefile spells a constant otherwise than LIEF, whose names EMBER hashes.
LIEF_NAMES = {"32BIT_MACHINE": "CHARA_32BIT_MACHINE", "AGGRESIVE_WS_TRIM": "AGGRESSIVE_WS_TRIM"}


def flags(table: list[tuple[str, int]], prefix: str, value: int) -> list[str]:
    """The names of the entries that share a bit with the value, as in EMBER."""
    names = (name.removeprefix(prefix) for name, mask in table if mask & value and not name.endswith("_MASK"))
    return sorted(LIEF_NAMES.get(name, name) for name in names)


def header(pe: pefile.PE) -> dict[str, Any]:
    coff, optional = pe.FILE_HEADER, pe.OPTIONAL_HEADER
    return {
        "coff": {
            "timestamp": coff.TimeDateStamp,
            "machine": pefile.MACHINE_TYPE[coff.Machine].removeprefix("IMAGE_FILE_MACHINE_"),
            "characteristics": flags(pefile.image_characteristics, "IMAGE_FILE_", coff.Characteristics),
        },
        "optional": {
            "subsystem": pefile.SUBSYSTEM_TYPE[optional.Subsystem].removeprefix("IMAGE_SUBSYSTEM_"),
            "dll_characteristics": flags(
                pefile.dll_characteristics, "IMAGE_DLLCHARACTERISTICS_", optional.DllCharacteristics
            ),
            "magic": {0x10B: "PE32", 0x20B: "PE32_PLUS"}[optional.Magic],
        }
        | {ours: getattr(optional, theirs) for ours, theirs in OPTIONAL_NUMBERS.items()},
    }


def section(entry: pefile.SectionStructure) -> dict[str, Any]:
    stored = entry.get_data()[: entry.Misc_VirtualSize or entry.SizeOfRawData]
    return {
        "name": entry.Name.partition(b"\0")[0].decode("ascii", "backslashreplace"),
        "size": entry.SizeOfRawData,
        "vsize": entry.Misc_VirtualSize,
        "entropy": entry.entropy_H(stored),
        "props": flags(pefile.section_characteristics, "IMAGE_SCN_", entry.Characteristics),
    }


def imports(pe: pefile.PE) -> dict[str, list[str]]:
    libraries: dict[str, list[str]] = {}
    for library in getattr(pe, "DIRECTORY_ENTRY_IMPORT", []):
        names = [f"ordinal{entry.ordinal}" if entry.import_by_ordinal else entry.name.decode() for entry in library.imports]
        libraries.setdefault(library.dll.decode(), []).extend(names)
    return libraries


def exports(pe: pefile.PE) -> list[str]:
    """In address order, with a forwarder as its target and any other entry under its first name."""
    symbols = pe.DIRECTORY_ENTRY_EXPORT.symbols if hasattr(pe, "DIRECTORY_ENTRY_EXPORT") else []
    names = {symbol.ordinal: symbol.forwarder or symbol.name for symbol in reversed(symbols)}
    return [name.decode() for _, name in sorted(names.items()) if name]


def peer_record(path: Path) -> dict[str, Any]:
    pe = pefile.PE(data=path.read_bytes(), fast_load=True, max_symbol_exports=1 << 16)
    pe.parse_data_directories([pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{name}"] for name in ("IMPORT", "EXPORT")])
    executable = (entry for entry in pe.sections if entry.IMAGE_SCN_MEM_EXECUTE)
    entry = pe.get_section_by_rva(pe.OPTIONAL_HEADER.AddressOfEntryPoint) or next(executable, None)
    sections = [section(each) for each in pe.sections]
    directories = pe.OPTIONAL_HEADER.DATA_DIRECTORY
    return {
        "header": header(pe),
        "section": {"entry": sections[pe.sections.index(entry)]["name"] if entry else "", "sections": sections},
        "imports": imports(pe),
        "exports": exports(pe),
        "datadirectories": [{"size": each.Size, "virtual_address": each.VirtualAddress} for each in directories],
    }


def differences(ours: object, theirs: object, field: str) -> Iterator[str]:
    if isinstance(ours, list) and field.endswith(("characteristics", "props")):
        ours = sorted(ours)
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            yield from differences(ours.get(key), theirs.get(key), f"{field}.{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, (our_item, their_item) in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(our_item, their_item, f"{field}[{index}]")
    elif not (math.isclose(ours, theirs) if isinstance(ours, float) and isinstance(theirs, float) else ours == theirs):
        yield f"{field}: ours {ours!r:.200}, pefile's {theirs!r:.200}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="folders to search for PE files")
    files = pe_files(parser.parse_args().folders)
    agreeing = 0
    for path, line in zip(files, subprocess.check_output([build_example("records"), *files]).splitlines(), strict=True):
        ours = json.loads(line)
        found = [text for field, theirs in peer_record(path).items() for text in differences(ours[field], theirs, field)]
        agreeing += not found
        for text in found:
            print(f"{path}: {text}")
    print(f"{agreeing} of {len(files)} files agree with pefile {pefile.__version__}")
    sys.exit(agreeing < len(files))


if __name__ == "__main__":
    main()
