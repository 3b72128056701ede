"""The CPU, and NVIDIA GPUs through the driver itself, which answers without any import of the user's."""

import ctypes
import os
import platform
import re
from pathlib import Path

from .protocol import JobError, Message, UnavailableError, pb

_COMPUTE_MAJOR, _COMPUTE_MINOR = 75, 76


def host() -> Message:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)", info.read_text(), re.MULTILINE) if info.exists() else None
    label = f"cpu/{platform.machine()}/{model[1] if model else 'CPU'}"
    return pb.Device(id="host", label=label, host=True, limits={"cores": os.cpu_count() or 1})


class Cuda:
    """The CUDA driver."""

    def __init__(self) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
            self._call("cuInit", 0)
        except (OSError, JobError) as error:
            raise UnavailableError(f"no NVIDIA GPU: {error}", remedy="install NVIDIA's driver") from None

    def _call(self, name: str, *arguments: object) -> None:
        if result := getattr(self._driver, name)(*arguments):
            raise JobError(f"{name} gave CUDA error {result}")

    def _number(self, name: str, *arguments: int) -> int:
        number = ctypes.c_int()
        self._call(name, ctypes.byref(number), *arguments)
        return number.value

    def devices(self) -> list[Message]:
        count = self._number("cuDeviceGetCount")
        return [self._describe(self._number("cuDeviceGet", index)) for index in range(count)]

    def _describe(self, handle: int) -> Message:
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        self._call("cuDeviceGetName", name, len(name), handle)
        self._call("cuDeviceGetUuid_v2", uuid, handle)
        major, minor = (self._number("cuDeviceGetAttribute", key, handle) for key in (_COMPUTE_MAJOR, _COMPUTE_MINOR))
        # The ID is the cuda executor's too, so the two take turns on a GPU.
        return pb.Device(
            id="gpu-" + uuid.raw.hex(),
            label=f"cuda/sm_{major}{minor}/{name.value.decode()}",
            driver=f"CUDA {self._number('cuDriverGetVersion')}",
        )

    def select(self, device: Message) -> None:
        """Makes a GPU this thread's current device, which PyTorch, Triton and CuPy then follow."""
        index = [found.id for found in self.devices()].index(device.id)
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), self._number("cuDeviceGet", index))
        self._call("cuCtxSetCurrent", context)

    def synchronize(self) -> None:
        """Waits for every stream. After a fault in a kernel it fails for good."""
        self._call("cuCtxSynchronize")
