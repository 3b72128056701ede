#!/usr/bin/env python3
"""Run tunerd's checks and benchmarks on a real GPU, and write one results file.

It runs from an unpacked bundle (make gpu-bundle), and exits 1 if a check fails.
"""

import argparse
import importlib.util
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TUNERD = HERE / "tunerd"
Figures = dict[str, Any]


def call(*command: str | Path, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)


def tune(pipeline: Path, *flags: str) -> Figures:
    """Return a pipeline's one job, with the wall time of the whole process added."""
    start = time.monotonic()
    done = call(TUNERD, "run", pipeline, "--json", "--no-cache", *flags)
    if done.returncode != 0:
        raise RuntimeError(f"{pipeline}: exit status {done.returncode}: {done.stderr[-2000:]}")
    job: Figures = json.loads(done.stdout)["jobs"][0]
    return job | {"wall_s": time.monotonic() - start}


def tune_kernel(name: str, elements: int, blocks: str = "[256]", settings: str = "") -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder, "tune.toml")
        pipeline.write_text(f"""
            space.params.block_size_x = "{blocks}"
            search.strategy = "grid"
            {settings}
            [kernel]
            source = {json.dumps(str(HERE / "kernels.cu"), ensure_ascii=False)}
            name = "{name}"
            problem_size = {elements}
            args = [
              {{ name = "out", type = "float32", size = {elements}, access = "write" }},
              {{ name = "in", type = "float32", size = {elements}, access = "read" }},
              {{ name = "n", type = "int64", value = {elements} }},
            ]""")
        return tune(pipeline)


def suite() -> Figures:
    """The tests that otherwise run on the driver's test double, faults included, on both bindings."""
    done = call(
        HERE / "cuda-suite.test",
        "-test.v",
        "-test.timeout=4m",
        TUNERD_TEST_GPU="1",
        TUNERD_TEST_BINARY=str(TUNERD),
        TUNERD_TEST_CU_PLUGIN=str(HERE / "tunerd-cuda-cu"),
    )
    counts = {word.lower(): len(re.findall(f"--- {word}", done.stdout)) for word in ("PASS", "FAIL", "SKIP")}
    return {"ok": done.returncode == 0, **counts, "log": done.stdout + done.stderr}


def examples() -> Figures:
    """Every CUDA example must end with a verified winner and no wrong or crashed trial."""
    rows = {}
    for pipeline in sorted(HERE.glob("examples/*-cuda/tune.toml")):
        job = tune(pipeline)
        rows[pipeline.parent.name] = {
            "ok": job["best"]["verified"] and all(t["status"] in ("ok", "over_limit") for t in job["trials"]),
            "trials": len(job["trials"]),
            "default_ms": job["default"]["metrics"].get("time", job["default"]["value"]),
            "winner_ms": job["best"]["metrics"].get("time", job["best"]["value"]),
            "speedup": job["best"]["speedup"],
            "contended": job.get("contended", False),
            "wall_s": job["wall_s"],
            "spent": job["spent"],
        }
    return {"ok": bool(rows) and all(row["ok"] for row in rows.values()), "rows": rows}


def accuracy() -> Figures:
    """Medians must be within 3% of triton.testing.do_bench."""
    cases = [("stream", 26), ("stream", 28), ("polynomial", 22), ("polynomial", 25), ("gather", 22), ("gather", 24)]
    peer = call(sys.executable, HERE / "peer.py", *(word for name, bits in cases for word in (name, str(2**bits))))
    if "ModuleNotFoundError" in peer.stderr:
        return {"skipped": "it needs the Python packages triton, torch and cupy"}
    if peer.returncode != 0:
        raise RuntimeError(peer.stderr[-2000:])
    rows = {}
    for (name, bits), theirs in zip(cases, map(float, peer.stdout.split()), strict=True):
        ours = tune_kernel(name, 2**bits)["best"]["value"]
        rows[f"{name} 2^{bits}"] = {"tunerd_ms": ours, "do_bench_ms": theirs, "difference": ours / theirs - 1}
    return {"ok": all(abs(row["difference"]) <= 0.03 for row in rows.values()), "rows": rows}


def large_outputs() -> Figures:
    """With 2 GiB in and 2 GiB out, comparing outputs must take under half of a trial."""
    checked, unchecked = (
        tune_kernel("rounded", 2**29, "list(range(128, 1025, 32))", f"measure.samples = 3\nverify.enabled = {enabled}")
        for enabled in ("true", "false")
    )
    checked_ms, unchecked_ms = (
        statistics.median(t["measure_ms"] for t in job["trials"]) for job in (checked, unchecked)
    )
    return {
        "ok": checked_ms < 2 * unchecked_ms,
        "trial_ms": checked_ms,
        "unverified_trial_ms": unchecked_ms,
        "first_trial_ms": checked["trials"][0]["measure_ms"],
        "kernel_ms": checked["best"]["value"],
    }


