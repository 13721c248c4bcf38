#!/usr/bin/env python3
"""Times PyTorch on the round trips of polykern-overheads: from pageable memory, through a kernel, and back.

usage: peer_round_trip.py [cuda|cpu]
"""
import statistics
import sys
import time
from collections.abc import Callable

import torch  # type: ignore[import]

CELLS = 1 << 24


def median_ms(trip: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        start = time.perf_counter()
        trip()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[4:])


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
    numbers, kept = torch.rand(CELLS), torch.zeros(CELLS)
    fresh = median_ms(lambda: (2 * numbers.to(device)).cpu())
    reused = median_ms(lambda: kept.copy_(2 * numbers.to(device)))
    print(f"PyTorch on {device}, 64 MiB and back: into new memory {fresh:.1f} ms, into kept memory {reused:.1f} ms.")


if __name__ == "__main__":
    main()
