"""The ways to make a call: with polykern, as C++, as CUDA, and with PyTorch."""
import ctypes
import json
import os
import subprocess
import tempfile
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from call import PIXEL, TYPES, Array, Call


class Runner(ABC):
    """Making one compiles the kernel, moves its data to the device, and calls it once."""

    result: Array  # Of that call.

    @abstractmethod
    def run(self, calls: int) -> None:
        """Returns when they have finished."""


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def upright(value: Any) -> Any:
    """polykern stores an image's top row first, and kernels count rows from the bottom."""
    return value[::-1].copy() if isinstance(value, np.ndarray) and value.dtype == PIXEL else value


class Polykern(Runner):
    def __init__(self, call: Call, build: Path, backend: str, options: dict[str, str]):
        def describe(value: Any) -> Any:
            if not isinstance(value, np.ndarray):
                return value
            return {"type": TYPES[value.dtype][0], "shape": value.shape + ((4,) if value.dtype == PIXEL else ())}

        self.trial = ctypes.c_void_p()
        self.bridge = ctypes.CDLL(str(build / "lib" / "libpolykern_everyday.so"))
        text = json.dumps({
            "backend": backend, "options": options, "source": call.javascript(), "grid": call.grid,
            "arguments": [{"name": name, "value": describe(value)} for name, value in call.arguments.items()],
            "constants": call.constants, "returns": TYPES[np.dtype(call.returns)][0], "writes": call.writes,
            "operation": call.operation})
        arrays = [np.asarray(upright(value)) for value in call.arguments.values()]
        result = call.empty_result()
        self.ask("trial_open", ctypes.byref(self.trial), text.encode(),
                 (ctypes.c_void_p * len(arrays))(*map(address, arrays)), address(result),
                 ctypes.c_size_t(result.nbytes))
        self.result = upright(result)

    def __del__(self) -> None:
        if self.trial:
            self.ask("trial_close", self.trial)

    def ask(self, name: str, *arguments: object) -> None:
        function = self.bridge[name]
        function.restype = ctypes.c_char_p
        if error := function(*arguments):
            raise RuntimeError(error.decode())

    def run(self, calls: int) -> None:
        self.ask("trial_run", self.trial, calls)


class Cpp(Runner):
    def __init__(self, call: Call):
        with tempfile.TemporaryDirectory() as folder:
            flags = "-std=gnu++17 -O3 -march=native -shared -fPIC -fno-semantic-interposition -x c++ -".split()
            subprocess.run([os.environ.get("CXX", "g++"), *flags, "-o", f"{folder}/peer.so"], input=call.c(),
                           text=True, check=True)
            self.function = ctypes.CDLL(f"{folder}/peer.so").run
        self.output = call.arguments[call.writes].copy() if call.writes else call.empty_result()
        self.values = [*(self.output if name == call.writes else value for name, value in call.arguments.items()),
                       self.output]
        self.arguments = [address(value) if isinstance(value, np.ndarray) else
                          ctypes.c_float(value) if isinstance(value, float) else value for value in self.values]
        self.run(1)
        self.result = self.output.copy()

    def run(self, calls: int) -> None:
        for _ in range(calls):
            self.function(*self.arguments)


class Cuda(Runner):
    def __init__(self, call: Call):
        import cupy  # type: ignore[import]

        def on_device(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return cupy.asarray(value.view("u1"))
            return np.float32(value) if isinstance(value, float) else np.int32(value)

        self.wait = cupy.cuda.runtime.deviceSynchronize
        self.kernel = cupy.RawKernel(call.c(), "run", options=("-std=c++17", "-default-device"))
        self.block = (256,) if len(call.grid) == 1 else (32, 8) if call.grid[0] >= 32 else (call.grid[0], 256)
        self.grid = tuple(-(-cells // threads) for cells, threads in zip(call.grid, self.block))
        arguments = {name: on_device(value) for name, value in call.arguments.items()}
        like = call.empty_result()
        output = arguments[call.writes] if call.writes else cupy.empty(like.nbytes, "u1")
        self.arguments = (*arguments.values(), output)
        self.run(1)
        self.result = output.get().view(like.dtype)

    def run(self, calls: int) -> None:
        for _ in range(calls):
            self.kernel(self.grid, self.block, self.arguments)
        self.wait()


class Torch(Runner):
    def __init__(self, call: Call):
        import torch  # type: ignore[import]
        assert call.library
        self.wait = torch.cuda.synchronize
        self.call = partial(call.library, torch.from_numpy(next(iter(call.arguments.values()))).cuda())
        self.result = self.call().cpu().numpy()

    def run(self, calls: int) -> None:
        for _ in range(calls):
            self.call()
        self.wait()
