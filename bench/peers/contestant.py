"""Runs one peer on one problem, or the referee.

A peer prints "best" and a configuration each time that its best improves. The referee prints
each configuration's milliseconds as JSON: of those that are named, or of all.
"""

import argparse
import json
import math
import random
import statistics
import time
from pathlib import Path
from typing import Any

import numpy
from problem import Config, Problem, agree, spell
from rigs import rig_for

# Kernel Tuner's default. The peers with no runner of their own do as it does, but run a program once.
ITERATIONS = 7


class Scoreboard:
    def __init__(self) -> None:
        self.best = math.inf

    def note(self, config: Config, milliseconds: float) -> float:
        if milliseconds < self.best:
            self.best = milliseconds
            print("best", spell(config), flush=True)
        return milliseconds


class Objective:
    """Builds, checks and times. A repeated or invalid proposal costs nothing."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.rig, self.board = problem, rig_for(problem), Scoreboard()
        self.known: dict[str, float] = {}
        if problem.kernel:
            self.rig.build(problem.default)()
        self.answer = self.rig.outputs()

    def __call__(self, indexes: dict[str, int]) -> float:
        config = {name: values[indexes[name]] for name, values in self.problem.params.items()}
        if not self.problem.valid(config):
            return math.inf
        if spell(config) not in self.known:
            run = self.rig.build(config)
            times = [run()]
            if not all(map(agree, self.answer, self.rig.outputs())):
                raise RuntimeError(f"{spell(config)} gives a wrong result")
            if self.problem.kernel:
                times = [run() for _ in range(ITERATIONS)]
            self.known[spell(config)] = self.board.note(config, statistics.mean(times))
        return self.known[spell(config)]


def kernel_tuner(problem: Problem, options: argparse.Namespace) -> None:
    import kernel_tuner

    source = Path("kernel" + Path(problem.kernel["source"]).suffix)
    source.write_text(problem.source())
    job = (problem.entry(), str(source), problem.size(), problem.arguments())
    settings: dict[str, Any] = {
        key: problem.kernel[key] for key in ("grid_div_x", "grid_div_y") if key in problem.kernel
    }
    settings |= {"lang": {"CUDA": "CUPY"}.get(problem.language, problem.language), "compiler_options": problem.flags()}
    settings |= {"quiet": True} | ({"compiler": "gcc"} if problem.language == "C" else {})
    settings["cmem_args"] = problem.symbols() or None
    answer = None
    # With every trial in the cache, nothing needs an answer.
    if not (options.cache and options.cache.exists()):
        found = kernel_tuner.run_kernel(*job, problem.default, **settings)
        answer = [array if i in problem.outputs() else None for i, array in enumerate(found)]
    board = Scoreboard()
    kernel_tuner.tune_kernel(
        *job,
        problem.params,
        restrictions=problem.constraints or None,
        answer=answer,
        verify=lambda expected, found, atol: all(agree(expected[i], found[i]) for i in problem.outputs()),
        metrics={"noted": lambda row: board.note({name: row[name] for name in problem.params}, row["time"])},
        strategy=options.strategy,
        strategy_options={"max_fevals": options.trials} if options.trials else None,
        cache=options.cache and str(options.cache),
        **settings,
    )


def kernel_tuner_space(problem: Problem, _: argparse.Namespace) -> None:
    from kernel_tuner.searchspace import Searchspace

    start = time.perf_counter()
    space = Searchspace(problem.params, problem.constraints, max_threads=1024)
    print(json.dumps({"valid": space.size, "seconds": time.perf_counter() - start}))


def opentuner(problem: Problem, options: argparse.Namespace) -> None:
    import opentuner
    from opentuner.api import TuningRunManager
    from opentuner.measurement.interface import DefaultMeasurementInterface
    from opentuner.resultsdb.models import Result
    from opentuner.search.manipulator import ConfigurationManipulator, IntegerParameter

    objective = Objective(problem)
    params = ConfigurationManipulator([IntegerParameter(n, 0, len(values) - 1) for n, values in problem.params.items()])
    args = opentuner.default_argparser().parse_args(["--parallelism=1", "--no-dups", "--database=sqlite://"])
    search = TuningRunManager(DefaultMeasurementInterface(args=args, manipulator=params), args)
    while len(objective.known) < options.trials:
        if (wanted := search.get_next_desired_result()) is not None:
            search.report_result(wanted, Result(time=objective(wanted.configuration.data)))


def optuna(problem: Problem, options: argparse.Namespace) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    objective = Objective(problem)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=options.seed, multivariate=True))
    while len(objective.known) < options.trials:
        trial = study.ask()
        study.tell(trial, objective({n: trial.suggest_int(n, 0, len(v) - 1) for n, v in problem.params.items()}))


def referee(problem: Problem, options: argparse.Namespace) -> None:
    """Times in shuffled rounds, and gives the close ones many more."""
    rig = rig_for(problem)
    runs = {spell(c): rig.build(c) for c in problem.configs() if not options.only or spell(c) in options.only}
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for run in runs.values():
        run()
    field = list(runs)
    for rounds, reach in ((3, 1.6), (12, 1.25), (60, 0)):
        for _ in range(rounds):
            for name in random.sample(field, len(field)):
                samples[name].append(runs[name]())
        medians = {name: statistics.median(times) for name, times in samples.items()}
        field = [name for name in field if options.only or min(samples[name]) <= reach * min(medians.values())]
    print(json.dumps(medians))


def main() -> None:
    roles: dict[str, Any] = {f.__name__: f for f in (kernel_tuner, kernel_tuner_space, opentuner, optuna, referee)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=roles)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("--strategy")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--trials", type=int)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    random.seed(options.seed)
    numpy.random.seed(options.seed)
    roles[options.role](Problem(options.pipeline), options)


if __name__ == "__main__":
    main()
