"""Reductions and products."""
import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from drawing import CASES, Draw, case
from expressions import (REALS, TYPES, Array, Expression, Operand, Refusal, Shape, call, fitted, limits, roughly,
                         type_of, value_of, whole, written)

#: Takes the tensor with the elements for each result as one row, and the name of its type.
OnRows = Callable[[Array, str], Any]


def long_shape(draw: Draw, least_rank: int = 0) -> Shape:
    """At times with an axis that takes several levels, or a group."""
    sizes = list(draw.shape(least_rank))
    if 0 < len(sizes) <= 3 and draw.random() < 0.2 and math.prod(sizes) < 30:
        sizes[draw.randrange(len(sizes))] = draw.choice((129, 300, 1031))
    return tuple(sizes)


def reduction(name: str, on_rows: OnRows, draw: Draw, x: Expression, **options: Any) -> Expression:
    rank, keep = x.array.ndim, draw.random() < 0.5
    chosen = draw.sample(range(rank), draw.choice((min(rank, 1), draw.randint(0, rank), rank)))
    axes = None if len(chosen) == rank and draw.random() < 0.7 else [axis - draw.choice((0, rank)) for axis in chosen]
    if axes and len(axes) < 5 and draw.random() < 0.05:
        axes.append(draw.choice((axes[0], rank, -rank - 1)))

    def oracle() -> Any:
        if axes and len(axes) > len(chosen):
            raise Refusal(name, "twice" if axes[-1] == axes[0] else written(x.array.shape))
        kept = [axis for axis in range(rank) if axis not in chosen]
        count, length = (math.prod(x.array.shape[axis] for axis in some) for some in (kept, chosen))
        rows = x.array.transpose(kept + sorted(chosen)).reshape(count, length)
        shape = [1 if axis in chosen else size for axis, size in enumerate(x.array.shape) if keep or axis in kept]
        return np.reshape(on_rows(rows, type_of(rows)), shape)
    return call(name, [x], oracle, axes=axes, keep=keep, **options)


def any_tensor(draw: Draw, wild_reals: bool = True) -> Expression:
    dtype = draw.dtype()
    return draw.tensor(long_shape(draw), dtype, draw.random() < 0.5 and (wild_reals or dtype not in REALS))


def real_for(dtype: str) -> type:
    return TYPES["f64" if dtype == "f64" else "f32"]


def total(name: str, draw: Draw) -> Expression:
    x = any_tensor(draw, False)
    if name == "prod" and type_of(x.array) in REALS:
        # Whatever the order, these neither round nor overflow.
        factors = draw.choices((1, -1, 2, 0.5, 0, math.nan), (200, 200, 20, 20, 1, 1), k=x.array.size)
        x = draw.holding(np.array(factors, x.array.dtype).reshape(x.array.shape))

    def on_rows(rows: Array, dtype: str) -> Any:
        if dtype in REALS:
            return getattr(rows, name)(1)
        return fitted(name, getattr(whole(Expression(rows)), name)(1), "u64" if dtype[0] == "u" else "i64")
    return reduction(name, on_rows, draw, x)


def choice(name: str, draw: Draw) -> Expression:
    def on_rows(rows: Array, _: str) -> Any:
        if rows.shape[1] == 0:
            raise Refusal(name, "no elements")
        return getattr(rows, name)(1).astype(np.int32 if name.startswith("arg") else rows.dtype)
    return reduction(name, on_rows, draw, any_tensor(draw))


def logical(name: str, draw: Draw) -> Expression:
    x = any_tensor(draw).array
    rare = np.array([draw.random() < 0.15 for _ in x.flat], bool).reshape(x.shape)
    mostly_one_way = np.where(rare, x, name == "all").astype(x.dtype)
    return reduction(name, lambda rows, _: getattr(rows, name)(1), draw, draw.holding(mostly_one_way))


def exactly(rows: Array) -> list[list[Fraction]]:
    return [[Fraction(number) for number in row] for row in rows.tolist()]


def quotient(top: Fraction | int, bottom: Fraction | int) -> float:
    return float(top / bottom) if bottom > 0 else math.inf if top > 0 else math.nan


@case
def mean(draw: Draw) -> Expression:
    def on_rows(rows: Array, dtype: str) -> Array:
        is_long = dtype == "f64" or (dtype != "f32" and rows.itemsize >= 4)
        return np.array([quotient(sum(row), len(row)) for row in exactly(rows)], TYPES["f64" if is_long else "f32"])
    return roughly(reduction("mean", on_rows, draw, any_tensor(draw, False)), 0)


def spread(name: str, power: float, draw: Draw) -> Expression:
    x, correction = draw.tensor(long_shape(draw), draw.dtype()), draw.choice((0, 0, 1, 0.5, 3))
    far = {"f32": 1e6, "f64": 1e14, "i32": 2 * 10**9, "i64": 10**15}.get(type_of(x.array))
    if far and draw.random() < 0.5:
        x = draw.holding(np.asarray(x.array + far, x.array.dtype))

    def on_rows(rows: Array, dtype: str) -> Array:
        squares = [sum(number**2 for number in row) - sum(row)**2 / Fraction(max(len(row), 1)) for row in exactly(rows)]
        count = rows.shape[1] - Fraction(correction)
        return np.array([quotient(one, count)**power for one in squares], real_for(dtype))
    return roughly(reduction(name, on_rows, draw, x, correction=correction))


for key in ("sum", "prod"):
    CASES[key] = partial(total, key)
