"""The operations of weblas, and those on whole arrays. tests/core/ops has their long rows and their extreme numbers."""
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from drawing import CASES, Draw, case
from expressions import REALS, TYPES, Array, Expression, Operand, Shape, call, promoted, roughly, type_of, value_of


def beside(draw: Draw, x: Expression) -> Operand:
    """A float that broadcasts to a tensor."""
    if draw.random() < 0.5:
        return draw.randrange(-35, 36, 2) / 4
    return draw.tensor(draw.within(x.array.shape), draw.dtype(REALS))


def formula(name: str, place: int, function: Any, draw: Draw) -> Expression:
    x = draw.tensor(draw.shape(), draw.dtype(("f32", "f64", "u8", "i16", "bool")))
    given = [beside(draw, x), beside(draw, x)]
    given.insert(place, x)
    dtype = TYPES[promoted(name, given)]
    return roughly(call(name, given, lambda: function(*(value_of(operand).astype(dtype) for operand in given))))


CASES["axpy"] = partial(formula, "axpy", 1, lambda a, x, y: a * x + y)
CASES["affine"] = partial(formula, "affine", 1, lambda a, x, b: a * x + b)
CASES["standardize"] = partial(formula, "standardize", 0, lambda x, mean, deviation: (x - mean) / deviation)
CASES["clamp"] = partial(formula, "clamp", 0, np.clip)


def picture(draw: Draw) -> Expression:
    return draw.tensor((draw.randint(3, 9), draw.randint(3, 9), draw.randint(1, 3)), draw.dtype(), True)


@case
def max_pool(draw: Draw) -> Expression:
    x, size, stride = picture(draw), draw.randint(1, 3), draw.randint(1, 3)
    windows = sliding_window_view(x.array, (size, size), (0, 1))[::stride, ::stride]  # type: ignore[call-overload]
    return call("max_pool", [x], lambda: windows.max((-2, -1)), size=size, stride=stride)


@case
def im2col(draw: Draw) -> Expression:
    x, size, margin = picture(draw), draw.randint(1, 3), draw.randint(0, 2)
    padded = np.pad(x.array, ((margin, margin), (margin, margin), (0, 0)))
    patches = sliding_window_view(padded, (size, size, padded.shape[2]))
    return call("im2col", [x], lambda: patches.reshape(-1, size * size * padded.shape[2]), size=size, margin=margin)


def stripes(draw: Draw) -> tuple[Array, int, Array]:
    """A matrix, a width, and which columns lie in every second stripe."""
    matrix, width = draw.array(draw.shape(2, 2), draw.dtype(), True), draw.randint(1, 4)
    return matrix, width, np.arange(matrix.shape[1]) // width % 2 == 1


@case
def split(draw: Draw) -> Expression:
    matrix, width, second = stripes(draw)
    return call("split", [draw.holding(matrix)], lambda: matrix[:, second], width=width)


@case
def combine(draw: Draw) -> Expression:
    matrix, width, second = stripes(draw)
    parts: list[Operand] = [draw.holding(matrix[:, ~second]), draw.holding(matrix[:, second])]
    return call("combine", parts, lambda: matrix, width=width)


def with_axis(draw: Draw) -> tuple[Shape, int]:
    shape = draw.shape(1)
    return shape, draw.randrange(-len(shape), len(shape))


@case
def scan(draw: Draw) -> Expression:
    shape, own_axis = with_axis(draw)
    x, axis = draw.tensor(shape, draw.dtype()), draw.choice((own_axis, None))
    return call("scan", [x], lambda: np.cumsum(x.array, axis), axis=axis)


@case
def sort(draw: Draw) -> Expression:
    shape, axis = with_axis(draw)
    x = draw.tensor(shape, draw.dtype(), True)
    return call("sort", [x], lambda: np.sort(x.array, axis), axis=axis)


@case
def argsort(draw: Draw) -> Expression:
    shape, axis = with_axis(draw)
    x = draw.tensor(shape, draw.dtype(), True)
    return call("argsort", [x], lambda: np.argsort(x.array, axis, "stable").astype(np.int32), axis=axis)


@case
def compact(draw: Draw) -> Expression:
    x = draw.tensor(draw.shape(1), draw.dtype(), True)
    mask = draw.tensor(x.array.shape[:draw.randint(1, x.array.ndim)], draw.dtype(("bool", "i8", "f32")))
    result = call("compact", [x, mask], lambda: x.array[mask.array != 0])
    result.records = False
    return result


@case
def histogram(draw: Draw) -> Expression:
    x, bins = draw.tensor(draw.shape(), draw.dtype()), draw.choice((1, 2, 8, 32))
    numbers = x.array.astype(float) if type_of(x.array) == "bool" else x.array
    return call("histogram", [x], lambda: np.histogram(numbers, bins, (-8, 8))[0].astype(np.int32), bins=bins)
