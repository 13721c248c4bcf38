"""Graphs in compressed rows, whose degrees follow a power law."""
import numpy as np

from call import Call, benchmark
from inputs import below, graph, uniform


@benchmark(cpu=1 << 16, gpu=1 << 21)
def pagerank(n: int) -> Call:
    starts, edges = graph(n)
    return Call([n], {"starts": starts, "edges": edges, "ranks": uniform(n), "degrees": np.diff(starts)}, """
        float sum = 0;
        for (int k = starts[x]; k < starts[x + 1]; k++) sum += ranks[edges[k]] / degrees[edges[k]];
        return 0.15 / n + 0.85 * sum;""", {"n": n})


@benchmark(cpu=1 << 16, gpu=1 << 21)
def frontier(n: int) -> Call:
    """A level of a breadth-first search: each node that is not yet reached looks for a neighbour that just was."""
    starts, edges = graph(n)
    levels = np.maximum(below(20, n) - 16, -1)
    return Call([n], {"starts": starts, "edges": edges, "levels": levels, "level": 3}, """
        if (levels[x] >= 0) return levels[x];
        for (int k = starts[x]; k < starts[x + 1]; k++) {
          if (levels[edges[k]] == level) return level + 1;
        }
        return -1;""", returns="i4")


@benchmark(cpu=1 << 16, gpu=1 << 21)
def relax(n: int) -> Call:
    """A round of Bellman and Ford's shortest paths, in which each node offers its distance to its neighbours."""
    starts, edges = graph(n)
    arguments = {"starts": starts, "edges": edges, "costs": below(100, len(edges)), "known": below(9999, n)}
    return Call([n], arguments | {"next": below(9999, n)}, """
        for (int k = starts[x]; k < starts[x + 1]; k++) Atomics.min(next, edges[k], known[x] + costs[k]);""",
                writes="next")


@benchmark(cpu=1 << 11, gpu=1 << 18)
def triangles(n: int) -> Call:
    """How many neighbours the two ends of each edge share."""
    starts, edges = graph(n)
    sources = np.repeat(np.arange(n, dtype="i4"), np.diff(starts))
    return Call([len(edges)], {"starts": starts, "edges": edges, "sources": sources}, """
        int i = starts[sources[x]], iEnd = starts[sources[x] + 1], j = starts[edges[x]], jEnd = starts[edges[x] + 1];
        int shared = 0;
        while (i < iEnd && j < jEnd) {
          if (edges[i] < edges[j]) i++;
          else if (edges[i] > edges[j]) j++;
          else { shared++; i++; j++; }
        }
        return shared;""", returns="i4")


@benchmark(cpu=1 << 16, gpu=1 << 23)
def roots(n: int) -> Call:
    """The root of each node in a forest of disjoint sets."""
    nodes = np.arange(n, dtype="i4")
    return Call([n], {"parents": np.where(below(8, n) == 0, nodes, np.maximum(nodes - below(999, n, seed=1), 0))}, """
        int node = x;
        while (parents[node] != node) node = parents[node];
        return node;""", returns="i4")
