"""Times a job in PyTorch, in float32 with TF32 off. On a GPU it replays a CUDA graph, so Python costs it nothing."""
import math
from typing import Any, Callable

import torch  # type: ignore[import]

from job import Array, Kind, median_ms, uniform


def whole(iteration: Callable[..., Any], iterations: int, inputs: list[Array]) -> Callable[[], Array]:
    def run() -> Array:
        state: Any = inputs
        for _ in range(iterations):
            state = iteration(*state)
        return state if iterations == 1 else state[0]
    return run


def time_calls(run: Callable[[], Array], on_gpu: bool, batch: int, brief: bool) -> float:
    run()
    if not on_gpu:
        return median_ms(run, brief)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()

    def replay() -> None:
        for _ in range(batch):
            graph.replay()
        torch.cuda.synchronize()
    return median_ms(replay, brief) / batch


def measure(kind: Kind, n: int, device: str, compiled: bool, batch: int, brief: bool) -> tuple[Array, dict[str, float]]:
    """The result as a NumPy array, and the milliseconds of each way to run the job."""
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    inputs = [uniform(torch.arange(math.prod(shape), device=device), seed).reshape(shape)
              for seed, shape in enumerate(kind.inputs(n).values(), 1)]
    ways = {"PyTorch": whole(kind.peer, kind.iterations, inputs)}
    if compiled:
        torch.compiler.reset()
        ways["torch.compile"] = whole(torch.compile(kind.peer), kind.iterations, inputs)
    result = ways["PyTorch"]().cpu().numpy()
    times = {name: time_calls(run, device == "cuda", batch, brief) for name, run in ways.items()}
    torch.cuda.empty_cache()
    return result, times
