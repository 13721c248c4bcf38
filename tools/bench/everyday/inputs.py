"""Data like the real thing, the same on every run. Kernels share it, so none may change it."""
from functools import cache
from typing import Any

import numpy as np

from call import PIXEL, Array


@cache
def uniform(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).random(shape, np.float32)


@cache
def below(limit: int, *shape: int, dtype: Any = "i4", seed: int = 0) -> Array:
    return np.random.default_rng(seed).integers(limit, size=shape, dtype=dtype)


@cache
def picture(rows: int, columns: int, *channels: int, seed: int = 0) -> Array:
    """Bytes with smooth shapes, edges and some noise."""
    y, x, channel = np.ogrid[:509, :503, seed:seed + max(channels, default=1)]
    shapes = 110 + 70 * np.sin(x / 37 + channel) * np.cos(y / 23) + 40 * ((x // 61 + y // 47) % 2)
    tile = (shapes + below(24, *shapes.shape, seed=seed)).astype("u1")
    repeated = np.tile(tile, (rows // 509 + 1, columns // 503 + 1, 1))
    return repeated[:rows, :columns].copy().reshape(rows, columns, *channels)


def image(rows: int, columns: int) -> Array:
    return picture(rows, columns, 4).view(PIXEL)[..., 0]


@cache
def field(rows: int, columns: int, *components: int) -> Array:
    """The same shapes as fractions between -1 and 1."""
    return picture(rows, columns, *components) / np.float32(128) - np.float32(1)


def starts_of(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths)]).astype("i4")


@cache
def graph(nodes: int) -> tuple[Array, Array]:
    """Each node's sorted neighbours, as compressed rows. Degrees follow a power law: half are 4 or less, the mean is
    about 9, and a few reach 2,000."""
    degrees = np.minimum(3 / (1 - uniform(nodes)) ** 0.7, min(2000, nodes)).astype("i4")
    starts = starts_of(degrees)
    ranks = np.arange(starts[-1], dtype="i4") - np.repeat(starts[:-1], degrees)
    gaps = np.repeat(nodes // degrees, degrees)
    return starts, ranks * gaps + below(1 << 30, starts[-1]) % gaps
