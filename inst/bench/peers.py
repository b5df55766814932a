"""Times NVIDIA's libraries through PyTorch, for peers.R, by gpuBenchmark()'s method."""

import statistics
import sys
import time
from collections.abc import Callable

try:
    import torch
except ImportError:
    sys.exit("PyTorch is not installed, so cuBLAS is left out.")

Tensor = torch.Tensor

# R's name for the work, then the peer's name and its way of doing it.
WORK: dict[str, tuple[str, Callable[[Tensor, Tensor], object]]] = {
    "a %*% b": ("cuBLAS", lambda a, b: a @ b),
    "t(a) %*% b": ("cuBLAS", lambda a, b: a.T @ b),
    "a %*% t(b)": ("cuBLAS", lambda a, b: a @ b.T),
    "crossprod(a)": ("cuBLAS", lambda a, b: a.T @ a),
    "a %*% v": ("cuBLAS", lambda a, b: a @ b[:, 0]),
    "a %*% b, host to host": ("PyTorch", lambda a, b: (a.cuda() @ b.cuda()).cpu()),
}

# Work that memory bounds, and how many matrices' worth it moves. A copy moves two.
TRAFFIC = {"a %*% v": 1}


def median_seconds(call: Callable[[], object]) -> float:
    seconds = []
    for _ in range(3 + 15):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[3:])


def report(key: str) -> None:
    work, shape, element = key.split("|")
    if work not in WORK:
        return
    rows, cols = (int(extent) for extent in shape.split(" x "))
    dtype = torch.float64 if element == "double" else torch.float32
    # Column-major, as in R.
    a, b = (torch.rand(cols, rows, dtype=dtype, device="cuda").mul_(2).sub_(1).T for _ in "ab")
    if work.endswith("host to host"):
        a, b = a.cpu(), b.cpu()
    peer, run = WORK[work]
    print(f"{key}|{peer}|{median_seconds(lambda: run(a, b))}")
    if work in TRAFFIC:
        print(f"{key}|copy bandwidth|{median_seconds(lambda: b.copy_(a)) * TRAFFIC[work] / 2}")


if __name__ == "__main__":
    torch.backends.cuda.matmul.allow_tf32 = False
    for line in sys.stdin:
        report(line.strip())
