"""The messages of executor.proto, and the errors that stop a job."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format

SERVICE = "tunerd.executor.v1.Executor"

# A descriptor, unlike generated code, suits every version of protobuf.
_FILES = descriptor_pb2.FileDescriptorSet.FromString(Path(__file__).with_name("executor.binpb").read_bytes())

# The fields of google.rpc.Status and google.protobuf.Any, in which gRPC carries an error's details.
_STATUS = """
name: "status.proto" package: "tunerd.status" syntax: "proto3"
message_type {
  name: "Detail"
  field { name: "type_url" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
  field { name: "value" number: 2 label: LABEL_OPTIONAL type: TYPE_BYTES }
}
message_type {
  name: "Status"
  field { name: "code" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 }
  field { name: "message" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING }
  field { name: "details" number: 3 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: ".tunerd.status.Detail" }
}
"""
_CLASSES = message_factory.GetMessages([*_FILES.file, text_format.Parse(_STATUS, descriptor_pb2.FileDescriptorProto())])

# Each message's class by its name, as in pb.Description.
pb = SimpleNamespace(**{name.rpartition(".")[2]: message for name, message in _CLASSES.items()})
Message = Any


class JobError(Exception):
    """Stops the job with a message and no traceback."""

    code = "UNKNOWN"

    def __init__(self, cause: str, *, key: str = "", remedy: str = "") -> None:
        super().__init__(cause)
        self.problem = pb.Problem(key=key, cause=text(cause), remedy=remedy)


class InputError(JobError):
    """The pipeline is wrong at `key`, such as "target.function"."""

    code = "INVALID_ARGUMENT"


class UnavailableError(JobError):
    """A library or device is missing, and `remedy` says what to install."""

    code = "FAILED_PRECONDITION"


def text(message: str) -> str:
    """Mends lone surrogates, which protobuf refuses."""
    return message.encode(errors="replace").decode()
