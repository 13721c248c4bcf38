"""Resampling of pictures, sound and curves."""
import numpy as np

from call import PIXEL, Call, benchmark
from inputs import below, field, image, picture, uniform


@benchmark(cpu=599, gpu=5999)
def resize(n: int) -> Call:
    """Shrinks a picture of RGB bytes, with bilinear weights."""
    return Call([n, n], {"photo": picture(n * 3 // 2, n * 3 // 2, 3), "scale": 1.4}, """
        float u = (x + 0.5) * scale - 0.5, v = (y + 0.5) * scale - 0.5;
        int i = Math.floor(u), j = Math.floor(v);
        float s = u - i, t = v - j;
        const mix = (int c) => {
          return Math.round((1 - t) * ((1 - s) * photo[j][i][c] + s * photo[j][i + 1][c])
                            + t * ((1 - s) * photo[j + 1][i][c] + s * photo[j + 1][i + 1][c]));
        };
        return [mix(0), mix(1), mix(2)];""", returns="u1", components=3)


@benchmark(cpu=600, gpu=6000)
def rotate(n: int) -> Call:
    """Turns an image about its centre, and takes the nearest pixel."""
    return Call([n, n], {"photo": image(n, n), "angle": 0.4}, """
        float c = Math.cos(angle), s = Math.sin(angle), dx = x - 0.5 * n, dy = y - 0.5 * n;
        int i = Math.round(c * dx - s * dy + 0.5 * n), j = Math.round(s * dx + c * dy + 0.5 * n);
        if (i < 0 || j < 0 || i >= n || j >= n) {
          this.color(0, 0, 0);
        } else {
          const pixel = photo[j][i];
          this.color(pixel.r, pixel.g, pixel.b);
        }""", {"n": n}, returns=PIXEL)


@benchmark(cpu=401, gpu=6001)
def bicubic(n: int) -> Call:
    """Enlarges a map of heights."""
    side = n * 2 // 5
    return Call([n, n], {"heights": field(side, side), "scale": 0.4}, """
        const weight = (float distance) => {
          float d = Math.abs(distance);
          return d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
        };
        const clamp = (int k) => Math.min(Math.max(k, 0), side - 1);
        float u = x * scale, v = y * scale, sum = 0;
        int left = Math.floor(u), top = Math.floor(v);
        for (int j = -1; j <= 2; j++) {
          for (int i = -1; i <= 2; i++) {
            sum += heights[clamp(top + j)][clamp(left + i)] * weight(left + i - u) * weight(top + j - v);
          }
        }
        return sum;""", {"side": side})


@benchmark(cpu=1 << 17, gpu=1 << 24)
def audio(n: int) -> Call:
    """Takes 16-bit sound from 44.1 to 48 kHz, with a bank of 160 filters."""
    return Call([n], {"sound": below(1 << 15, n + 32, dtype="i2"), "filters": uniform(160, 32)}, """
        long time = long(x) * 147;
        int first = Math.floor(time / 160), phase = time % 160;
        float sum = 0;
        for (int k = 0; k < 32; k++) sum += sound[first + k] * filters[phase][k];
        return sum;""")


@benchmark(cpu=160, gpu=2000)
def tomography(n: int) -> Call:
    """Projects the 180 views of a scanner back into a slice."""
    angles = np.radians(np.arange(180, dtype="f4"))
    return Call([n, n], {"views": field(180, 2 * n), "cosines": np.cos(angles), "sines": np.sin(angles)}, """
        float sum = 0;
        for (int k = 0; k < 180; k++) {
          float u = (x - 0.5 * n) * cosines[k] + (y - 0.5 * n) * sines[k] + n;
          int i = Math.floor(u);
          sum += views[k][i] + (u - i) * (views[k][i + 1] - views[k][i]);
        }
        return sum;""", {"n": n})


@benchmark(cpu=1 << 16, gpu=1 << 24)
def curve(n: int) -> Call:
    """Interpolates between uneven knots, which a binary search finds."""
    knots = np.linspace(0, 1, 5000, dtype="f4") ** 2
    return Call([n], {"at": uniform(n), "knots": knots, "values": uniform(5000)}, """
        int low = 0, high = count - 1;
        while (high - low > 1) {
          int middle = Math.floor((low + high) / 2);
          if (knots[middle] <= at[x]) low = middle; else high = middle;
        }
        return values[low] + (values[high] - values[low]) * (at[x] - knots[low]) / (knots[high] - knots[low]);""",
                {"count": 5000})
