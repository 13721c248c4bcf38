"""NumPy's own DLPack, as the producer and as the consumer."""
import ctypes
import os
import sys
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_array_equal

PYTHON = ctypes.pythonapi
PYTHON.PyCapsule_GetPointer.restype = ctypes.c_void_p
PYTHON.PyCapsule_GetPointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
PYTHON.PyCapsule_SetName.argtypes = [ctypes.py_object, ctypes.c_char_p]
PYTHON.PyCapsule_New.restype = ctypes.py_object
PYTHON.PyCapsule_New.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
# A capsule keeps a pointer to its name.
FRESH, USED = b"dltensor", b"used_dltensor"

BRIDGE = ctypes.PyDLL(str(Path(os.environ["POLYKERN_BUILD"], "tests/core/interop/libpolykern_dlpack_bridge.so")))
BRIDGE.mark.restype = ctypes.c_void_p
BRIDGE.mark.argtypes = [ctypes.c_void_p, ctypes.c_bool]


class Marked:
    """Hands an array to the bridge, and offers what that gives back."""

    def __init__(self, array: Any, transposes: bool) -> None:
        capsule = array.__dlpack__()
        given = PYTHON.PyCapsule_GetPointer(capsule, FRESH)
        PYTHON.PyCapsule_SetName(capsule, USED)
        self.managed = BRIDGE.mark(given, transposes)

    def __dlpack__(self, stream: None = None) -> Any:
        return PYTHON.PyCapsule_New(self.managed, FRESH, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


class Dlpack(unittest.TestCase):
    def test_strided_arrays_go_both_ways(self) -> None:
        for dtype in ["uint8", "int16", "int64", "float32", "float64"]:
            for transposes in [False, True]:
                whole = np.arange(60).astype(dtype).reshape(6, 10)
                expected = whole.copy()
                expected[4, 1::3] = 7
                part = whole[4::-2, 1::3]
                owners = sys.getrefcount(part)
                back = np.from_dlpack(Marked(part, transposes))
                assert_array_equal(whole, expected)
                assert_array_equal(back, part.T if transposes else part)
                self.assertEqual(back.dtype, dtype)
                self.assertEqual(np.shares_memory(back, whole), not transposes)
                del back
                self.assertEqual(sys.getrefcount(part), owners)
