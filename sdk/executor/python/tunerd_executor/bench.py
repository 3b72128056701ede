"""Runs, verifies and times one target's function."""

import copy
import functools
import gc
import inspect
import math
import os
import sys
import time
import traceback
from collections.abc import Callable
from importlib import machinery, util
from pathlib import Path
from types import ModuleType
from typing import Any

from .outputs import Difference, Outputs, differ, has_nan, is_zero, leaves, poison
from .plugin import deadline
from .protocol import InputError, JobError, text
from .target import Target

Config = dict[str, Any]

# A reference function is written to be plain, not fast. So is one that makes arguments.
_PATIENCE_S = 600


class UnfitError(JobError):
    """The reference could not tell a right result from a wrong one."""


def explain(error: BaseException) -> tuple[str, str]:
    """Returns an exception as one line, and as a traceback that starts in the user's code."""
    frames = error.__traceback__
    while frames and Path(frames.tb_frame.f_code.co_filename).parent == Path(__file__).parent:
        frames = frames.tb_next
    line = " ".join(f"{type(error).__name__}: {error}".split())
    return text(line[:300]), text("".join(traceback.format_exception(type(error), error, frames))[-4000:])


@functools.cache
def _load(source: Path) -> ModuleType:
    sys.path.insert(0, str(source.parent))
    name = source.stem if source.stem not in sys.modules else f"tuned_{source.stem}"
    loader = machinery.SourceFileLoader(name, str(source))
    module = sys.modules[name] = util.module_from_spec(machinery.ModuleSpec(name, loader, origin=str(source)))
    module.__file__ = str(source)
    loader.exec_module(module)
    return module


class Bench:
    """A target's arguments and right outputs, under one data seed."""

    def __init__(self, target: Target, folder: str, seed: int, synchronize: Callable[[], None]) -> None:
        self._target, self._synchronize = target, synchronize
        self._truths: dict[str, Outputs] = {}
        self._tried: set[str] = set()
        os.chdir(folder)
        key = "source"
        try:
            with deadline(_PATIENCE_S):
                self._module = _load(target.source)
                key = "arguments"
                self._arguments = self._make_arguments(seed)
        except (Exception, SystemExit) as error:  # noqa: BLE001
            raise InputError(explain(error)[1].strip(), key=f"target.{key}") from None

    def _make_arguments(self, seed: int) -> tuple[Any, ...]:
        if not self._target.arguments:
            return ()
        make = getattr(self._module, self._target.arguments)
        named = inspect.signature(make).parameters
        offered = {**self._target.constants, "seed": seed}
        made = make(**{name: value for name, value in offered.items() if name in named})
        return made if isinstance(made, tuple) else (made,)

    def _prepare(self, name: str, config: Config) -> Callable[[], Any]:
        """Returns a call on fresh copies of the arguments, so that no run sees what another wrote."""
        self._tried.add(repr(config))
        call = functools.partial(getattr(self._module, name), *copy.deepcopy(self._arguments), **config)
        self._synchronize()
        return call

    def _outputs(self, name: str, config: Config, timeout: float) -> Outputs:
        call: Any = self._prepare(name, config)
        with deadline(timeout):
            result = call()
            self._synchronize()
        outputs = copy.deepcopy({**dict(leaves("result", result)), **dict(leaves("arguments", call.args))})
        poison(result)
        return outputs

    def _differ(self, got: Outputs, want: Outputs) -> Difference | None:
        return differ(got, want, self._target.atol, self._target.rtol)

    def truth(self, config: Config, timeout: float) -> Outputs:
        """Returns the outputs of the reference function or, if there is none, of that configuration."""
        key = self._target.reference or repr(config)
        if key not in self._truths:
            self._truths[key] = self._find_truth(config, timeout)
        return self._truths[key]

    def _find_truth(self, config: Config, timeout: float) -> Outputs:
        target = self._target
        if target.reference:
            who, truth = target.reference, self._outputs(target.reference, {}, max(timeout, _PATIENCE_S))
        else:
            who, truth = f"the default configuration {config}", self._outputs(target.function, config, timeout)

        def unfit(why: str) -> UnfitError:
            remedy = "" if target.reference else '. Mend it, or give [target] a "reference"'
            return UnfitError(f"{who} cannot serve as the reference: {why}{remedy}")

        before = dict(leaves("arguments", self._arguments))
        changed = {n: v for n, v in truth.items() if n not in before or self._differ({n: before[n]}, {n: v})}
        if not changed:
            raise unfit("it returns no array or number, and changes none of its arguments")
        if target.reference:
            return truth
        for name, value in changed.items():
            if has_nan(value):
                raise unfit(f"{name} holds NaN")
        if all(map(is_zero, changed.values())):
            raise unfit("its outputs are all zero")
        if difference := self.check(config, truth, timeout):
            raise unfit(f"a second run on the same input disagrees with the first ({difference.message})")
        return truth

    def is_new(self, config: Config) -> bool:
        """Reports whether a configuration has yet to run here, and so may have yet to be compiled."""
        return repr(config) not in self._tried

    def check(self, config: Config, truth: Outputs, timeout: float) -> Difference | None:
        return self._differ(self._outputs(self._target.function, config, timeout), truth)

    def time(self, config: Config, timeout: float) -> float:
        """Returns the milliseconds of one run."""
        call, results = self._prepare(self._target.function, config), []
        timer = getattr(self._module, self._target.timer) if self._target.timer else self._wall_clock
        gc.disable()
        try:
            with deadline(timeout):
                milliseconds = float(timer(lambda: results.append(call())))
                self._synchronize()
        finally:
            gc.enable()
        poison(results)
        if not results or not 0 <= milliseconds < math.inf:
            raise ValueError(f"the timer gave {milliseconds} ms after {len(results)} runs")
        return milliseconds

    def _wall_clock(self, run: Callable[[], None]) -> float:
        start = time.perf_counter()
        run()
        self._synchronize()
        return (time.perf_counter() - start) * 1000
