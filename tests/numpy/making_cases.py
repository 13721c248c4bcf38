"""Tensors that are made by a rule."""
from functools import partial

import numpy as np

from drawing import CASES, Draw, case
from expressions import INTEGERS, REALS, TYPES, Array, Expression, Number, Operand, call, fitted, limits, type_of


def filled(name: str, draw: Draw) -> Expression:
    shape, dtype = draw.shape(), draw.dtype()
    like = [draw.tensor(shape, draw.dtype())] if name.endswith("_like") else []
    chosen = None if like and draw.random() < 0.5 else dtype
    dtype = chosen or type_of(like[0].array)
    value: Number = int(name.startswith("ones"))
    if name.startswith("full"):
        value = draw.number(dtype if draw.random() < 0.8 or dtype in REALS else "i16", wild=dtype not in REALS)

    def oracle() -> Array:
        return np.full(shape, value if dtype in REALS else fitted(name, value, dtype), TYPES[dtype])
    return call(name, list[Operand](like), oracle, shape=shape, dtype=chosen, value=value)


for filler in ("zeros", "ones", "full", "zeros_like", "ones_like", "full_like"):
    CASES[filler] = partial(filled, filler)


def to_an_ulp(expression: Expression, largest: float) -> Expression:
    """NumPy's own f64 is off by a few roundings of the largest number."""
    expression.tolerance = np.spacing(np.abs(expression.array)) + 1e-14 * largest
    return expression


@case
def arange(draw: Draw) -> Expression:
    if draw.random() < 0.5:
        start, stop, step = draw.uniform(-9, 9), draw.randint(-99, 99) / 10, draw.choice((0.1, -0.1, 0.7, -1 / 3))
        real = draw.choice((None, draw.dtype(REALS)))
        return to_an_ulp(call("arange", [], lambda: np.arange(start, stop, step).astype(TYPES[real or "f32"]),
                              start=start, stop=stop, step=step, dtype=real), 100)
    own = draw.dtype(INTEGERS)
    first, last = (int(draw.number(own, wild=True)) for _ in range(2))
    stride = (last - first) // draw.randint(2, 40) or draw.choice((1, -1))
    numbers, dtype = range(first, last, stride), draw.choice((None, own, "i16"))
    least, most = min(first, *numbers, 0), max(first, *numbers, 0)
    default = next(name for name in ("i32", "i64", "u64") if limits(name)[0] <= least and most <= limits(name)[1])
    return call("arange", [], lambda: fitted("arange", list(numbers), dtype or default),
                start=first, stop=last, step=stride, dtype=dtype)


@case
def linspace(draw: Draw) -> Expression:
    start, stop = (draw.gauss(0, 1) * draw.choice((0, 1, 1, 1e6, 1e-20)) for _ in range(2))
    count, endpoint, dtype = draw.choice((0, 1, 2, 7, 50, 301)), draw.random() < 0.7, draw.dtype(REALS)
    return to_an_ulp(call("linspace", [], lambda: np.linspace(start, stop, count, endpoint).astype(TYPES[dtype]),
                          start=start, stop=stop, count=count, endpoint=endpoint, dtype=dtype),
                     10 * max(abs(start), abs(stop)))


@case
def eye(draw: Draw) -> Expression:
    (rows, columns), diagonal, dtype = draw.shape(2, 2), draw.randint(-6, 6), draw.dtype()
    return call("eye", [], lambda: np.eye(rows, columns, diagonal, TYPES[dtype]),
                shape=(rows, columns), diagonal=diagonal, dtype=dtype)
