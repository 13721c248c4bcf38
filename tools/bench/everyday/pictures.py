"""Pictures of 8 bits."""
from call import PIXEL, Call, benchmark
from inputs import below, image, picture


@benchmark(cpu=1000, gpu=10000)
def grey(n: int) -> Call:
    return Call([n, n], {"photo": picture(n, n, 3)}, """
        const pixel = photo[y][x];
        return (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2] + 128) >> 8;""", returns="u1")


@benchmark(cpu=1001, gpu=10000)
def brighten(n: int) -> Call:
    return Call([n, n], {"photo": picture(n, n), "amount": 40}, """
        return Math.min(photo[y][x] + amount, 255);""", returns="u1")


@benchmark(cpu=500, gpu=5000)
def halve(n: int) -> Call:
    return Call([n, n], {"photo": picture(2 * n, 2 * n)}, """
        const pair = (int row) => photo[row][2 * x] + photo[row][2 * x + 1];
        return (pair(2 * y) + pair(2 * y + 1) + 2) >> 2;""", returns="u1")


@benchmark(cpu=999, gpu=9999)
def levels(n: int) -> Call:
    """Takes each byte through a table."""
    return Call([n, n], {"photo": picture(n, n), "table": below(256, 256, dtype="u1")}, """
        return table[photo[y][x]];""", returns="u1")


@benchmark(cpu=601, gpu=6001)
def overlay(n: int) -> Call:
    """Lays a picture with an alpha channel over one without."""
    return Call([n, n], {"front": picture(n, n, 4), "back": picture(n, n, 3, seed=1)}, """
        int alpha = front[y][x][3];
        const mix = (int c) => Math.floor((front[y][x][c] * alpha + back[y][x][c] * (255 - alpha) + 127) / 255);
        return [mix(0), mix(1), mix(2)];""", returns="u1", components=3)


@benchmark(cpu=600, gpu=6000)
def sepia(n: int) -> Call:
    return Call([n, n], {"photo": image(n, n)}, """
        const p = photo[y][x];
        this.color(0.393 * p.r + 0.769 * p.g + 0.189 * p.b, 0.349 * p.r + 0.686 * p.g + 0.168 * p.b,
                   0.272 * p.r + 0.534 * p.g + 0.131 * p.b);""", returns=PIXEL)


@benchmark(cpu=600, gpu=6000)
def video(n: int) -> Call:
    """Makes RGBA of a frame in NV12, which has one colour for four pixels."""
    return Call([n, n], {"luma": picture(n, n), "chroma": picture(n // 2, n // 2, 2)}, """
        const clip = (int v) => Math.min(Math.max((v + 128) >> 8, 0), 255);
        int c = 298 * (luma[y][x] - 16), d = chroma[y >> 1][x >> 1][0] - 128, e = chroma[y >> 1][x >> 1][1] - 128;
        return [clip(c + 409 * e), clip(c - 100 * d - 208 * e), clip(c + 516 * d), 255];""", returns="u1", components=4)


@benchmark(cpu=600, gpu=6000)
def demosaic(n: int) -> Call:
    """Makes RGB of a sensor's Bayer pattern."""
    return Call([n, n], {"raw": picture(n + 2, n + 2)}, """
        const at = (int i, int j) => raw[y + 1 + j][x + 1 + i];
        int own = at(0, 0), row = (at(-1, 0) + at(1, 0)) >> 1, column = (at(0, -1) + at(0, 1)) >> 1;
        int corners = (at(-1, -1) + at(1, -1) + at(-1, 1) + at(1, 1)) >> 2;
        if (y % 2 == 0) {
          if (x % 2 == 0) return [own, (row + column) >> 1, corners];
          return [row, own, column];
        }
        if (x % 2 == 0) return [column, own, row];
        return [corners, (row + column) >> 1, own];""", returns="u1", components=3)


@benchmark(cpu=200, gpu=4000)
def median(n: int) -> Call:
    """The median of 3 x 3, by insertion."""
    return Call([n, n], {"photo": picture(n + 2, n + 2)}, """
        int sorted[9];
        for (int k = 0; k < 9; k++) {
          int value = photo[y + Math.floor(k / 3)][x + k % 3], i = k;
          for (; i > 0 && sorted[i - 1] > value; i--) sorted[i] = sorted[i - 1];
          sorted[i] = value;
        }
        return sorted[4];""", returns="u1")


@benchmark(cpu=301, gpu=4001)
def erode(n: int) -> Call:
    """The darkest pixel within a disc, whose radius is an argument."""
    return Call([n, n], {"photo": picture(n, n), "radius": 3}, """
        int darkest = 255;
        for (int j = -radius; j <= radius; j++) {
          for (int i = -radius; i <= radius; i++) {
            if (i * i + j * j > radius * radius || x + i < 0 || y + j < 0 || x + i >= n || y + j >= n) continue;
            darkest = Math.min(darkest, photo[y + j][x + i]);
          }
        }
        return darkest;""", {"n": n}, returns="u1")


@benchmark(cpu=100, gpu=2000)
def stereo(n: int) -> Call:
    """The shift at which a block of 8 x 8 of the left picture best matches the right one."""
    return Call([n, n], {"left": picture(n + 8, n + 40), "right": picture(n + 8, n + 40, seed=1)}, """
        int least = 1 << 30, best = 0;
        for (int shift = 0; shift < 32; shift++) {
          int cost = 0;
          for (int j = 0; j < 8; j++) {
            for (int i = 0; i < 8; i++) cost += Math.abs(left[y + j][x + i] - right[y + j][x + i + shift]);
          }
          if (cost < least) { least = cost; best = shift; }
        }
        return best;""", returns="u1")


@benchmark(cpu=1001, gpu=10001)
def life(n: int) -> Call:
    return Call([n, n], {"cells": below(2, n + 2, n + 2, dtype="u1")}, """
        int alive = 0;
        for (int j = 0; j < 3; j++) for (int i = 0; i < 3; i++) alive += cells[y + j][x + i];
        return alive == 3 || (alive == 4 && cells[y + 1][x + 1] == 1) ? 1 : 0;""", returns="u1")
