"""Settings as Python writes them, turned into what an experiment file could hold."""

import datetime
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

# The keys under which a component may stand.
COMPONENTS = {"method", "members", "detectors", "detector"}


class Settings:
    """Converts settings, and keeps the live objects among them under names such as `<MyNetwork>`."""

    def __init__(self) -> None:
        self.objects: dict[str, object] = {}

    def table(self, given: Mapping[str, Any], place: tuple[str, ...] = ()) -> dict[str, Any]:
        """`None` leaves a setting at its default."""
        is_own = "options" not in place
        if is_own and "object" in given and "sweep" not in place:
            name = given["object"].rpartition(":")[2] if isinstance(given["object"], str) else _name(given["object"])
            is_named = place[-1:] in [("method",), ("detectors",)]
            given = {"kind": "python", **({"name": name} if is_named else {}), **given}
        kept = {str(key): value for key, value in given.items() if value is not None or not is_own}
        return {key: self._value(value, (*place, *key.split("."))) for key, value in kept.items()}

    def _value(self, given: object, place: tuple[str, ...]) -> object:
        if isinstance(given, np.generic | np.ndarray):
            given = given.tolist()
        if isinstance(given, str) and place == ("method",):
            return {"preset": given}
        if isinstance(given, str | bool | int | float):
            return given
        if isinstance(given, os.PathLike):
            return os.fsdecode(given)
        if isinstance(given, datetime.date):
            return given.strftime("%Y-%m-%d")
        if isinstance(given, Mapping):
            return self.table(given, place)
        if isinstance(given, list | tuple | range):
            return [self._value(item, place) for item in given]
        if "options" not in place and place[-1] == "object":
            return self._keep(given)
        if "options" not in place and place[-1] in COMPONENTS:
            return self.table({"object": given}, place)
        advice = "; make the object with it, and pass that" if "options" in place else ""
        raise TypeError(f"{'.'.join(place)}: a setting is text, a number, a list or a dict, not {given!r}{advice}")

    def _keep(self, given: object) -> str:
        name, number = f"<{_name(given)}>", 1
        while self.objects.setdefault(name, given) is not given:
            number += 1
            name = f"<{_name(given)} {number}>"
        return name


def _name(given: object) -> str:
    return str(getattr(given, "__name__", type(given).__name__)).strip("<>")
