"""Runs tunerd, Kernel Tuner, OpenTuner and Optuna in turn on the same problems, and compares them."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from launch import Command, contestant, peak_megabytes, seconds_until, timed
from problem import Problem, spell

HERE = Path(__file__).resolve().parent
TINY = HERE / "problems/tiny-c"
PROBLEMS = [
    HERE / "../../examples/matmul-c/tune.toml",
    *(
        HERE / "problems" / name / "tune.toml"
        for name in ["heat-c", "nbody-c", "nearest-opencl", "blur-opencl", "sort-program"]
    ),
]
# Kernel Tuner's best two on recorded GPU spaces. Each problem counts the better.
STRATEGIES = ("dual_annealing", "genetic_algorithm")
GOOD = 1.05

Figures = dict[str, Any]


class Contest:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.tunerd = options, options.tunerd.resolve()

    def ours(self, problem: Problem, *flags: str | Path) -> Command:
        return [self.tunerd, "run", problem.path, *flags]

    def sweep(self, problem: Problem) -> Figures:
        """Every configuration is tried, and the referee times both winners."""
        if not problem.kernel:
            return {}
        ours, output = timed(self.ours(problem, "--no-cache", "--json", "--strategy=grid", "--max-trials=1000000"))
        job = json.loads(output)["jobs"][0]
        theirs, output = timed(contestant("kernel_tuner", problem.path))
        winners = [spell(job["best"]["config"]), output.splitlines()[-1].removeprefix("best ")]
        times = json.loads(timed(contestant("referee", problem.path, "--only", *winners))[1])
        return {
            "configurations": len(job["trials"]),
            "tunerd_s": ours,
            "kernel_tuner_s": theirs,
            "ratio": theirs / ours,
            "our_winner_over_theirs": times[winners[0]] / times[winners[1]],
            "tunerd_spent": job["spent"],
        }

    def search(self, problem: Problem) -> Figures:
        """The median over seeds of the wall time until a tuner's best is within 5% of the referee's."""
        times = json.loads(timed(contestant("referee", problem.path))[1])
        good = {name for name, time in times.items() if time <= GOOD * min(times.values())}
        trials = f"--trials={len(times)}"
        entrants = {
            "tunerd": self.ours(problem, "--no-cache", f"--max-trials={len(times)}"),
            "opentuner": contestant("opentuner", problem.path, trials),
            "optuna": contestant("optuna", problem.path, trials),
        }
        for strategy in STRATEGIES if problem.kernel else ():
            entrants[f"kernel_tuner {strategy}"] = contestant(
                "kernel_tuner", problem.path, trials, "--strategy", strategy
            )
        seconds: dict[str, list[float]] = {name: [] for name in entrants}
        limit = self.options.limit
        for seed in range(1, 1 + self.options.seeds):
            for name, command in entrants.items():
                seconds[name].append(round(seconds_until([*command, f"--seed={seed}"], good, limit) or limit, 2))
        medians = {name: statistics.median(each) for name, each in seconds.items()}
        peer = min(medians.keys() - {"tunerd"}, key=medians.__getitem__)
        return {
            "good": f"{len(good)} of {len(times)}",
            "seconds": seconds,
            "medians": medians,
            "best_peer": peer,
            "ratio": medians[peer] / medians["tunerd"],
        }

    def memory(self, problem: Problem) -> Figures:
        if not problem.kernel:
            return {}
        with tempfile.TemporaryDirectory() as folder:
            ours, less = peak_megabytes(self.ours(problem, "--cache", Path(folder, "trials.db"), "--max-trials=20"))
        theirs, _ = peak_megabytes(contestant("kernel_tuner", problem.path, "--strategy", STRATEGIES[0], "--trials=20"))
        # Kernel Tuner's one process holds its compiler library, so the ratio counts ours too.
        return {"tunerd_mb": ours, "less_builders_mb": less, "kernel_tuner_mb": theirs, "ratio": theirs / ours}

    def repeated(self, pipeline: Path) -> tuple[float, float]:
        """The least seconds of each for a sweep that its cache holds whole."""
        with tempfile.TemporaryDirectory() as folder:
            ours = self.ours(
                Problem(pipeline), "--strategy=grid", "--max-trials=1000", "--cache", Path(folder, "trials.db")
            )
            theirs = contestant("kernel_tuner", pipeline, "--cache", Path(folder, "trials.json"))
            rounds = [(timed(ours)[0], timed(theirs)[0]) for _ in range(1 + 15)][1:]
        return min(r[0] for r in rounds), min(r[1] for r in rounds)

    def overheads(self) -> Figures:
        one, thousand = self.repeated(TINY / "one.toml"), self.repeated(TINY / "thousand.toml")
        ours = min(timed([self.tunerd, "space", TINY / "space.toml", "--json"]) for _ in range(5))
        theirs = [json.loads(timed(contestant("kernel_tuner_space", TINY / "space.toml"))[1]) for _ in range(3)]
        if json.loads(ours[1])["valid"] != theirs[0]["valid"]:
            raise RuntimeError(f"the spaces differ: {ours[1]} and {theirs[0]}")
        pairs = {
            "start-up": one,
            "cached trial": ((thousand[0] - one[0]) / 999, (thousand[1] - one[1]) / 999),
            f"space of {theirs[0]['valid']}": (ours[0], min(t["seconds"] for t in theirs)),
        }
        return {name: {"tunerd_s": a, "kernel_tuner_s": b, "ratio": b / a} for name, (a, b) in pairs.items()}


def main() -> None:
    parts = ["sweep", "search", "memory", "overheads"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", type=Path, default=PROBLEMS)
    parser.add_argument("--tunerd", type=Path, default=HERE / "../../bin/tunerd")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--limit", type=float, default=30, help="seconds after which a search ends; it then counts as that"
    )
    parser.add_argument("--output", type=Path, help="write every figure to this JSON file")
    options = parser.parse_args()
    contest = Contest(options)
    results: dict[str, Figures] = {part: {} for part in options.parts}
    for part, rows in results.items():
        found = (
            contest.overheads().items()
            if part == "overheads"
            else ((p.resolve().parent.name, getattr(contest, part)(Problem(p))) for p in options.pipelines)
        )
        for name, figures in found:
            if figures:
                rows[name] = figures
                print(f"{part}, {name}: {figures['ratio']:.2f}  {json.dumps(figures)}", flush=True)
                if options.output:
                    options.output.write_text(json.dumps(results, indent=1))
        if rows and part != "overheads":
            print(
                f"{part}: geometric mean {statistics.geometric_mean(r['ratio'] for r in rows.values()):.2f}", flush=True
            )


if __name__ == "__main__":
    main()
