"""Times NVIDIA's libraries through PyTorch, for the R scripts, by gpuBenchmark()'s method."""

import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable

try:
    import torch
except ImportError:
    sys.exit("PyTorch is not installed, so cuBLAS is left out.")

Tensor = torch.Tensor

LOOP = 10_000


def multiply_often(a: Tensor, b: Tensor) -> None:
    for _ in range(LOOP):
        a @ b


# R's name for the work, then the peer's name and its way of doing it.
WORK: dict[str, tuple[str, Callable[[Tensor, Tensor], object]]] = {
    "a %*% b": ("cuBLAS", lambda a, b: a @ b),
    "t(a) %*% b": ("cuBLAS", lambda a, b: a.T @ b),
    "a %*% t(b)": ("cuBLAS", lambda a, b: a @ b.T),
    "crossprod(a)": ("cuBLAS", lambda a, b: a.T @ a),
    "a %*% v": ("cuBLAS", lambda a, b: a @ b[:, 0]),
    "a %*% b, host to host": ("PyTorch", lambda a, b: (a.cuda() @ b.cuda()).cpu()),
    "upload": ("pageable", lambda a, b: b.copy_(a)),
    "download": ("pageable", lambda a, b: a.copy_(b)),
    "a %*% b, looped": ("PyTorch", multiply_often),
    "exp(-(a - 0.5)^2/2) * a + 1": ("PyTorch", lambda a, b: torch.exp(-((a - 0.5) ** 2) / 2) * a + 1),
    "a + b": ("PyTorch", lambda a, b: a + b),
    "sum(a)": ("PyTorch", lambda a, b: a.sum().item()),
    "colSums(a)": ("PyTorch", lambda a, b: a.sum(0)),
    "rowSums(a)": ("PyTorch", lambda a, b: a.sum(1)),
    "deepcopy(t(a))": ("PyTorch", lambda a, b: a.contiguous()),
}

# Each takes a general matrix and a positive definite one.
FACTORISATIONS: dict[str, Callable[[Tensor, Tensor], object]] = {
    "chol(s)": lambda a, s: torch.linalg.cholesky(s),
    "solve(a, b)": lambda a, s: torch.linalg.solve(a, s[:, 0]),
    "solve(a)": lambda a, s: torch.linalg.inv(a),
    "qr(a)": lambda a, s: torch.geqrf(a),
    "eigen(s)": lambda a, s: torch.linalg.eigh(s),
    "svd(a)": lambda a, s: torch.linalg.svd(a, driver="gesvd"),
}

# Work that memory bounds, and how many matrices' worth it moves. A copy moves two.
TRAFFIC = {"a %*% v": 1, "a + b": 3, "sum(a)": 1, "colSums(a)": 1, "rowSums(a)": 1, "deepcopy(t(a))": 2}


def median_seconds(call: Callable[[], object], warm_ups: int = 3, times: int = 15) -> float:
    seconds: list[float] = []
    while len(seconds) < warm_ups + times or sum(seconds[warm_ups - 1 : -times]) < 0.1:
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[-times:])


def report_factorisation(key: str, work: str, side: int) -> None:
    torch.backends.cuda.preferred_linalg_library("cusolver")
    a = torch.randn(side, side, dtype=torch.float64, device="cuda").T
    s = (a.T @ a).T
    print(f"{key}|cuSOLVER|{median_seconds(lambda: FACTORISATIONS[work](a, s), 1, 3)}")


def report_sparse(key: str, work: str, path: str) -> None:
    numbers = torch.from_file(path, size=os.path.getsize(path) // 4, dtype=torch.int32).cuda()
    n = int(numbers[0])
    starts, columns = numbers[1 : n + 2].clone(), numbers[n + 2 :].clone()
    values = torch.rand(len(columns), dtype=torch.float64, device="cuda")
    s = torch.sparse_csr_tensor(starts, columns, values, (n, n))
    b = torch.rand(64, n, dtype=torch.float64, device="cuda").T
    others = {"s %*% v": b[:, 0], "s %*% b": b, "s %*% s": s}
    seconds = median_seconds(lambda: s @ others[work])
    if work == "s %*% b":  # cuSPARSE is much faster on a row-major copy
        seconds = min(seconds, median_seconds(lambda: s @ b.contiguous()))
    print(f"{key}|cuSPARSE|{seconds}")


def report_convolution(key: str, work: str) -> None:
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    x, d = (torch.rand(128, 64, 56, 56, device="cuda") for _ in "xd")
    f = torch.rand(64, 64, 3, 3, device="cuda")
    ways: dict[str, Callable[[], object]] = {
        "forward(x, f)": lambda: torch.nn.functional.conv2d(x, f, padding=1),
        "to_data(f, d)": lambda: gradient(d, x, f, [True, False, False]),
        "to_filter(x, d)": lambda: gradient(d, x, f, [False, True, False]),
    }
    print(f"{key}|cuDNN|{median_seconds(ways[work])}")


def gradient(d: Tensor, x: Tensor, f: Tensor, wanted: list[bool]) -> object:
    ones, zeros = [1, 1], [0, 0]
    return torch.ops.aten.convolution_backward(d, x, f, None, ones, ones, ones, False, zeros, 1, wanted)


def report(key: str) -> None:
    work, shape, element = key.split("|")
    if work.startswith("s %*%"):
        return report_sparse(key, work, shape)
    if not element:
        return report_convolution(key, work)
    rows, cols = (int(extent) for extent in shape.split(" x "))
    if work in FACTORISATIONS:
        report_factorisation(key, work, rows)
    if work not in WORK:
        return
    dtype = torch.float64 if element == "double" else torch.float32
    # Column-major, as in R.
    a, b = (torch.rand(cols, rows, dtype=dtype, device="cuda").mul_(2).sub_(1).T for _ in "ab")
    if work.endswith("host to host"):
        a, b = a.cpu(), b.cpu()
    if work in ("upload", "download"):
        a = a.cpu()
    peer, run = WORK[work]
    calls = LOOP if work.endswith("looped") else 1
    print(f"{key}|{peer}|{median_seconds(lambda: run(a, b)) / calls}")
    if work in TRAFFIC:
        traffic = TRAFFIC[work] + (1 / rows if work == "colSums(a)" else 0)
        print(f"{key}|copy bandwidth|{median_seconds(lambda: b.copy_(a)) * traffic / 2}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse")
    torch.backends.cuda.matmul.allow_tf32 = False
    for line in sys.stdin:
        report(line.strip())
