"""Operators, functions of numbers, and conversions."""
import math
import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from drawing import CASES, Draw, case
from expressions import (INTEGERS, REALS, TYPES, Array, Expression, Operand, Refusal, call, fitted, limits, promoted,
                         roughly, type_of, value_of, whole, written)

Function = Callable[..., Any]


def operands(draw: Draw, count: int, among: Iterable[str] = tuple(TYPES)) -> list[Operand]:
    """They broadcast together, and one at least is a tensor."""
    shape, tensor, usual = draw.shape(), draw.randrange(count), draw.dtype(among)

    def operand(place: int) -> Operand:
        dtype, wild = usual if draw.random() < 0.5 else draw.dtype(among), draw.random() < 0.5
        if place == tensor or draw.random() < 0.7:
            return draw.tensor(draw.within(shape), dtype, wild)
        number = draw.number("f64" if dtype in REALS else dtype, wild)
        # A larger whole number counts as a tensor of 64 bits.
        return number if isinstance(number, float) or abs(number) <= 2**53 else 2**53
    return [operand(place) for place in range(count)]


def each(function: Function, arrays: list[Array]) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def in_reals(function: Function, given: list[Operand]) -> Array:
    """The operands are rounded to the result's type, and the function is computed in f64."""
    real = np.float64 if promoted("", [*given, 0.5]) == "f64" else np.float32
    return np.asarray(function(*(value_of(operand).astype(real).astype(float) for operand in given))).astype(real)


def real_function(name: str, function: Function, count: int, draw: Draw) -> Expression:
    given = operands(draw, count)
    return roughly(call(name, given, lambda: in_reals(function, given)))


def arithmetic(name: str, on_reals: Function | None, on_integers: Function, count: int, draw: Draw) -> Expression:
    given = operands(draw, count, tuple(TYPES) if on_reals else INTEGERS)
    if name == "pow" and isinstance(given[0], Expression) and draw.random() < 0.3:
        given[1] = draw.choice((2, 2.0, 3, 3.0))

    def oracle() -> Array:
        dtype = promoted(name, given)
        if on_reals and dtype in REALS:
            return in_reals(on_reals, given)
        try:
            exact = each(on_integers, [whole(operand) for operand in given])
        except (ArithmeticError, ValueError):
            raise Refusal(name) from None
        return fitted(name, exact, dtype if limits(dtype)[1] >= 2**31 - 1 else "i32")
    return roughly(call(name, given, oracle))


def keeping_types(name: str, function: Function, count: int, draw: Draw) -> Expression:
    given = operands(draw, count, ("bool", *INTEGERS) if name.startswith("bitwise") else tuple(TYPES))

    def oracle() -> Any:
        dtype = TYPES[promoted(name, given)]
        return function(*(value_of(operand).astype(dtype) for operand in given))
    return call(name, given, oracle)


def comparison(name: str, function: Function, draw: Draw) -> Expression:
    given = operands(draw, 2)
    if isinstance(given[0], Expression) and type_of(given[0].array) in INTEGERS and draw.random() < 0.5:
        # The floats nearest to the integers, which only an exact comparison tells from them.
        near: Array = given[0].array.astype(TYPES[draw.dtype(REALS)])
        hair = draw.choice((0, 1e-9, -1e-9))
        given[1] = draw.holding(near) if draw.random() < 0.5 or near.size == 0 else float(near.flat[0]) + hair
    draw.shuffle(given)
    types = {type_of(operand.array) for operand in given if isinstance(operand, Expression)}
    if types <= set(REALS):
        return call(name, given, lambda: in_reals(function, given).astype(bool))
    return call(name, given, lambda: each(function, [whole(operand) for operand in given]).astype(bool))


def truth(name: str, function: Function, count: int, draw: Draw) -> Expression:
    given = operands(draw, count)
    return call(name, given, lambda: function(*map(value_of, given)))


def integer_power(base: int, exponent: int) -> int:
    if exponent < 0 or (abs(base) > 1 and exponent > 64):
        raise ValueError
    return int(base**exponent)


def left_shift(number: int, count: int) -> int:
    return number << min(count, 64)


def unless_whole(function: Function) -> Function:
    return lambda array: function(array) if type_of(np.asarray(array)) in REALS else array


ANGLES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
REAL_FUNCTIONS: dict[str, Function] = {
    **{name: getattr(np, name) for name in ("sqrt", "cbrt", "exp", "expm1", "log", "log1p", "log2", "log10", *ANGLES)},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ANGLES},
    "reciprocal": np.reciprocal, "rsqrt": lambda x: 1 / np.sqrt(x), "erf": np.vectorize(math.erf, [float])}
