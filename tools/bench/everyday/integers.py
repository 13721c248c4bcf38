"""Number theory, checksums and random numbers."""
import numpy as np

from call import Call, benchmark
from inputs import below


@benchmark(cpu=1 << 14, gpu=1 << 22)
def collatz(n: int) -> Call:
    return Call([n], {"first": 1}, """
        long value = first + x;
        int steps = 0;
        for (; value != 1; steps++) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        return steps;""", returns="i4")


@benchmark(cpu=1 << 16, gpu=1 << 21)
def primes(n: int) -> Call:
    return Call([n], {"first": 100001}, """
        int value = first + 2 * x;
        for (int divisor = 3; divisor * divisor <= value; divisor += 2) {
          if (value % divisor == 0) return 0;
        }
        return 1;""", returns="u1")


@benchmark(cpu=1 << 15, gpu=1 << 23)
def powers(n: int) -> Call:
    """Powers modulo a prime, whose products need 52 bits."""
    return Call([n], {"bases": below(1 << 25, n), "exponents": below(1 << 20, n, seed=1)}, """
        long power = 1, base = bases[x];
        for (int e = exponents[x]; e > 0; e >>= 1) {
          if (e & 1) power = power * base % 67108859;
          base = base * base % 67108859;
        }
        return power;""", returns="i4")


@benchmark(cpu=1 << 12, gpu=1 << 20)
def checksums(n: int) -> Call:
    """The CRC-32 of each packet of 200 bytes."""
    table = np.arange(256, dtype="u4")
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * np.uint32(0xEDB88320)
    return Call([n], {"packets": below(256, n, 200, dtype="u1"), "table": table}, """
        uint crc = 0xFFFFFFFF;
        for (int k = 0; k < 200; k++) crc = table[(crc ^ packets[x][k]) & 255] ^ (crc >>> 8);
        return ~crc >>> 0;""", returns="u4")


@benchmark(cpu=1 << 12, gpu=1 << 21)
def prices(n: int) -> Call:
    """A Monte Carlo path of a share for each cell, with its own generator, and an option on its mean."""
    return Call([n], {"volatility": 0.03}, """
        uint state = Math.imul(x + 1, 747796405) >>> 0;
        const draw = () => {
          state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
          return ((state >>> 8) + 1) / 16777216.0;
        };
        float price = 100, sum = 0;
        for (int day = 0; day < 64; day++) {
          float radius = Math.sqrt(-2 * Math.log(draw()));
          price *= Math.exp(volatility * radius * Math.cos(6.2831853 * draw()));
          sum += price;
        }
        return Math.max(sum / 64 - 100, 0);""")
