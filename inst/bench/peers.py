"""Times NVIDIA's libraries through PyTorch, for the R scripts, by their own method.

    python3 peers.py <calls to time> <seconds to warm up>
"""

import os
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable

try:
    import cupy
    import cupy.cublas
    import torch
except ImportError:
    sys.exit("PyTorch or CuPy is not installed, so NVIDIA's libraries are left out.")

Tensor = torch.Tensor

LOOP = 10_000
TIMES, WARM_UP = int(sys.argv[1]), float(sys.argv[2])


def multiply_often(a: Tensor, b: Tensor, calls: int = LOOP) -> None:
    for _ in range(calls):
        a @ b


# R's name for the work, then the peer's name and its way of doing it.
WORK: dict[str, tuple[str, Callable[[Tensor, Tensor], object]]] = {
    "a %*% b": ("cuBLAS", lambda a, b: a @ b),
    "t(a) %*% b": ("cuBLAS", lambda a, b: a.T @ b),
    "a %*% t(b)": ("cuBLAS", lambda a, b: a @ b.T),
    "crossprod(a)": ("cuBLAS gemm", lambda a, b: a.T @ a),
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

# Each takes a general matrix and a positive definite one. The fastest routine counts.
FACTORISATIONS: dict[str, dict[str, Callable[[Tensor, Tensor], object]]] = {
    "chol(s)": {"potrf": lambda a, s: torch.linalg.cholesky(s)},
    "solve(a, b)": {"getrf, getrs": lambda a, s: torch.linalg.solve(a, a[:, 0])},
    "solve(a)": {"getrf, getrs": lambda a, s: torch.linalg.inv(a)},
    "qr(a)": {"geqrf": lambda a, s: torch.geqrf(a)},
    "qr.Q(qr(a))": {"geqrf, orgqr": lambda a, s: torch.linalg.qr(a).Q},
    "eigen(s)": {"syevd": lambda a, s: torch.linalg.eigh(s)},
    "svd(a)": {
        "gesvd": lambda a, s: torch.linalg.svd(a, driver="gesvd"),
        "gesvdj": lambda a, s: torch.linalg.svd(a, driver="gesvdj"),
    },
    "qr.solve(a, b)": {"torch.linalg.lstsq": lambda a, s: torch.linalg.lstsq(a, a[:, :1])},
    "cor(a)": {"torch.corrcoef": lambda a, s: torch.corrcoef(a.T)},
    "distance(a, a)": {"torch.cdist": lambda a, s: torch.cdist(a, a)},
}

# Each takes a general batch or complex matrix, and another that is positive definite if a batch.
ON_ARRAYS: dict[str, tuple[str, Callable[[Tensor, Tensor], object]]] = {
    "fft(a)": ("cuFFT", lambda a, b: torch.fft.fft2(a)),
    "mvfft(a)": ("cuFFT", lambda a, b: torch.fft.fft(a)),
    "a %*% b": ("cuBLAS", lambda a, b: a @ b),
    "batchProduct(a, b)": ("torch.bmm", torch.bmm),
    "batchSolve(a, v)": ("torch.linalg.solve", lambda a, b: torch.linalg.solve(a, b[:, 0])),
    "batchChol(b)": ("torch.linalg.cholesky", lambda a, b: torch.linalg.cholesky(b)),
}

# Work that memory bounds, and how many matrices' worth it moves. A copy moves two.
TRAFFIC = {"a %*% v": 1, "a + b": 3, "sum(a)": 1, "colSums(a)": 1, "rowSums(a)": 1, "deepcopy(t(a))": 2}


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object]) -> float:
    seconds_of(call)
    warmed = 0.0
    while warmed < WARM_UP:
        warmed += seconds_of(call)
    return statistics.median(seconds_of(call) for _ in range(TIMES))


def report_factorisation(key: str, work: str, rows: int, cols: int) -> None:
    torch.backends.cuda.preferred_linalg_library("cusolver")
    a = torch.randn(cols, rows, dtype=torch.float64, device="cuda").T
    s = (a.T @ a).T
    routines = FACTORISATIONS[work].items()
    seconds, routine = min((median_seconds(lambda: run(a, s)), name) for name, run in routines)
    print(f"{key}|{routine}|{seconds}")


