"""Views that have given numbers, each made by undoing the operation that gives it."""
import random
from collections.abc import Callable

import numpy as np

from expressions import Array, Expression, call

Inner = Callable[[Array], Expression]


def sliced(draw: random.Random, array: Array, inner: Inner) -> Expression:
    slices, sizes = [], []
    for length in array.shape:
        step, before, after = draw.choice((1, 1, 1, -1, 2, -3)), draw.choice((0, 0, 1, 2)), draw.choice((0, 0, 1))
        reach = max(length - 1, 0) * abs(step) + 1
        start = before if step > 0 else before + reach - 1
        stop = start + length * step
        slices.append(slice(start, stop if stop >= 0 else None, step))
        sizes.append(before + reach + after)
    base = filled(array, sizes)
    base[tuple(slices)] = array
    return call("slice", [inner(base)], lambda: array, slices=[written_slice(part) for part in slices])


def indexed(draw: random.Random, array: Array, inner: Inner) -> Expression:
    base, index = filled(array, [3, *array.shape]), draw.randrange(-3, 3)
    base[index] = array
    return call("index", [inner(base)], lambda: array, index=index)


def permuted(draw: random.Random, array: Array, inner: Inner) -> Expression:
    axes = draw.sample(range(array.ndim), array.ndim)
    return call("permute_dims", [inner(array.transpose(np.argsort(axes).tolist()))], lambda: array, axes=axes)


def reshaped(draw: random.Random, array: Array, inner: Inner) -> Expression:
    joined = [*array.shape[:-2], int(np.prod(array.shape[-2:]))]
    sizes = draw.choice(([array.size], list(reversed(array.shape)), joined))
    return call("reshape", [inner(array.reshape(sizes))], lambda: array, sizes=array.shape)


def filled(array: Array, sizes: list[int]) -> Array:
    """With numbers that are unlike most of the array's."""
    return np.full(sizes, 101).astype(array.dtype)


def written_slice(part: slice) -> dict[str, int | None]:
    return {"start": part.start, "stop": part.stop, "step": part.step}


def some_view(draw: random.Random, array: Array, depth: int) -> Expression:
    if depth == 0 or array.size > 2000:
        return Expression(array)
    kinds = [sliced, sliced, permuted, permuted, reshaped] + [indexed] * (array.ndim < 5)
    return draw.choice(kinds)(draw, array, lambda base: some_view(draw, base, depth - 1))
