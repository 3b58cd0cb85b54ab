"""The schema that holds some dicts. Each value is checked again as it is written under it."""

import datetime as dt
import json
import uuid
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ._native import MAX_DEPTH, MAX_FIELDS

_PLAIN = {bool: "bool", float: "f64", str: "text", bytes: "binary", bytearray: "binary"}
_PLAIN |= {dt.date: "date", uuid.UUID: "uuid"}
_INTEGERS = {
    "i64": (-(2**63), 2**63),
    "u64": (0, 2**64),
    "i128": (-(2**127), 2**127),
    "u128": (0, 2**128),
}


class Inference:
    def __init__(self) -> None:
        self.rows = 0
        self._row = Place("")

    def add(self, row: object) -> None:
        if not isinstance(row, Mapping) or not all(isinstance(name, str) for name in row):
            what = type(row).__name__
            raise TypeError(f"row {self.rows} is no dict from names to values ({what})")
        try:
            self._row.add(row)
        except TypeError as error:
            raise TypeError(f"row {self.rows}: {error}") from None
        self.rows += 1

    def schema(self) -> str:
        return self._row.fields_text()


class Place:
    """What has been seen in one column, or in one place inside it."""

    def __init__(self, path: str, outer: "Place | None" = None) -> None:
        self.path = path
        self.level: int = outer.level + 1 if outer else 0
        # The places of one schema share this list.
        self.all: list[Place] = outer.all if outer else []
        self.all.append(self)
        if self.level > MAX_DEPTH + 1:
            raise TypeError(f"column {path[:40]!r} is nested more than {MAX_DEPTH} levels deep")
        if len(self.all) > MAX_FIELDS + 1:
            raise TypeError(
                f"{path!r} is one field too many; give schema=, with a map for such keys"
            )
        # Python's own integers are "int", as their values decide their type.
        self.kinds: set[str] = set()
        self.low = self.high = self.scale = self.digits = 0
        self.fields: dict[str, Place] = {}
        self.inner: dict[str, Place] = {}

    def add(self, value: Any) -> None:
        kind = _PLAIN.get(type(value)) or self._note(value)
        if kind is not None and kind not in self.kinds:
            self.kinds.add(kind)
            self._kind()

    def has_nanoseconds(self) -> bool:
        return any("_ns" in kind for place in self.all for kind in place.kinds)

    def _note(self, value: Any) -> str | None:
        if value is None:
            return None
        if isinstance(value, int):
            self.low, self.high = min(self.low, value), max(self.high, value)
            return "int"
        if isinstance(value, list | tuple):
            items = self._inside("[]")
            for item in value[:1] if set(map(type, value)) == {float} else value:
                items.add(item)
            return "list"
        if isinstance(value, Mapping):
            return self._note_mapping(value)
        if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
            return None
        if hasattr(getattr(value, "dtype", None), "kind"):
            return self._note_numpy(value)
        if isinstance(value, dt.datetime):
            kind = "timestamp" if value.utcoffset() is None else "timestamptz"
            return kind + "_ns" * bool(getattr(value, "nanosecond", 0))
        if isinstance(value, dt.timedelta):
            return "duration" + "_ns" * bool(getattr(value, "nanoseconds", 0))
        if isinstance(value, dt.time):
            if value.tzinfo is not None:
                raise self._unknown("time of day with a zone")
            return "time"
        if isinstance(value, Decimal):
            if not value.is_finite():
                raise self._unknown(f"Decimal {value}")
            self.scale = max(self.scale, -int(value.as_tuple().exponent))
            self.digits = max(self.digits, value.adjusted() + 1)
            return "decimal"
        for plain, kind in _PLAIN.items():
            if isinstance(value, plain):
                return kind
        raise self._unknown(type(value).__name__)

    def _note_mapping(self, value: Mapping[Any, Any]) -> str | None:
        if not all(isinstance(name, str) for name in value):
            for key, item in value.items():
                self._inside("[].key").add(key)
                self._inside("[].value").add(item)
            return "map"
        for name, item in value.items():
            if name not in self.fields:
                self.fields[name] = Place(f"{self.path}.{name}".removeprefix("."), self)
            self.fields[name].add(item)
        return "struct" if value else "empty dict"

    def _note_numpy(self, value: Any) -> str | None:
        letter = value.dtype.kind
        if getattr(value, "ndim", 0) > 0:
            # The type of an array's numbers is that of its first.
            for item in value[:1] if letter in "biuf" and not hasattr(value, "mask") else value:
                self._inside("[]").add(item)
            return "list"
        if letter in "iuf" and value.dtype.itemsize <= 8:
            return f"{letter}{max(value.dtype.itemsize * 8, 32 if letter == 'f' else 8)}"
        if letter in "Mm":
            unit = value.dtype.str.partition("[")[2].strip("0123456789]")
            kind = "duration" if letter == "m" else "date" if unit in "YMWD" else "timestamp"
            return None if str(value) == "NaT" else kind + "_ns" * (unit == "ns")
        if letter in "bUS":
            return {"b": "bool", "U": "text", "S": "binary"}[letter]
        raise self._unknown(str(value.dtype))

    def _unknown(self, name: str) -> TypeError:
        return TypeError(f"column {self.path!r} holds a {name}, which has no type here; convert it")

    def _inside(self, step: str) -> "Place":
        if step not in self.inner:
            self.inner[step] = Place(self.path + step, self)
        return self.inner[step]

    def _kind(self) -> str:
        """The one kind that holds all that have been seen. Where there was only None, it is text."""
        kinds = self.kinds - {kind.removesuffix("_ns") for kind in self.kinds if "_ns" in kind}
        if kinds & {"map", "struct"}:
            kinds.discard("empty dict")
        if len(kinds) < 2:
            return next(iter(kinds), "text")
        others = {kind for kind in kinds if kind != "int" and not _is_sized(kind, "iu")}
        if not others:
            return "int"
        if others == {"decimal"}:
            return "decimal"
        if all(_is_sized(kind, "f") for kind in others):
            return "f64"
        mixed = " and ".join(sorted(self.kinds))
        raise TypeError(f"column {self.path!r} mixes {mixed}; convert its values, or give schema=")

    def _text(self) -> str:
        match self._kind():
            case "int":
                low, high = self.low, max(self.high, 2**63 * ("u64" in self.kinds))
                low -= any(_is_sized(kind, "i") for kind in self.kinds)
                fits = (name for name, (a, b) in _INTEGERS.items() if a <= low and high < b)
                return next(fits, "i128")
            case "decimal":
                # It leaves room for later rows to bring larger numbers, or more places.
                whole = max(20, self.digits, len(str(min(max(-self.low, self.high), 10**38))))
                return f"decimal({min(whole + self.scale, 38)},{min(self.scale, 38)})"
            case "list":
                return f"list<{self._inside('[]')._text()}?>"
            case "map" | "empty dict":
                return f"map<{self._inside('[].key')._text()},{self._inside('[].value')._text()}?>"
            case "struct":
                return f"struct<{self.fields_text()}>"
            case kind:
                return kind

    def fields_text(self) -> str:
        return ",".join(
            f"{json.dumps(name, ensure_ascii=False)}:{it._text()}?"
            for name, it in self.fields.items()
        )


def _is_sized(kind: str, letters: str) -> bool:
    return kind[0] in letters and kind[1:].isdigit()