def report_product(key: str, work: str, sides: list[int], dtype: torch.dtype) -> None:
    m, k, n = sides

    def noise(rows: int, cols: int, is_transposed: bool) -> Tensor:
        if is_transposed:
            return torch.randn(rows, cols, dtype=dtype, device="cuda")
        return noise(cols, rows, True).T

    a, b = noise(m, k, work.startswith("crossprod,")), noise(k, n, work.startswith("tcrossprod,"))
    if work.endswith("genotypes"):
        a, b = ((x > 0).to(dtype) + (x > 1) for x in (a, b))
    if work == "crossprod(a)":
        print(f"{key}|cuBLAS syrk|{syrk_seconds(b)}")
        return
    in_a_row = re.search(r"(\d+) in a row", work)
    calls = int(in_a_row[1]) if in_a_row else 1
    # The second way gives a column-major result.
    seconds = min(median_seconds(lambda: multiply_often(*x, calls)) for x in ((a, b), (b.T, a.T)))
    print(f"{key}|cuBLAS|{seconds / calls}")


def syrk_seconds(a: Tensor) -> float:
    """It fills only one triangle."""
    operand = cupy.from_dlpack(a)
    out = cupy.empty((a.shape[1], a.shape[1]), dtype=operand.dtype, order="F")
    return median_seconds(lambda: cupy.cublas.syrk("T", operand, out))


def report_relationships(key: str, samples: int, variants: int) -> None:
    """The product alone, of twenty blocks that are on the card already."""
    blocks = [torch.randn(variants // 20, samples, device="cuda") for _ in range(20)]

    def multiply() -> None:
        total = torch.zeros(samples, samples, device="cuda")
        for block in blocks:
            total.addmm_(block.T, block)

    print(f"{key}|PyTorch|{median_seconds(multiply)}")


def report_arrays(key: str, work: str, sides: list[int], element: str) -> None:
    """R's first axis is PyTorch's last."""
    dtype = {"dcomplex": torch.complex128, "fcomplex": torch.complex64}.get(element, torch.float64)
    a = torch.randn(*reversed(sides), dtype=dtype, device="cuda")
    b = a @ a.mT + torch.eye(sides[0], device="cuda") if len(sides) == 3 else a.clone()
    peer, run = ON_ARRAYS[work]
    print(f"{key}|{peer}|{median_seconds(lambda: run(a, b))}")


def report_lines(key: str, work: str, rows: int, cols: int) -> None:
    """Both sides leave their result on the host. For tapply(), `cols` counts the groups."""
    if work.startswith("apply"):
        x = torch.randn(cols, rows, dtype=torch.float64, device="cuda").T
        print(f"{key}|torch.logsumexp|{median_seconds(lambda: torch.logsumexp(x, 1).cpu())}")
        return
    v = torch.randn(rows, dtype=torch.float64, device="cuda")
    g = torch.randint(cols, (rows,), dtype=torch.int32, device="cuda")
    zeros = torch.zeros(cols, dtype=torch.float64, device="cuda")
    print(f"{key}|index_add|{median_seconds(lambda: zeros.index_add(0, g, v).cpu())}")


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
    sides = [int(extent) for extent in shape.split(" x ")]
    if element.endswith("complex") or work.startswith("batch"):
        return report_arrays(key, work, sides, element)
    dtype = torch.float64 if element == "double" else torch.float32
    if len(sides) == 3:
        return report_product(key, work, sides, dtype)
    rows, cols = sides
    if "apply(" in work:
        return report_lines(key, work, rows, cols)
    if work == "gpuGRM":
        return report_relationships(key, rows, cols)
    if work in FACTORISATIONS:
        report_factorisation(key, work, rows, cols)
    if work not in WORK:
        return
    # Column-major, as in R.
    a, b = (torch.rand(cols, rows, dtype=dtype, device="cuda").mul_(2).sub_(1).T for _ in "ab")
    if work.endswith("host to host"):
        a, b = a.cpu(), b.cpu()
    if work in ("upload", "download"):
        a = a.cpu()
    peer, run = WORK[work]
    calls = LOOP if work.endswith("looped") else 1
    print(f"{key}|{peer}|{median_seconds(lambda: run(a, b)) / calls}")
    if work == "crossprod(a)":
        print(f"{key}|cuBLAS syrk|{syrk_seconds(a)}")
    if work in TRAFFIC:
        traffic = TRAFFIC[work] + (1 / rows if work == "colSums(a)" else 0)
        print(f"{key}|copy bandwidth|{median_seconds(lambda: b.copy_(a)) * traffic / 2}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse")
    torch.backends.cuda.matmul.allow_tf32 = False
    for line in sys.stdin:
        report(line.strip())
