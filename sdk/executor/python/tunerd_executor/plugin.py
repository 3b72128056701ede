"""The handshake with tunerd, and the gRPC server."""

import faulthandler
import os
import queue
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol

import grpc

from .protocol import SERVICE, JobError, Message, pb, text


class Executor(Protocol):
    """Takes and returns the messages of executor.proto. Each call comes on the main thread."""

    def describe(self, target: Message) -> Message: ...
    def build(self, request: Message) -> Message: ...
    def measure(self, request: Message) -> Message: ...


_Call = Callable[[Message], Message]
_calls: "queue.SimpleQueue[tuple[_Call, Message, futures.Future[Message]]]" = queue.SimpleQueue()
# When the run in progress must end, and how long it was given.
_deadline: tuple[float, float] | None = None


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Answers the measurement with a timeout, and has the process replaced, if the block takes longer."""
    global _deadline
    _deadline = (time.monotonic() + seconds, seconds)
    # Native code that keeps the interpreter's lock lets no thread answer. The alarm then ends the process.
    signal.setitimer(signal.ITIMER_REAL, seconds + 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        _deadline = None


def _wait(answer: "futures.Future[Message]", shortest: float | None) -> Message:
    # This wakes only when a deadline may have passed, so as not to take the interpreter from a timed run.
    patience = shortest
    while not futures.wait([answer], patience).done:
        if (due := _deadline) is None:
            patience = shortest
        elif (left := due[0] - time.monotonic()) > 0:
            patience = min(left, shortest or left)
        else:
            failure = pb.Failure(status="timeout", message=f"took longer than {due[1]:g}s")
            return pb.Measurement(failure=failure, restart=True)
    return answer.result()


def _handler(call: _Call, request_type: Any) -> Any:
    def handle(request: Message, context: Any) -> Message:
        answer: futures.Future[Message] = futures.Future()
        _calls.put((call, request, answer))
        try:
            return _wait(answer, getattr(request, "timeout_ns", 0) / 1e9 or None)
        except JobError as error:
            code, problem = grpc.StatusCode[error.code], error.problem
            url = "type.googleapis.com/" + problem.DESCRIPTOR.full_name
            detail = pb.Detail(type_url=url, value=problem.SerializeToString())
            status = pb.Status(code=code.value[0], message=problem.cause, details=[detail])
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
            context.abort(code, problem.cause)
        except Exception:  # noqa: BLE001
            context.abort(grpc.StatusCode.UNKNOWN, text(traceback.format_exc()[-4000:]))

    return grpc.unary_unary_rpc_method_handler(handle, request_type.FromString, lambda m: m.SerializeToString())


def serve(executor: Executor) -> NoReturn:
    """Offers an executor to the tunerd that started this process, until that kills it."""
    if os.environ.get("TUNERD_PLUGIN") != "tunerd":
        sys.exit("This is an executor for tunerd to start. Give its path in a pipeline's [executor].")
    faulthandler.enable()
    handlers = {
        "Describe": _handler(executor.describe, pb.Target),
        "Build": _handler(executor.build, pb.BuildRequest),
        "Measure": _handler(executor.measure, pb.MeasureRequest),
    }
    server = grpc.server(
        futures.ThreadPoolExecutor(1),
        handlers=[grpc.method_handlers_generic_handler(SERVICE, handlers)],
        options=[("grpc.max_receive_message_length", 256 << 20)],
    )
    address = os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], f"plugin{os.getpid()}")
    server.add_insecure_port("unix:" + address)
    server.start()
    print(f"1|1|unix|{address}|grpc", flush=True)
    # tunerd keeps standard error, for the log of a crash.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr

    while True:
        call, request, answer = _calls.get()
        try:
            answer.set_result(call(request))
        except Exception as error:  # noqa: BLE001
            answer.set_exception(error)
