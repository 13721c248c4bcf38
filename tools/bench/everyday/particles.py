"""Particles, and grids that they move on."""
import math

import numpy as np

from call import Call, benchmark
from inputs import field, starts_of, uniform


@benchmark(cpu=1 << 18, gpu=1 << 24)
def deposit(n: int) -> Call:
    """Shares each particle's mass among the four nearest points of a grid."""
    side = math.isqrt(n) // 4
    return Call([n], {"points": uniform(n, 2), "mass": np.zeros((side + 1, side + 1), "f4")}, """
        float u = points[x][0] * side, v = points[x][1] * side;
        int i = Math.floor(u), j = Math.floor(v);
        float s = u - i, t = v - j;
        Atomics.add(mass[j], i, (1 - s) * (1 - t));
        Atomics.add(mass[j], i + 1, s * (1 - t));
        Atomics.add(mass[j + 1], i, (1 - s) * t);
        Atomics.add(mass[j + 1], i + 1, s * t);""", {"side": side}, writes="mass")


@benchmark(cpu=1 << 18, gpu=1 << 24)
def drift(n: int) -> Call:
    """Moves each particle with the wind, which is interpolated from a grid."""
    side = math.isqrt(n) // 4
    return Call([n], {"points": uniform(n, 2), "wind": field(side + 1, side + 1, 2), "dt": 0.01}, """
        float u = points[x][0] * side, v = points[x][1] * side;
        int i = Math.floor(u), j = Math.floor(v);
        float s = u - i, t = v - j;
        const speed = (int c) => {
          return (1 - t) * ((1 - s) * wind[j][i][c] + s * wind[j][i + 1][c])
                 + t * ((1 - s) * wind[j + 1][i][c] + s * wind[j + 1][i + 1][c]);
        };
        return [points[x][0] + dt * speed(0), points[x][1] + dt * speed(1)];""", {"side": side}, components=2)


@benchmark(cpu=1 << 15, gpu=1 << 22)
def neighbours(n: int) -> Call:
    """The density of a fluid at each particle, from those in the nine boxes around it. They are sorted by box."""
    side = math.isqrt(n // 6)
    points = uniform(n, 2) * np.float32(side - 0.01)
    boxes = points[:, 1].astype("i4") * side + points[:, 0].astype("i4")
    starts = starts_of(np.bincount(boxes, minlength=side * side))
    return Call([n], {"points": points[np.argsort(boxes)], "starts": starts}, """
        float px = points[x][0], py = points[x][1], density = 0;
        int column = Math.floor(px), row = Math.floor(py);
        for (int j = Math.max(row - 1, 0); j <= Math.min(row + 1, side - 1); j++) {
          for (int i = Math.max(column - 1, 0); i <= Math.min(column + 1, side - 1); i++) {
            for (int k = starts[j * side + i]; k < starts[j * side + i + 1]; k++) {
              float dx = points[k][0] - px, dy = points[k][1] - py, w = 1 - dx * dx - dy * dy;
              if (w > 0) density += w * w * w;
            }
          }
        }
        return density;""", {"side": side})


@benchmark(cpu=1 << 18, gpu=1 << 25)
def bounce(n: int) -> Call:
    """A step of particles that fall in a box. Each has a place and a speed."""
    return Call([n], {"state": uniform(n, 4), "dt": 0.05}, """
        float vx = state[x][2], vy = state[x][3] - 9.8 * dt;
        float px = state[x][0] + vx * dt, py = state[x][1] + vy * dt;
        if (px > 1) { px = 2 - px; vx = -0.9 * vx; }
        if (py < 0) { py = -py; vy = -0.9 * vy; }
        return [px, py, vx, vy];""", components=4)


@benchmark(cpu=603, gpu=6003)
def advect(n: int) -> Call:
    """Carries smoke along a flow, by looking back to where each cell's content came from."""
    return Call([n, n], {"smoke": field(n, n), "flow": field(n, n, 2), "dt": 3.5}, """
        float u = Math.min(Math.max(x - dt * flow[y][x][0], 0.5), n - 1.5);
        float v = Math.min(Math.max(y - dt * flow[y][x][1], 0.5), n - 1.5);
        int i = Math.floor(u), j = Math.floor(v);
        float s = u - i, t = v - j;
        return (1 - t) * ((1 - s) * smoke[j][i] + s * smoke[j][i + 1])
               + t * ((1 - s) * smoke[j + 1][i] + s * smoke[j + 1][i + 1]);""", {"n": n})
