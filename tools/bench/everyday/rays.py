"""Rendering and geometry."""
import numpy as np

from call import PIXEL, Call, benchmark
from inputs import picture, uniform

CAMERA = """
        float u = float(x) / n - 0.5, v = float(y) / n - 0.5, norm = Math.sqrt(u * u + v * v + 1);
        float dx = u / norm, dy = v / norm, dz = 1 / norm;"""


@benchmark(cpu=160, gpu=3000)
def march(n: int) -> Call:
    """Marches through the distance field of a row of balls on a floor, and shades what it hits."""
    return Call([n, n], {"radius": 0.7}, CAMERA + """
        const scene = (float px, float py, float pz) => {
          float qx = px - 2 * Math.floor(px / 2) - 1, qz = pz - 6;
          return Math.min(Math.sqrt(qx * qx + py * py + qz * qz) - radius, py + 1);
        };
        float t = 0, light = 0.1;
        for (int step = 0; step < 100 && t < 30; step++) {
          float d = scene(t * dx, t * dy, t * dz);
          if (d < 0.001) {
            light = Math.max(scene(t * dx + 0.05, t * dy + 0.07, t * dz - 0.05) * 10, 0) * Math.exp(-0.05 * t);
            break;
          }
          t += d;
        }
        this.color(light, Math.pow(light, 0.8), Math.sqrt(light));""", {"n": n}, returns=PIXEL)


@benchmark(cpu=200, gpu=3000)
def trace(n: int) -> Call:
    """Finds the nearest of 60 spheres along each ray, and shades it."""
    spheres = (uniform(60, 4) * [10, 10, 6, 0.6] + [-5, -5, 8, 0.2]).astype("f4")
    return Call([n, n], {"spheres": spheres}, CAMERA + """
        float nearest = 1.0e30;
        int hit = -1;
        for (int k = 0; k < 60; k++) {
          const s = spheres[k];
          float along = s[0] * dx + s[1] * dy + s[2] * dz;
          float inside = s[3] * s[3] + along * along - (s[0] * s[0] + s[1] * s[1] + s[2] * s[2]);
          if (inside < 0) continue;
          float t = along - Math.sqrt(inside);
          if (t > 0 && t < nearest) { nearest = t; hit = k; }
        }
        if (hit < 0) return float(0);
        return (nearest * dy - spheres[hit][1]) / spheres[hit][3];""", {"n": n})


@benchmark(cpu=120, gpu=2000)
def volume(n: int) -> Call:
    """Looks through a scan of bytes, until the ray leaves it or no more light gets through."""
    side = max(n // 4, 100)
    scan = picture(side * side, side).reshape(side, side, side)
    return Call([n, n], {"scan": scan, "opacity": np.linspace(0, 0.7, 256, dtype="f4") ** 4}, CAMERA + """
        float light = 0, clear = 1;
        for (float t = 0; clear > 0.02; t += 0.5) {
          int i = Math.floor(side * (u + 0.5) + t * dx), j = Math.floor(side * (v + 0.5) + t * dy);
          int k = Math.floor(t * dz);
          if (i < 0 || j < 0 || i >= side || j >= side || k >= side) break;
          int density = scan[k][j][i];
          light += clear * opacity[density] * density / 255;
          clear *= 1 - opacity[density];
        }
        return light;""", {"n": n, "side": side})


@benchmark(cpu=256, gpu=4000)
def clouds(n: int) -> Call:
    """Six octaves of value noise."""
    return Call([n, n], {"zoom": 0.013}, """
        const hash = (int i, int j) => {
          uint h = Math.imul(i, 374761393) + Math.imul(j, 668265263);
          h = Math.imul(h ^ (h >>> 13), 1274126177);
          return float((h ^ (h >>> 16)) & 65535) / 65535;
        };
        const mix = (float a, float b, float t) => a + (b - a) * t * t * (3 - 2 * t);
        float u = x * zoom, v = y * zoom, weight = 0.5, sum = 0;
        for (int octave = 0; octave < 6; octave++) {
          int i = Math.floor(u), j = Math.floor(v);
          sum += weight * mix(mix(hash(i, j), hash(i + 1, j), u - i),
                              mix(hash(i, j + 1), hash(i + 1, j + 1), u - i), v - j);
          u *= 2; v *= 2; weight /= 2;
        }
        return sum;""")


@benchmark(cpu=1 << 14, gpu=1 << 22)
def polygon(n: int) -> Call:
    """Whether each point is inside an outline of 200 corners."""
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    corners = 0.5 + (0.35 + 0.1 * np.sin(7 * angles)) * [np.cos(angles), np.sin(angles)]
    return Call([n], {"points": uniform(n, 2), "corners": corners.T.astype("f4", order="C")}, """
        float px = points[x][0], py = points[x][1];
        bool inside = false;
        for (int i = 0, j = 199; i < 200; j = i++) {
          const a = corners[i], b = corners[j];
          if ((a[1] > py) != (b[1] > py) && px < (b[0] - a[0]) * (py - a[1]) / (b[1] - a[1]) + a[0]) inside = !inside;
        }
        return inside;""")
