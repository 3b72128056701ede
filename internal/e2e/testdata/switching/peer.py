"""Does with the real Kernel Tuner what a user who switches would, and prints each best."""

import json
import sys
from pathlib import Path
from typing import Any

import jsonschema
import kernel_tuner
import numpy as np
from kernel_tuner import file_utils


def tune(cache: str, xs: list[int], **options: Any) -> None:
    params = {"x": xs, "mode": ["slow", "fast"]}
    results, env = kernel_tuner.tune_kernel(
        "cost", "cost.c", 1, [np.zeros(1, np.float32)], params, lang="C", cache=cache, quiet=True, **options
    )
    best = env["best_config"]
    print(len(results), best["x"], best["mode"], best["time"])
    if cache == "theirs.json":
        file_utils.store_output_file("theirs_t4.json", results, params)


if sys.argv[1] == "write":
    file_utils.get_input_file(Path("smooth.json"))
    tune("theirs.json", [2, 3, 5])
else:
    for schema in ("results", "metadata"):
        jsonschema.validate(json.loads(Path("ours_t4.json").read_text()), file_utils.output_file_schema(schema)[1])
    budget = {"time_limit": 1000, "max_fevals": 8}
    tune("ours.json", [1, 2, 3, 4], simulation_mode=True, strategy="random_sample", strategy_options=budget)
    print(kernel_tuner.interface.tune_cache("ours.json", quiet=True, lang="C")[1]["best_config"]["x"])
    tune("ours.json", [1, 2, 3, 4, 5])