for key, real_one in REAL_FUNCTIONS.items():
    CASES[key] = partial(real_function, key, real_one, 1)
for key in "divide hypot logaddexp".split():
    CASES[key] = partial(real_function, key, getattr(np, key), 2)
CASES["atan2"] = partial(real_function, "atan2", np.arctan2, 2)
CASES["copysign"] = partial(real_function, "copysign", np.copysign, 2)

ARITHMETIC: dict[str, tuple[Function | None, Function, int]] = {
    "add": (np.add, operator.add, 2), "subtract": (np.subtract, operator.sub, 2),
    "multiply": (np.multiply, operator.mul, 2), "floor_divide": (np.floor_divide, operator.floordiv, 2),
    "remainder": (np.remainder, operator.mod, 2), "pow": (np.power, integer_power, 2),
    "negative": (np.negative, operator.neg, 1), "abs": (np.abs, abs, 1), "square": (np.square, lambda x: x * x, 1),
    "bitwise_left_shift": (None, left_shift, 2), "bitwise_right_shift": (None, operator.rshift, 2)}
for key, row in ARITHMETIC.items():
    CASES[key] = partial(arithmetic, key, *row)

for key in "maximum minimum bitwise_and bitwise_or bitwise_xor".split():
    CASES[key] = partial(keeping_types, key, getattr(np, key), 2)
for key in "floor ceil trunc round".split():
    CASES[key] = partial(keeping_types, key, unless_whole(getattr(np, key)), 1)
CASES["bitwise_invert"] = partial(keeping_types, "bitwise_invert", np.invert, 1)
CASES["sign"] = partial(keeping_types, "sign", lambda x: x if x.dtype == bool else np.sign(x), 1)

for key, test in {"equal": operator.eq, "not_equal": operator.ne, "less": operator.lt, "less_equal": operator.le,
                  "greater": operator.gt, "greater_equal": operator.ge}.items():
    CASES[key] = partial(comparison, key, test)
for key in "logical_and logical_or logical_xor".split():
    CASES[key] = partial(truth, key, getattr(np, key), 2)
for key in "logical_not isnan isinf isfinite".split():
    CASES[key] = partial(truth, key, getattr(np, key), 1)


@case
def where(draw: Draw) -> Expression:
    given = operands(draw, 3)

    def oracle() -> Any:
        dtype = TYPES[promoted("where", given[1:])]
        return np.where(value_of(given[0]), *(value_of(choice).astype(dtype) for choice in given[1:]))
    return call("where", given, oracle)


@case
def astype(draw: Draw) -> Expression:
    x, dtype, saturate = draw.tensor(draw.shape(), draw.dtype(), draw.random() < 0.6), draw.dtype(), draw.random() < 0.5

    def as_integer(number: float) -> float:
        low, high = limits(dtype)
        if saturate:
            return 0 if math.isnan(number) else int(min(max(number, low), high))
        return int(number) if math.isfinite(number) else math.inf

    def oracle() -> Array:
        if dtype in INTEGERS:
            return fitted("astype", each(as_integer, [whole(x)]), dtype)
        return x.array.astype(TYPES[dtype])
    return call("astype", [x], oracle, dtype=dtype, saturate=saturate)


@case
def broadcasting(draw: Draw) -> Expression:
    a, b = (draw.tensor(draw.shape(most_rank=3), "f32") for _ in range(2))

    def oracle() -> Any:
        try:
            return a.array + b.array
        except ValueError:
            raise Refusal("add", written(a.array.shape), written(b.array.shape)) from None
    return call("add", [a, b], oracle)


@case
def chain(draw: Draw) -> Expression:
    """Several operations, which a pipeline fuses. Their numbers stay exact."""
    shape = draw.shape()

    def tree(depth: int) -> Expression:
        if depth == 0:
            return draw.tensor(draw.within(shape), draw.dtype(("f32", "i8", "bool")))
        name, a, b = draw.choice(("add", "subtract", "maximum")), tree(depth - 1), tree(draw.randrange(depth))
        dtype = promoted(name, [a, b])
        result = TYPES[dtype if name == "maximum" or dtype in REALS else "i32"]
        return call(name, [a, b], lambda: getattr(np, name)(a.array.astype(result), b.array.astype(result)))
    return tree(3)
