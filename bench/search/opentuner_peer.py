"""Runs OpenTuner's default search for the search command, which holds the functions.

The arguments are a seed and a scratch folder. All lines are JSON: the parameters come in,
then each proposal goes out and its loss comes back, until the input ends.
"""

import json
import os
import random
import sys
from typing import Any

import numpy
import opentuner
from opentuner.api import TuningRunManager
from opentuner.measurement.interface import DefaultMeasurementInterface
from opentuner.resultsdb.models import Result
from opentuner.search import manipulator


def parameter(declared: dict[str, Any]) -> Any:
    name = declared["name"]
    if "permutation" in declared:
        return manipulator.PermutationParameter(name, list(range(declared["permutation"])))
    if "range" in declared:
        return manipulator.LogIntegerParameter(name, declared["range"]["min"], declared["range"]["max"])
    return manipulator.BooleanParameter(name)


def main() -> None:
    seed = int(sys.argv[1])
    os.chdir(sys.argv[2])
    random.seed(seed)
    numpy.random.seed(seed)
    params = [parameter(declared) for declared in json.loads(input())]
    # One at a time, so that it sees every outcome before its next proposal, as tunerd does.
    args = opentuner.default_argparser().parse_args(["--parallelism=1", "--no-dups", "--database=sqlite://"])
    interface = DefaultMeasurementInterface(args=args, manipulator=manipulator.ConfigurationManipulator(params))
    search = TuningRunManager(interface, args)
    while True:
        wanted = search.get_next_desired_result()
        if wanted is None:  # a repeat, which costs it nothing
            continue
        values = numpy.hstack([wanted.configuration.data[p.name] for p in params])
        print(json.dumps(values.astype(int).tolist()), flush=True)
        loss = sys.stdin.readline()
        if not loss:
            return
        search.report_result(wanted, Result(time=float(loss)))


if __name__ == "__main__":
    main()
