"""Views, and writing into a part."""
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from drawing import CASES, Draw, case
from expressions import INTEGERS, Array, Expression, Operand, Refusal, Shape, call, fitted, type_of, value_of, written
from viewing import written_slice

View = Callable[[Draw, Expression], Expression]


def like_numpy(name: str, x: Expression, function: Callable[[Array], Any], **options: Any) -> Expression:
    """What NumPy refuses is refused."""
    def oracle() -> Any:
        try:
            return function(x.array)
        except (ValueError, IndexError):
            raise Refusal(written(x.array.shape)) from None
    return call(name, [x], oracle, **options)


def some_slices(draw: Draw, shape: Shape) -> tuple[slice, ...]:
    def bound(size: int) -> int | None:
        near = draw.randint(-size - 2, size + 2)
        return None if draw.random() < 0.6 else draw.choice((near, near, 1, -1, -2**63, 2**63 - 1))
    return tuple(slice(bound(size), bound(size), draw.choice((1, 1, 1, -1, -1, 2, -2, 3, -2**63)))
                 for size in shape[:draw.randint(len(shape) // 2, len(shape))])


def some_axes(draw: Draw, rank: int, count: int) -> list[int]:
    return [axis - draw.choice((0, rank)) for axis in draw.sample(range(rank), count)]


def slice_(draw: Draw, x: Expression) -> Expression:
    slices = some_slices(draw, x.array.shape)
    return like_numpy("slice", x, lambda array: array[slices], slices=[written_slice(part) for part in slices])


def index(draw: Draw, x: Expression) -> Expression:
    size = x.array.shape[0] if x.array.ndim else 0
    place = draw.randint(-size - (draw.random() < 0.2), max(size - 1, 0))
    return like_numpy("index", x, lambda array: array[place], index=place)


def transpose(_: Draw, x: Expression) -> Expression:
    return like_numpy("transpose", x, np.transpose)


def matrix_transpose(_: Draw, x: Expression) -> Expression:
    return like_numpy("matrix_transpose", x, lambda array: np.swapaxes(array, -1, -2))


def permute_dims(draw: Draw, x: Expression) -> Expression:
    axes = some_axes(draw, x.array.ndim, x.array.ndim)
    return like_numpy("permute_dims", x, lambda array: array.transpose(axes), axes=axes)


def broadcast_to(draw: Draw, x: Expression) -> Expression:
    shape = [draw.randint(0, 3) if size == 1 or draw.random() < 0.05 else size for size in x.array.shape]
    shape = [draw.randint(1, 3) for _ in range(draw.randint(0, min(2, 5 - len(shape))))] + shape
    return like_numpy("broadcast_to", x, lambda array: np.broadcast_to(array, shape), shape=shape)


def flip(draw: Draw, x: Expression) -> Expression:
    axes = tuple(some_axes(draw, x.array.ndim, draw.randint(0, x.array.ndim))) if draw.random() < 0.8 else None
    return like_numpy("flip", x, lambda array: np.flip(array, axes), axes=axes)


def squeeze(draw: Draw, x: Expression) -> Expression:
    chosen = tuple(axis for axis, size in enumerate(x.array.shape) if draw.random() < (0.7 if size == 1 else 0.05))
    axes = chosen if draw.random() < 0.7 else None
    return like_numpy("squeeze", x, lambda array: np.squeeze(array, axes), axes=axes)


def expand_dims(draw: Draw, x: Expression) -> Expression:
    count = draw.randint(0, min(2, 5 - x.array.ndim))
    axes = some_axes(draw, x.array.ndim + count, count)
    return like_numpy("expand_dims", x, lambda array: np.expand_dims(array, axes), axes=axes)


def reshape(draw: Draw, x: Expression) -> Expression:
    sizes: list[int] = []
    for _ in range(draw.randint(0, 4)):
        sizes.append(draw.choice([size for size in range(1, 11) if x.array.size % (size * math.prod(sizes)) == 0]))
    sizes.insert(draw.randint(0, len(sizes)), draw.choice((-1, -1, -1, x.array.size // math.prod(sizes), 3)))
    return like_numpy("reshape", x, lambda array: array.reshape(sizes), sizes=sizes)


def contiguous(_: Draw, x: Expression) -> Expression:
    return like_numpy("contiguous", x, np.copy)


VIEWS: list[View] = [slice_, index, transpose, matrix_transpose, permute_dims, broadcast_to, flip, squeeze, expand_dims,
                     reshape]


def of_some_tensor(view: View, draw: Draw) -> Expression:
    return view(draw, draw.tensor(draw.shape(), draw.dtype(), wild=True))


CASES.update({view.__name__.rstrip("_"): partial(of_some_tensor, view) for view in VIEWS})


@case
def views_of_views(draw: Draw) -> Expression:
    """A kernel reads the last of them, and some on the way."""
    x = draw.tensor(draw.shape(1, empty=False), draw.dtype())
    for view in draw.choices([*VIEWS, slice_, reshape, contiguous], k=5):
        made = view(draw, x)
        if not isinstance(made.value, Refusal) and made.array.size > 1:
            x = made
    return contiguous(draw, x)


@case
def submatrix(draw: Draw) -> Expression:
    x = draw.tensor(draw.shape(2, 2), draw.dtype())
    row, column = (draw.randint(0, size) for size in x.array.shape)
    rows = draw.randint(0, x.array.shape[0] - row)
    return like_numpy("submatrix", x, lambda array: array[row:row + rows, column:], row=row, column=column, rows=rows)


@case
def assign(draw: Draw) -> Expression:
    x = draw.tensor(draw.shape(), draw.dtype(), wild=True)
    dtype, slices = type_of(x.array), some_slices(draw, x.array.shape)
    part = x.array[slices].shape
    value: Operand = draw.number(dtype, wild=True)
    if draw.random() < 0.7:
        other = draw.random() < 0.3 and 0 not in part
        value = draw.tensor(draw.within(part), draw.dtype(INTEGERS) if other else dtype, wild=not other)

    def oracle() -> Array:
        numbers, result = value_of(value), x.array.copy()
        if isinstance(value, Expression) and dtype in INTEGERS:
            numbers = fitted("a value does not fit", numbers.astype(object), dtype)
        result[slices] = numbers
        return result
    return call("assign", [x, value], oracle, slices=[written_slice(part) for part in slices])
