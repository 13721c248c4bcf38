"""Operations that pick and join elements."""
from functools import partial
from typing import Any

import numpy as np

from drawing import CASES, Draw, case
from expressions import (INTEGERS, REALS, TYPES, Array, Expression, Operand, Refusal, call, promoted, value_of,
                         written)

MODES: tuple[Any, ...] = ("constant", "edge", "reflect", "symmetric", "wrap")


@case
def take(draw: Draw) -> Expression:
    x, dtype = draw.tensor(draw.shape(1, 3), draw.dtype(), wild=True), draw.dtype(INTEGERS)
    axis = draw.choice((None, *range(-x.array.ndim, x.array.ndim)))
    length = x.array.size if axis is None else x.array.shape[axis]
    shape, most = draw.shape(0, 2), min(length, 128)
    places: Array = np.array([draw.randint(-most * (dtype[0] == "i"), max(most - 1, 0)) for _ in np.ndindex(*shape)],
                             TYPES[dtype]).reshape(shape)
    if places.size and draw.random() < 0.3:
        places.flat[draw.randrange(places.size)] = draw.choice((length % 128, draw.number(dtype, wild=True)))

    def oracle() -> Array:
        valid = np.array([-length <= place < length for place in places.ravel().tolist()], bool).reshape(shape)
        source = x.array.ravel() if axis is None else x.array
        if not valid.all():
            sizes = list(source.shape)
            sizes[axis or 0] = 1
            source = np.zeros(sizes, source.dtype)
            if source.size:
                raise Refusal("take", "out of range")
        return np.asarray(np.take(source, np.where(valid.all(), places, 0).astype(int), axis or 0))
    return call("take", [x, draw.holding(places)], oracle, axis=axis)


def joined(name: str, draw: Draw) -> Expression:
    stacks = name == "stack"
    count = draw.choice((1, 2, 2, 3, 5, 9, 20))
    shape, usual, mixes = draw.shape(1 - stacks, 5 - stacks if count < 9 else 2), draw.dtype(), draw.random() < 0.3
    axis = draw.randrange(-len(shape) - stacks, len(shape) + stacks)
    shapes = [list(shape) for _ in range(count)]
    for sizes in [] if stacks else shapes:
        sizes[axis] = draw.choice((0, 1, 3, 19))
    misfit = count > 1 and len(shape) > 1 and draw.random() < 0.1
    if misfit:
        shapes[-1][(axis + 1) % len(shape)] += 1
    parts: list[Operand] = [draw.tensor(tuple(sizes), draw.dtype() if mixes else usual, wild=True) for sizes in shapes]
    given = None if not stacks and not misfit and draw.random() < 0.15 else axis

    def oracle() -> Array:
        if misfit:
            raise Refusal(name, written(tuple(shapes[0])), written(tuple(shapes[-1])))
        arrays: list[Array] = [value_of(part).astype(TYPES[promoted(name, parts)]) for part in parts]
        return np.stack(arrays, axis) if stacks else np.asarray(np.concatenate(arrays, given))
    return call(name, parts, oracle, axis=given)


for joiner in ("concat", "stack"):
    CASES[joiner] = partial(joined, joiner)


@case
def pad(draw: Draw) -> Expression:
    dtype, mode = draw.dtype(), draw.choice(MODES)
    x, value = draw.tensor(draw.shape(1), dtype, wild=True), draw.choice((0, draw.number(dtype, dtype not in REALS)))
    choices = (0, 0, 1, 2, 13) if x.array.ndim < 4 else (0, 0, 1, 2)
    widths = [(draw.choice(choices), draw.choice(choices)) for _ in range(draw.choice((1, x.array.ndim)))]

    def oracle() -> Array:
        padded = x.array
        for axis, (before, after) in enumerate(np.broadcast_to(widths, (padded.ndim, 2))):
            length = padded.shape[axis]
            if mode == "constant":
                padded = np.insert(padded, [0] * before + [length] * after, TYPES[dtype](value), axis)
            elif before + after > 0:
                if length == 0:
                    raise Refusal("pad", written(x.array.shape))
                # Before version 2, NumPy repeats wrongly in margins that are wide and unequal.
                places = np.pad(np.arange(length), 13, mode)[13 - before:13 + length + after]
                padded = np.take(padded, places, axis)
        return padded
    return call("pad", [x], oracle, widths=widths, mode=MODES.index(mode), value=value)
