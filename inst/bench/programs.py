"""The twins in PyTorch of programs-in-r.R and models.R.

    python3 programs.py <calls to time> <seconds to warm up>

It reads the paths of folders, each named after a program. A folder has the inputs, and gpumat's
result to compare with.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import cupy
import cupyx.scipy.special
import torch
from torch import Tensor

from peers import median_seconds


def squared_distances(x: Tensor, y: Tensor) -> Tensor:
    return torch.addmm((x * x).sum(1)[:, None] + (y * y).sum(1), x, y.T, alpha=-2)


def column_medians(x: Tensor) -> Tensor:
    """torch.median() gives the lower of two middle values, and R their mean."""
    ordered = x.T.sort().values
    return (ordered[:, (len(x) - 1) // 2] + ordered[:, len(x) // 2]) / 2


def spearman(x: Tensor) -> Tensor:
    """It does not look for ties, which the data lacks."""
    order = x.T.argsort()
    numbers = torch.arange(len(x), dtype=x.dtype, device=x.device).expand_as(order)
    return torch.corrcoef(torch.empty_like(x.T).scatter_(1, order, numbers)).abs().sum()


def p_values(r: Tensor) -> Tensor:
    """PyTorch has no t distribution function, so CuPy's incomplete beta function stands in."""
    p = torch.from_dlpack(cupyx.scipy.special.betainc(250.0, 0.5, cupy.from_dlpack(1 - r[:, 0] ** 2)))
    p = p.sort().values
    return torch.stack([p[0], p.sum()])


def neighbours(x: Tensor) -> Tensor:
    return (squared_distances(x, x).argsort()[:, 1:11] + 1).sum()


def medians(x: Tensor) -> Tensor:
    return column_medians(x).abs().sum()


def k_means(x: Tensor, count: int = 32) -> Tensor:
    x = x.contiguous()
    centres = x[:count]
    for _ in range(20):
        nearest = torch.addmm((centres * centres).sum(1), x, centres.T, beta=-0.5).argmax(1)
        sums = torch.zeros_like(centres).index_add_(0, nearest, x)
        centres = sums / torch.bincount(nearest, minlength=count)[:, None]
    return (centres * centres).sum()


def network(x: Tensor, y: Tensor, w: Tensor, v: Tensor) -> Tensor:
    for first in range(0, len(x) - 255, 256):
        batch = x[first : first + 256]
        hidden = (batch @ w).relu()
        error = (hidden @ v - y[first : first + 256]) / 256
        w = torch.addmm(w, batch.T, (error @ v.T) * (hidden > 0), alpha=-0.001)
        v = torch.addmm(v, hidden.T, error, alpha=-0.001)
    return torch.stack([(w * w).sum(), (v * v).sum()])


def conjugate_gradients(a: Tensor, b: Tensor) -> Tensor:
    r = p = b[:, 0]
    x = torch.zeros_like(r)
    size = r @ r
    for _ in range(300):
        q = torch.addmv(p, a.T, a @ p, beta=len(a) / 100)
        alpha = size / (p @ q)
        x = x + alpha * p
        r = r - alpha * q
        last, size = size, r @ r
        p = r + size / last * p
    return x @ x


def mixed_model(z: Tensor, y: Tensor) -> Tensor:
    values, vectors = torch.linalg.eigh(z @ z.T / z.shape[1])
    turned = vectors.T @ y[:, 0]
    h = torch.arange(1, 100, dtype=z.dtype, device=z.device)[:, None] / 100
    variances = h * values + 1 - h
    deviances = len(y) * (turned**2 / variances).sum(1).log() + variances.log().sum(1)
    weights = 1 / variances[deviances.argmin()]
    markers = vectors.T @ z
    return (((weights * turned) @ markers) ** 2 / (weights @ markers**2)).sum()


def irls(x: Tensor, y: Tensor) -> Tensor:
    beta = x.new_zeros(x.shape[1], 1)
    for _ in range(8):
        p = (x @ beta).sigmoid()
        beta = beta + torch.linalg.solve(x.T @ (x * (p * (1 - p))), x.T @ (y - p))
    return (beta * beta).sum()


