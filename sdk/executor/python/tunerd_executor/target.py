"""Reads and checks [target], without running any of the user's code."""

import difflib
import json
import symtable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .protocol import InputError, Message

_FUNCTIONS = ("function", "arguments", "reference", "timer")
_STRING, _NUMBER = ((str,), "a string"), ((int, float), "a number that is 0 or more")
_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("source", *_FUNCTIONS, "device"), _STRING),
    "verify": ((bool,), "true or false"),
    "atol": _NUMBER,
    "rtol": _NUMBER,
}


@dataclass
class Target:
    """The keys of [target], and the job's constants."""

    source: Path
    function: str
    arguments: str = ""
    reference: str = ""
    timer: str = ""
    device: str = "cpu"
    verify: bool = True
    atol: float | None = None
    rtol: float | None = None
    constants: dict[str, Any] = field(default_factory=dict)


def read_target(message: Message) -> Target:
    if message.kind != "target":
        raise InputError("the Python executor tunes only a [target]", key=message.kind)
    for option in json.loads(message.options_json or "{}"):
        raise InputError("the Python executor takes no options", key=f"executor.options.{option}")
    table = json.loads(message.spec_json)
    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(f"unknown key; {_nearest(key, [*_KEYS, 'name', 'inputs'])}", key=f"target.{key}")
        types, wanted = _KEYS[key]
        if type(value) not in types or value == "" or (type(value) is not str and value < 0):
            raise InputError(f"expected {wanted}, found {json.dumps(value):.60}", key=f"target.{key}")
    for key in ("source", "function"):
        if key not in table:
            raise InputError(f'"{key}" is missing', key="target")
    table["source"] = Path(message.dir, table["source"])
    target = Target(**table, constants=json.loads(message.constants_json) or {})
    if target.device not in ("cpu", "cuda"):
        raise InputError('expected "cpu" or "cuda"', key="target.device")
    return target


def check_source(target: Target) -> None:
    """Checks that the source is Python, and has the names that the target uses."""
    try:
        code = target.source.read_bytes()
        names = list(symtable.symtable(code, str(target.source), "exec").get_identifiers())  # type: ignore[arg-type, unused-ignore]
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(str(error), key="target.source") from None
    for key in _FUNCTIONS:
        name = getattr(target, key)
        if name and name not in names and b"import *" not in code:
            raise InputError(f'{target.source.name} has no "{name}"; {_nearest(name, names)}', key=f"target.{key}")


def _nearest(word: str, known: list[str]) -> str:
    near = difflib.get_close_matches(word, known, n=1)
    return f'did you mean "{near[0]}"?' if near else "the choices are " + ", ".join(known[:40])
