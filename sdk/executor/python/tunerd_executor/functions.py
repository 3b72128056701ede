"""The executor. Only a process that measures imports the user's code, and it does so once."""

import json
from collections.abc import Callable
from contextlib import suppress

from .bench import Bench, Config, UnfitError, explain
from .devices import Cuda, host
from .identity import identity
from .protocol import JobError, Message, UnavailableError, pb, text
from .target import check_source, read_target


class FunctionExecutor:
    """Tunes the keyword arguments of a Python function."""

    def __init__(self) -> None:
        self._cuda: Cuda | None = None
        # There is one for each workload, all under one seed.
        self._benches: dict[tuple[bytes, bytes], Bench] = {}
        self._seed = 0

    def describe(self, message: Message) -> Message:
        if not message.kind:
            gpus = []
            with suppress(UnavailableError):
                gpus = Cuda().devices()
            return pb.Description(name="python", devices=[*gpus, host()])
        target = read_target(message)
        check_source(target)
        return pb.Description(
            name="python",
            identity=identity(target.source),
            devices=Cuda().devices() if target.device == "cuda" else [host()],
            reference="" if not target.verify else "function" if target.reference else "default",
            enforces_timeout=True,
        )

    def build(self, request: Message) -> Message:
        """There is nothing to build: a just-in-time compiler works in the first run, which is not timed."""
        return pb.BuildResponse()

    def measure(self, request: Message) -> Message:
        bench, timeout = self._bench(request), request.timeout_ns / 1e9
        configs: list[Config] = [json.loads(candidate.config_json) for candidate in request.candidates]
        results = [pb.Measured() for _ in configs]
        truth = None
        if request.HasField("reference") and (request.verify or not configs):
            reference = json.loads(request.reference.config_json)
            try:
                truth = bench.truth(reference, timeout)
            except UnfitError:
                raise
            except (Exception, SystemExit) as error:  # noqa: BLE001
                failure = _failure(error)
                if any(config != reference for config in configs):
                    failure.message, failure.transient = f"its reference failed: {failure.message}", True
                return pb.Measurement(failure=failure, restart=self._broken())

        def prepare(config: Config, result: Message) -> None:
            if truth is None:
                if bench.is_new(config):
                    bench.time(config, timeout)
            elif difference := bench.check(config, truth, timeout):
                message, signature = text(difference.message), difference.signature
                result.failure.CopyFrom(pb.Failure(status="wrong_result", message=message, signature=signature))
                return
            result.verified = truth is not None
            for _ in range(request.warmup):
                bench.time(config, timeout)

        def sample(config: Config, result: Message) -> None:
            result.samples.add(metrics={"time": bench.time(config, timeout)})

        steps: list[Callable[[Config, Message], None]] = [prepare, *[sample] * request.rounds]
        for step in steps:
            for config, result in zip(configs, results, strict=True):
                try:
                    if not result.HasField("failure"):
                        step(config, result)
                except (Exception, SystemExit) as error:  # noqa: BLE001
                    if self._broken():
                        return pb.Measurement(failure=_failure(error), restart=True)
                    result.CopyFrom(pb.Measured(failure=_failure(error)))
        return pb.Measurement(results=results)

    def _bench(self, request: Message) -> Bench:
        if not request.device.host and self._cuda is None:
            self._cuda = Cuda()
            self._cuda.select(request.device)
        if request.data_seed != self._seed:
            self._benches, self._seed = {}, request.data_seed
        key = (request.target.spec_json, request.target.constants_json)
        if key not in self._benches:
            self._benches[key] = Bench(read_target(request.target), request.target.dir, self._seed, self._synchronize)
        return self._benches[key]

    def _synchronize(self) -> None:
        if self._cuda:
            self._cuda.synchronize()

    def _broken(self) -> bool:
        """Tells a fault on the GPU, which takes a new process, from an exception that left it well."""
        try:
            self._synchronize()
        except JobError:
            return True
        return False


def _failure(error: BaseException) -> Message:
    message, log = explain(error)
    out_of_memory = any(kind.__name__.endswith("MemoryError") for kind in type(error).__mro__)
    return pb.Failure(status="run_failed", message=message, log=log, transient=out_of_memory)
