"""Reads one of our own pipelines, so that every tuner gets the same kernel, space and arguments."""

import itertools
import math
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy

Config = dict[str, int]

# Kernel Tuner takes a C function's time from the function itself.
TIMED = """
#include <time.h>
// Not extern "C": this is C.
float timed({parameters}) {{
    struct timespec began, ended;
    clock_gettime(CLOCK_MONOTONIC, &began);
    __typeof__({name}) *volatile call = {name};
    call({arguments});
    clock_gettime(CLOCK_MONOTONIC, &ended);
    return (ended.tv_sec - began.tv_sec) * 1e3 + (ended.tv_nsec - began.tv_nsec) / 1e6;
}}
"""
C_TYPES = {"float32": "float", "int32": "int"}


def spell(config: Config) -> str:
    """Writes a configuration as tunerd's progress lines do."""
    return " ".join(f"{name}={value}" for name, value in config.items())


class Problem:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        document = tomllib.loads(path.read_text())
        self.constants: dict[str, int] = document.get("constants", {})
        self.kernel: dict[str, Any] = document.get("kernel", {})
        self.command: dict[str, Any] = document.get("command", {})
        self.params: dict[str, list[int]] = {}
        self.default: Config = {}
        for name, declared in document["space"]["params"].items():
            table = declared if isinstance(declared, dict) else {"values": declared}
            self.params[name] = self.evaluate(table["values"])
            self.default[name] = table.get("default", self.params[name][0])
        self.constraints = [
            re.sub(r"\w+", lambda word: str(self.constants.get(word[0], word[0])), text)
            for text in document["space"].get("constraints", [])
        ]
        self.language = {".c": "C", ".cl": "OpenCL", ".cu": "CUDA", "": ""}[Path(self.kernel.get("source", "")).suffix]
        self.args = [a for a in self.kernel.get("args", []) if self.language != "CUDA" or "symbol" not in a]

    def evaluate(self, value: Any, config: Config | None = None) -> Any:
        return eval(value, self.constants | (config or {})) if isinstance(value, str) else value

    def render(self, text: str, config: Config | None = None) -> str:
        return re.sub(r"\$\{(.*?)\}", lambda found: str(self.evaluate(found[1], config)), text)

    def valid(self, config: Config) -> bool:
        return all(self.evaluate(text, config) for text in self.constraints)

    def configs(self) -> list[Config]:
        every = (dict(zip(self.params, values, strict=True)) for values in itertools.product(*self.params.values()))
        return list(filter(self.valid, every))

    def flags(self) -> list[str]:
        """They include those that tunerd gives C by itself."""
        return [*(["-O3"] if self.language == "C" else []), *self.kernel.get("flags", [])]

    def entry(self) -> str:
        return "timed" if self.language == "C" else str(self.kernel["name"])

    def source(self) -> str:
        defines = self.kernel.get("defines", {})
        text = "".join(f"#define {name} {self.render(value)}\n" for name, value in defines.items())
        text += (self.path.parent / str(self.kernel["source"])).read_text()
        if self.language != "C":
            return text
        args = self.args
        parameters = ", ".join(f"{C_TYPES[a['type']]} {'*' * ('size' in a)}arg{i}" for i, a in enumerate(args))
        arguments = ", ".join(f"arg{i}" for i in range(len(args)))
        return text + TIMED.format(name=self.kernel["name"], parameters=parameters, arguments=arguments)

    def arguments(self) -> list[Any]:
        random = numpy.random.default_rng(0)
        return [
            random.random(self.evaluate(a["size"]), a["type"])
            if "size" in a
            else numpy.dtype(a["type"]).type(self.evaluate(a["value"]))
            for a in self.args
        ]

    def symbols(self) -> dict[str, Any]:
        """Returns CUDA's __constant__ arrays, which are not among the arguments."""
        random, apart = numpy.random.default_rng(1), [a for a in self.kernel["args"] if a not in self.args]
        return {a["symbol"]: random.random(self.evaluate(a["size"]), a["type"]) for a in apart}

    def outputs(self) -> list[int]:
        return [i for i, a in enumerate(self.args) if a.get("access") == "write"]

    def size(self) -> list[int]:
        return [self.evaluate(size) for size in self.kernel.get("problem_size", [1])]

    def launch(self, config: Config) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Returns the grid, in blocks, and the block."""
        axes = "xyz"[: len(self.size())]
        divisors = [math.prod(config[name] for name in self.kernel[f"grid_div_{axis}"]) for axis in axes]
        grid = tuple(-(-size // divisor) for size, divisor in zip(self.size(), divisors, strict=True))
        return grid, tuple(config[f"block_size_{axis}"] for axis in axes)


def agree(expected: Any, found: Any) -> bool:
    return bool(numpy.allclose(expected, found, rtol=1e-3))