def gaussian_process(x: Tensor, y: Tensor, new: Tensor) -> Tensor:
    k = (squared_distances(x, x) / -2).exp()
    k.diagonal().add_(0.1)
    root = torch.linalg.cholesky(k)
    white = torch.linalg.solve_triangular(root, (squared_distances(x, new) / -2).exp(), upper=False)
    means = white.T @ torch.linalg.solve_triangular(root, y, upper=False)
    return torch.stack([(means * means).sum(), (1 - (white * white).sum(0)).sum()])


def bootstrap(x: Tensor) -> Tensor:
    resampled = x[:, 0][torch.randint(len(x), (2000, len(x)), device=x.device)]
    return column_medians(resampled.T).quantile(x.new_tensor([0.025, 0.975]))


def permutation_test(x: Tensor, y: Tensor) -> Tensor:
    shuffled = y[:, 0][torch.rand(5000, len(y), dtype=y.dtype, device=y.device).argsort()].T
    x, shuffled = ((m - m.mean(0)) / m.std(0) for m in (x, shuffled))
    return (x.T @ shuffled).abs().amax(0).quantile(0.95)


def mcmc(x: Tensor, y: Tensor, beta: Tensor) -> Tensor:
    signed = x * (2 * y - 1)

    def posterior(beta: Tensor) -> Tensor:
        return torch.nn.functional.logsigmoid(signed @ beta).sum(0) - (beta * beta).sum(0) / 2

    current = posterior(beta)
    for _ in range(200):
        moved = beta + torch.randn_like(beta) / 50
        proposed = posterior(moved)
        accepts = torch.rand_like(current).log() < proposed - current
        beta = torch.where(accepts, moved, beta)
        current = torch.where(accepts, proposed, current)
    return current.mean()


def nmf(x: Tensor, w: Tensor, h: Tensor) -> Tensor:
    for _ in range(50):
        h = h * (w.T @ x) / (w.T @ w @ h)
        w = w * (x @ h.T) / (w @ (h @ h.T))
    return torch.addmm(x, w, h, alpha=-1).square().sum()


def randomised_svd(x: Tensor, start: Tensor) -> Tensor:
    q = torch.linalg.qr(x @ start).Q
    for _ in range(3):
        q = torch.linalg.qr(x @ torch.linalg.qr(x.T @ q).Q).Q
    return torch.linalg.svdvals(x.T @ q)[:3]


def sort(x: Tensor) -> Tensor:
    return x[:, 0].sort().values[0]


def order(x: Tensor) -> Tensor:
    return x.T.argsort(stable=True)[0, 0] + 1


def lm_fit(x: Tensor, y: Tensor) -> Tensor:
    return torch.linalg.lstsq(x, y).solution.square().sum()


def gpu_kmeans(x: Tensor) -> Tensor:
    return k_means(x, 100)


def gpu_knn(x: Tensor) -> Tensor:
    nearest = [squared_distances(part, x).topk(16, largest=False).values for part in x.split(4096)]
    return torch.cat(nearest)[:, 1:].sqrt().sum()


# These draw their own random numbers, so their results agree only roughly.
RANDOM = (bootstrap, permutation_test, mcmc)


def read(path: Path) -> Tensor:
    return torch.from_file(str(path), size=path.stat().st_size // 8, dtype=torch.float64).cuda()


def report(folder: Path) -> None:
    name = folder.name
    program: Callable[..., Tensor] = globals()[name]
    inputs = [read(path).view(-1, int(path.name.split()[1])).T for path in sorted(folder.glob("* * *"))]
    error = (program(*inputs) / read(folder / "result") - 1).abs().max().item()
    if error < (0.05 if program in RANDOM else 1e-7):
        print(f"{name}|PyTorch|{median_seconds(lambda: program(*inputs).cpu())}")
    else:
        print(f"PyTorch's result for {name} differs by {error}.", file=sys.stderr)


for line in sys.stdin:
    report(Path(line.strip()))