def contention() -> Figures:
    """Another process on the GPU must mark the result, and only then."""
    hold = """import ctypes, sys
cuda = ctypes.CDLL("libcuda.so.1")
print(cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0), flush=True)
sys.stdin.read()"""
    alone = tune_kernel("stream", 2**20).get("contended", False)
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout
        other.stdout.readline()
        shared = tune_kernel("stream", 2**20).get("contended", False)
    return {"ok": shared and not alone, "alone": alone, "shared": shared}


def sweep() -> Figures:
    """On 16 cores, sweeping the convolution must be 8 times as fast as with one build at a time."""
    pipeline, flags = HERE / "examples/convolution-cuda/tune.toml", ("--strategy", "grid", "--max-trials", "1000")
    parallel, serial = tune(pipeline, *flags), tune(pipeline, *flags, "--jobs", "1")
    gain, cores = serial["wall_s"] / parallel["wall_s"], len(os.sched_getaffinity(0))
    return {
        "ok": gain >= min(cores, 16) / 2,
        "configurations": len(parallel["trials"]),
        "cores": cores,
        "gain": gain,
        "parallel": {key: parallel[key] for key in ("wall_s", "spent", "best")},
        "serial": {key: serial[key] for key in ("wall_s", "spent", "best")},
    }


def tune_graph(name: str, kind: str = "float32") -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder, "tune.toml")
        pipeline.write_text((HERE / f"graph-{name}.toml").read_text().replace("float32", kind))
        job = tune(pipeline)
        peer = call(sys.executable, HERE / "graph_peer.py", "torch", pipeline)
    fusion = job["details"]["fusion"]
    return {key: fusion[key] for key in ("kernels", "time", "unfused_time", "speedup", "verified")} | {
        "device": job["device"],
        "bandwidth": fusion["bytes"] / fusion["time"] / 1e6,
        "torch": json.loads(peer.stdout) if peer.returncode == 0 else {"error": peer.stderr[-500:]},
        "notes": job.get("notes", []),
        "wall_s": job["wall_s"],
    }


def graphs() -> Figures:
    """Memory-bound graphs must be verified, and reach 80% of a copy's bandwidth. PyTorch is timed beside them."""
    copy = tune_graph("copy")
    fastest = copy["bandwidth"] * max(1, copy["time"] / copy["torch"].get("eager", copy["time"]))
    rows = {name: tune_graph(name) for name in ("bias_gelu", "residual_rmsnorm", "layernorm", "softmax")}
    for row in rows.values():
        row["share_of_copy"] = row["bandwidth"] / fastest
    return {
        "ok": all(row["verified"] and row["share_of_copy"] >= 0.8 for row in rows.values()),
        "copy": copy,
        "rows": rows,
    }


def products() -> Figures:
    """Products must be verified. Their times stand beside the vendor's library's, with no target."""
    names = ("matmul", "conv2d", "attention")
    rows = {f"{name} {kind}": tune_graph(name, kind) for name in names for kind in ("float32", "float16")}
    return {"ok": all(row["verified"] for row in rows.values()), "rows": rows}


def peers() -> Figures:
    """Live beside Kernel Tuner, OpenTuner and Optuna, tunerd must come within 5% ten times sooner."""
    needed = ("kernel_tuner", "opentuner", "optuna", "psutil", "cupy")
    if missing := [name for name in needed if not importlib.util.find_spec(name)]:
        return {"skipped": f"no {', '.join(missing)}: install bench/peers/requirements.txt and CuPy"}
    pipelines = [HERE / "examples" / name / "tune.toml" for name in ("matmul-cuda", "convolution-cuda")]
    with tempfile.NamedTemporaryFile() as output:
        flags = (f"--tunerd={TUNERD}", f"--output={output.name}", "--seeds=3", "--parts", "sweep", "search")
        done = call(sys.executable, HERE / "bench/peers/compare.py", *pipelines, *flags)
        if done.returncode != 0:
            raise RuntimeError(done.stderr[-2000:])
        figures: Figures = json.load(output)
    return figures | {"ok": all(row["ratio"] >= 10 for row in figures["search"].values())}


CHECKS: dict[str, Callable[[], Figures]] = {
    check.__name__: check
    for check in (suite, examples, accuracy, large_outputs, contention, sweep, graphs, products, peers)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-results.json"))
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=list(CHECKS))
    options = parser.parse_args()
    results: Figures = {"date": time.strftime("%F"), "devices": json.loads(call(TUNERD, "devices", "--json").stdout)}
    failed = False
    for name in options.only:
        start = time.monotonic()
        try:
            figures = CHECKS[name]()
        except RuntimeError as error:
            figures = {"ok": False, "error": str(error)}
        results[name] = figures | {"seconds": time.monotonic() - start}
        options.output.write_text(json.dumps(results, indent=1))
        failed |= not figures.get("ok", True)
        verdict = "skipped" if "skipped" in figures else "ok" if figures["ok"] else "FAILED"
        print(f"{name}: {verdict} in {results[name]['seconds']:.0f} s", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