for key in ("min", "max", "argmin", "argmax"):
    CASES[key] = partial(choice, key)
for key in ("any", "all"):
    CASES[key] = partial(logical, key)
CASES["var"] = partial(spread, "var", 1)
CASES["stddev"] = partial(spread, "stddev", 0.5)


@case
def softmax(draw: Draw) -> Expression:
    x = draw.tensor(long_shape(draw, 1), draw.dtype(), draw.random() < 0.3)
    axis, dtype = draw.randrange(-x.array.ndim, x.array.ndim), type_of(x.array)
    if dtype in REALS and draw.random() < 0.5:
        masked = np.array([draw.random() < 0.3 for _ in x.array.flat], bool).reshape(x.array.shape)
        x = draw.holding(np.where(masked, -math.inf, x.array + 1000).astype(x.array.dtype))

    def oracle() -> Any:
        numbers = x.array.astype(float) if dtype in REALS else whole(x)
        weights = np.exp((numbers - numbers.max(axis, keepdims=True) if numbers.size else numbers).astype(float))
        return (weights / weights.sum(axis, keepdims=True)).astype(real_for(dtype))
    return roughly(call("softmax", [x], oracle, axis=axis))


@case
def reduce(draw: Draw) -> Expression:
    """With a kernel that does not commute: the last element that is not 0."""
    x = draw.tensor(long_shape(draw, 1), "f32").array
    x, axis = np.where(x > 5, x, 0), draw.choice((None, draw.randrange(-x.ndim, x.ndim)))

    def oracle() -> Any:
        lines = x.ravel() if axis is None else np.moveaxis(x, axis, 0)
        if len(lines) == 0:
            raise Refusal("reduce", "no elements")
        return np.take_along_axis(lines[::-1], (lines[::-1] != 0).argmax(0)[None], 0)[0]
    return call("reduce", [draw.holding(x)], oracle, axis=axis)


def factors(draw: Draw, shapes: tuple[Shape, Shape]) -> list[Expression]:
    """Wild integers have 32 bits at most, beyond which a product may be refused although it fits."""
    usual = draw.dtype()
    types = [usual if draw.random() < 0.6 else draw.dtype() for _ in shapes]
    wild = not set(types) & {*REALS, "i64", "u64"} and draw.random() < 0.5
    return [draw.tensor(shape, dtype, wild) for shape, dtype in zip(shapes, types)]


def size_of(operand: Operand) -> int:
    return max(abs(bound) for bound in limits(type_of(value_of(operand))))


def product(name: str, function: Callable[[Array, Array], Any], given: list[Expression], depth: int) -> Array:
    a, b = given
    types = {type_of(a.array), type_of(b.array)}
    try:
        exact = np.asarray(function(whole(a), whole(b)), object)
    except ValueError:
        raise Refusal(name, written(a.array.shape), written(b.array.shape)) from None
    if types & set(REALS):
        return exact.astype(TYPES["f64" if "f64" in types else "f32"])
    if types == {"bool"}:
        return exact.astype(bool)
    return fitted(name, exact, "i32" if size_of(a) * size_of(b) * max(depth, 1) < 2**31 else "i64")


def depths(draw: Draw) -> tuple[int, int]:
    depth = draw.choice((0, 1, 2, 3, 5, 17, 40))
    return depth, depth + (draw.random() < 0.05)


@case
def matmul(draw: Draw) -> Expression:
    (depth, other), batch = depths(draw), draw.shape(most_rank=3)
    rows, columns = (draw.choice((0, 1, 2, 3, 3, 9, 9, 17 if math.prod(batch) < 10 else 4)) for _ in range(2))
    shapes = ((depth,) if draw.random() < 0.25 else (*draw.within(batch), rows, depth),
              (other,) if draw.random() < 0.25 else
              (*(draw.within(batch) if draw.random() < 0.9 else draw.shape(most_rank=1)), other, columns))
    given = factors(draw, shapes)
    return call("matmul", [*given], lambda: product("matmul", np.matmul, given, depth))


@case
def dot(draw: Draw) -> Expression:
    (depth, other), batch = depths(draw), draw.shape(most_rank=4)
    given = factors(draw, ((*draw.within(batch), depth), (*draw.within(batch), other)))
    return call("dot", [*given],
                lambda: product("dot", lambda a, b: (a[..., None, :] @ b[..., None])[..., 0, 0], given, depth))


@case
def gemm(draw: Draw) -> Expression:
    rows, columns, depth = (draw.choice((0, 1, 2, 3, 9, 17)) for _ in range(3))
    flips = [draw.random() < 0.5 for _ in range(2)]
    a, b = (draw.tensor(shape[::-1] if flip else shape, draw.dtype())
            for shape, flip in zip(((rows, depth), (depth, columns)), flips))
    added: list[Operand] = [-3, draw.tensor(draw.within((rows, columns)), draw.dtype())] if draw.random() < 0.5 else []

    def oracle() -> Any:
        left, right = (x.array.astype(float).T if flip else x.array.astype(float) for x, flip in zip((a, b), flips))
        result = 0.5 * left @ right + (-3 * value_of(added[1]).astype(float) if added else 0)
        has_doubles = any(type_of(value_of(x)) == "f64" for x in (a, b, *added))
        return result.astype(TYPES["f64" if has_doubles else "f32"])
    return call("gemm", [0.5, a, b, *added], oracle, transpose_a=flips[0], transpose_b=flips[1])
