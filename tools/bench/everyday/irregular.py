"""Scatter, sparse rows and awkward shapes, each in its simplest form."""
import numpy as np

from call import Array, Call, benchmark
from inputs import below, graph, uniform


def tally(n: int, count: int, dtype: str, operation: str = "") -> Call:
    return Call([n], {"keys": below(count, n).astype(dtype), "bins": np.zeros(count, "i4")}, """
        Atomics.add(bins, keys[x], 1);""", {"count": count}, writes="bins", operation=operation,
                library=lambda keys: keys.histc(count, 0, count).int())


@benchmark(cpu=1 << 20, gpu=1 << 26)
def atomics(n: int) -> Call:
    return tally(n, 256, "i4")


@benchmark(cpu=1 << 20, gpu=1 << 26)
def histogram(n: int) -> Call:
    return tally(n, 1024, "f4", "histogram")


@benchmark(cpu=1 << 20, gpu=1 << 26)
def update(n: int) -> Call:
    return Call([n], {"weights": uniform(n), "slopes": uniform(n, seed=1), "rate": 0.001}, """
        weights[x] -= rate * slopes[x];""", writes="weights")


def sparse_product(starts: Array, columns: Array) -> Call:
    arguments = {"starts": starts, "columns": columns, "values": uniform(len(columns)), "v": uniform(columns.max() + 1)}
    return Call([len(starts) - 1], arguments, """
        float sum = 0;
        for (int k = starts[x]; k < starts[x + 1]; k++) sum += values[k] * v[columns[k]];
        return sum;""")


@benchmark(cpu=1 << 17, gpu=1 << 23)
def short_rows(n: int) -> Call:
    columns = np.clip(np.arange(n, dtype="i4")[:, None] + np.array([-300, -1, 0, 1, 300], "i4"), 0, n - 1)
    return sparse_product(np.arange(n + 1, dtype="i4") * 5, columns.ravel())


@benchmark(cpu=1 << 16, gpu=1 << 21)
def skewed_rows(n: int) -> Call:
    return sparse_product(*graph(n))


@benchmark(cpu=1 << 11, gpu=1 << 16)
def long_rows(n: int) -> Call:
    starts = np.arange(n + 1, dtype="i4") * 500 + below(400, n + 1)
    return sparse_product(starts, below(n, starts[-1]))


@benchmark(cpu=1 << 20, gpu=15 << 20)
def narrow_rows(n: int) -> Call:
    return Call([3, n], {"places": uniform(n, 3), "speeds": uniform(n, 3, seed=1)}, """
        return places[y][x] + 0.1 * speeds[y][x];""")


@benchmark(cpu=1 << 15, gpu=1 << 22)
def features(n: int) -> Call:
    """A weighted sum of each short row."""
    return Call([n], {"rows": uniform(n, 21), "weights": uniform(21)}, """
        float sum = 0;
        for (int k = 0; k < 21; k++) sum += rows[x][k] * weights[k];
        return sum;""")


@benchmark(cpu=1 << 10, gpu=1 << 13)
def column_scan(n: int) -> Call:
    """The kernel is right only as a loop, which visits the cells in order."""
    return Call([n, n], {"terms": uniform(n, n), "sums": np.zeros((n, n), "f4")}, """
        sums[y][x] = y == 0 ? terms[y][x] : sums[y - 1][x] + terms[y][x];""", writes="sums", operation="scan",
                library=lambda terms: terms.cumsum(0))
