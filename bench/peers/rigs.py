"""Builds and runs a configuration with no tuner's code, for the referee and for peers that have no kernel runner."""

import ctypes
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from problem import Config, Problem

# A Run runs a built configuration once, and returns milliseconds.
Run = Callable[[], float]


class Rig(Protocol):
    def build(self, config: Config) -> Run: ...

    def outputs(self) -> list[Any]:
        """Returns copies of what the last run wrote."""


def with_macros(problem: Problem, config: Config) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in config.items()) + problem.source()


class HostRig:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.arguments = problem, problem.arguments()

    def build(self, config: Config) -> Run:
        library = str(Path(tempfile.mkdtemp(), "kernel.so"))
        command = ["cc", *self.problem.flags(), "-pipe", "-shared", "-fPIC", "-x", "c", "-", "-o", library, "-lm"]
        subprocess.run(command, input=with_macros(self.problem, config), text=True, check=True)
        function = ctypes.CDLL(library).timed
        function.restype = ctypes.c_float
        values = [ctypes.c_void_p(a.ctypes.data) if a.ndim else int(a) for a in self.arguments]
        return lambda: float(function(*values))

    def outputs(self) -> list[Any]:
        return [self.arguments[i].copy() for i in self.problem.outputs()]


class OpenCLRig:
    def __init__(self, problem: Problem) -> None:
        import pyopencl.array

        self.cl, self.problem = pyopencl, problem
        self.context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
        self.queue = pyopencl.CommandQueue(self.context, properties=pyopencl.command_queue_properties.PROFILING_ENABLE)
        self.arguments = [pyopencl.array.to_device(self.queue, a) if a.ndim else a for a in problem.arguments()]

    def build(self, config: Config) -> Run:
        program = self.cl.Program(self.context, with_macros(self.problem, config)).build(self.problem.flags())
        kernel, (grid, block) = self.cl.Kernel(program, self.problem.entry()), self.problem.launch(config)
        threads = tuple(g * b for g, b in zip(grid, block, strict=True))

        def run() -> float:
            event = kernel(self.queue, threads, block, *(a.data if a.ndim else a for a in self.arguments))
            event.wait()
            return float(event.profile.end - event.profile.start) / 1e6

        return run

    def outputs(self) -> list[Any]:
        return [self.arguments[i].get() for i in self.problem.outputs()]


class CudaRig:
    def __init__(self, problem: Problem) -> None:
        import cupy

        self.cupy, self.problem = cupy, problem
        self.arguments = [cupy.asarray(a) if a.ndim else a for a in problem.arguments()]

    def build(self, config: Config) -> Run:
        name, cuda = self.problem.entry(), self.cupy.cuda
        source, flags = with_macros(self.problem, config), tuple(self.problem.flags())
        module = self.cupy.RawModule(code=source, options=flags, name_expressions=[name])
        kernel = module.get_function(name)
        for symbol, values in self.problem.symbols().items():
            self.cupy.ndarray(values.shape, values.dtype, module.get_global(symbol)).set(values)
        (grid, block), start, stop = self.problem.launch(config), cuda.Event(), cuda.Event()

        def run() -> float:
            start.record()
            kernel(grid, block, tuple(self.arguments))
            stop.record()
            stop.synchronize()
            return float(cuda.get_elapsed_time(start, stop))

        return run

    def outputs(self) -> list[Any]:
        return [self.arguments[i].get() for i in self.problem.outputs()]


class ProgramRig:
    """The program checks its own result. Configurations with one build command share its binary."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.built: dict[tuple[str, ...], str] = {}

    def build(self, config: Config) -> Run:
        build, command = (
            tuple(self.problem.render(w, config) for w in self.problem.command[k]) for k in ("build", "run")
        )
        if build not in self.built:
            self.built[build] = tempfile.mkdtemp()
            shutil.copytree(self.problem.path.parent, self.built[build], dirs_exist_ok=True)
            subprocess.run(build, cwd=self.built[build], check=True)

        def run() -> float:
            start = time.perf_counter()
            subprocess.run(command, cwd=self.built[build], check=True)
            return (time.perf_counter() - start) * 1e3

        return run

    def outputs(self) -> list[Any]:
        return []


def rig_for(problem: Problem) -> Rig:
    rigs: dict[str, Callable[[Problem], Rig]] = {"C": HostRig, "OpenCL": OpenCLRig, "CUDA": CudaRig, "": ProgramRig}
    return rigs[problem.language](problem)
