"""Fourier transforms."""
import math
from functools import partial

import numpy as np

from drawing import CASES, Draw
from expressions import Array, Expression, Refusal, call, written

NORMS = ("backward", "ortho", "forward")
#: Powers of two, mixed radices, and primes on both sides of the largest radix.
LENGTHS = (1, 2, 3, 4, 8, 12, 15, 31, 37, 64, 74, 90)


def transform(name: str, draw: Draw) -> Expression:
    sizes, dtype = list(draw.shape(1, 3)), draw.dtype()
    axis = draw.randrange(-len(sizes), len(sizes))
    sizes[axis] = draw.choice(LENGTHS)
    is_real = name == "rfft" or (name != "irfft" and len(sizes) == 1 and draw.random() < 0.3)
    x = draw.tensor((*sizes, *([] if is_real else [2])), dtype)
    n, norm = draw.choice((None, None, draw.choice(LENGTHS))), draw.choice(NORMS)
    real = np.float64 if dtype == "f64" else np.float32

    def oracle() -> Array:
        if name == "irfft" and n is None and sizes[axis] == 1:
            raise Refusal(name, written(x.array.shape))
        numbers = x.array.astype(float)
        result = getattr(np.fft, name)(numbers if is_real else numbers @ [1, 1j], n, axis, norm)
        return np.asarray(result if name == "irfft" else np.stack((result.real, result.imag), -1), real)
    expression = call(name, [x], oracle, n=n, axis=axis, norm=NORMS.index(norm))
    if not isinstance(expression.value, Refusal) and expression.array.size:
        largest = float(np.abs(expression.array).max())
        expression.tolerance = 2.0**(-52 if dtype == "f64" else -23) * (2 + math.log2(n or sizes[axis])) * largest
    return expression


for direction in ("fft", "ifft", "rfft", "irfft"):
    CASES[direction] = partial(transform, direction)
