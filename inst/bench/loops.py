"""The twins in JAX of loops-in-r.R, each with its whole loop compiled.

    python3 loops.py <calls to time> <seconds to warm up>

It reads the paths of folders, each named after a loop. A folder has the inputs, and gpumat's result
to compare with.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

# R is still running, and has a share of the card.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

jax.config.update("jax_enable_x64", True)


def squared_distances(x: Array, y: Array) -> Array:
    return (x * x).sum(1)[:, None] + (y * y).sum(1) - 2 * x @ y.T


def squared_differences(x: Array, y: Array) -> Array:
    """The same without a product, which lets XLA fuse it into a sum."""
    return sum((x[:, d, None] - y[:, d]) ** 2 for d in range(x.shape[1]))


def hamiltonian_path(x: Array, y: Array, b: Array, p: Array) -> tuple[Array, Array]:
    size = 0.5 / len(x) ** 0.5

    def gradient(b: Array) -> Array:
        return x.T @ (y - jax.nn.sigmoid(x @ b)) - b

    def energy(b: Array, p: Array) -> Array:
        return (b * b + p * p).sum(0) / 2 - jax.nn.log_sigmoid((2 * y - 1) * (x @ b)).sum(0)

    before = energy(b, p)
    p = p + size / 2 * gradient(b)
    for step in range(10):
        b = b + size * p
        p = p + (size if step < 9 else size / 2) * gradient(b)
    return b, before - energy(b, p)


def descent(x: Array, y: Array, steps: int = 1000) -> Array:
    def step(i: Array, b: Array) -> Array:
        return b + (y[:, 0] - jax.nn.sigmoid(x @ b)) @ x / ((i + 1) * len(x))

    return (lax.fori_loop(0, steps, step, jnp.zeros(x.shape[1])) ** 2).sum()


def one_chain(x: Array, y: Array, momenta: Array, u: Array) -> Array:
    def draw(i: Array, b: Array) -> Array:
        end, loss = hamiltonian_path(x, y[:, 0], b, momenta[:, i])
        return jnp.where(jnp.log(u[0, i]) < loss, end, b)

    return (lax.fori_loop(0, 200, draw, jnp.zeros(20)) ** 2).sum()


def many_chains(x: Array, y: Array, momenta: Array, u: Array) -> Array:
    def draw(i: Array, b: Array) -> Array:
        end, loss = hamiltonian_path(x, y, b, lax.dynamic_slice_in_dim(momenta, i * len(u), len(u), 1))
        return jnp.where(jnp.log(u[:, i]) < loss, end, b)

    return (lax.fori_loop(0, 20, draw, jnp.zeros((20, len(u)))) ** 2).sum()


def conjugate_gradients(a: Array, b: Array) -> Array:
    def step(_: Array, now: tuple[Array, ...]) -> tuple[Array, ...]:
        x, r, p, size = now
        q = a @ p
        alpha = size / (p @ q)
        r = r - alpha * q
        return x + alpha * p, r, r + r @ r / size * p, r @ r

    return (lax.fori_loop(0, 300, step, (0 * b, b, b, b @ b))[0] ** 2).sum()


def network(x: Array, y: Array, w: Array, v: Array) -> Array:
    def step(net: tuple[Array, Array], batch: tuple[Array, Array]) -> tuple[tuple[Array, Array], None]:
        (w, v), (x, y) = net, batch
        hidden = jax.nn.relu(x @ w)
        error = (hidden @ v - y) / 256
        return (w - 0.01 * x.T @ (error @ v.T * (hidden > 0)), v - 0.01 * hidden.T @ error), None

    (w, v), _ = lax.scan(step, (w, v), (x.reshape(-1, 256, 64), y.reshape(-1, 256, 10)))
    return jnp.stack([(w * w).sum(), (v * v).sum()])


def lasso(x: Array, y: Array) -> Array:
    rate = 0.5 / (len(x) ** 0.5 + x.shape[1] ** 0.5) ** 2

    def step(_: Array, b: Array) -> Array:
        z = b + rate * ((y[:, 0] - x @ b) @ x)
        return jnp.sign(z) * jnp.maximum(jnp.abs(z) - rate * len(x) ** 0.5, 0)

    return jnp.abs(lax.fori_loop(0, 500, step, jnp.zeros(x.shape[1]))).sum()


def mixture(x: Array) -> Array:
    def step(_: Array, fit: tuple[Array, Array]) -> tuple[Array, Array]:
        centres, sizes = fit
        shares = jnp.exp(x @ centres.T + (jnp.log(sizes) - (centres * centres).sum(1) / 2))
        shares = shares / shares.sum(1, keepdims=True)
        sizes = shares.sum(0)
        return shares.T @ x / sizes[:, None], sizes

    return (lax.fori_loop(0, 100, step, (x[:16], jnp.ones(16)))[0] ** 2).sum()


def sinkhorn(k: Array) -> Array:
    v = lax.fori_loop(0, 500, lambda _, v: 1 / ((1 / (k @ v)) @ k), jnp.ones(len(k)))
    return (jnp.log(v) ** 2).sum()


def particle_filter(moves: Array, y: Array, u: Array) -> Array:
    count = moves.shape[1]

    def step(t: Array, x: Array) -> Array:
        x = 0.9 * x + 0.3 * moves[t]
        weights = jax.scipy.stats.norm.pdf(y[t, 0], 0, jnp.exp(x / 2)) + 1e-6
        wanted = (jnp.arange(count) + u[t, 0]) / count * weights.sum()
        below = jnp.searchsorted(weights.cumsum(), wanted, "right", method="scan_unrolled")
        return x[jnp.minimum(below, count - 1)]

    return (lax.fori_loop(0, 50, step, jnp.zeros(count)) ** 2).sum()


def stencil(heat: Array) -> Array:
    def step(_: Array, u: Array) -> Array:
        return u.at[1:-1, 1:-1].set((u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4)

    return (lax.fori_loop(0, 500, step, heat) ** 2).sum()


def mean_shift(x: Array, distances: Callable[..., Array] = squared_distances) -> Array:
    def step(_: Array, z: Array) -> Array:
        k = jnp.exp(-2 * distances(z, x))
        sums = jnp.stack([(k * column).sum(1) for column in x.T], 1)
        return sums / k.sum(1, keepdims=True)

    return (lax.fori_loop(0, 10, step, x) ** 2).sum()


def tall_gradient(x: Array, y: Array) -> Array:
    return descent(x, y, 20)


wide_gradient = tall_gradient


def kernel_product(x: Array, v: Array, distances: Callable[..., Array] = squared_distances) -> Array:
    return ((jnp.exp(-distances(x, x) / 2) * v[:, 0]).sum(1) ** 2).sum()


def repeated(x: Array, y: Array) -> list[Array]:
    return [jnp.tile(x, (100, 1)), jnp.tile(y, (100, 1))]


# What each side does before its time starts.
PREPARATIONS = {
    "conjugate_gradients": lambda z, b: [z.T @ z / len(z) + 0.01 * jnp.eye(len(z)), b[:, 0]],
    "sinkhorn": lambda x, y: [jnp.exp(-squared_distances(x, y))],
    "particle_filter": lambda moves, y, u: [moves.T, y, u],
    "tall_gradient": repeated,
    "wide_gradient": repeated,
}

# JAX gets the faster of both ways to write these.
WITH_DISTANCES = (mean_shift, kernel_product)

# Rounding can move a particle across a boundary, and the rest then differ too.
TOLERANCES = {"particle_filter": 0.05}


def median_seconds(call: Callable[[], object]) -> float:
    end = time.perf_counter() + float(sys.argv[2])
    while time.perf_counter() < end:
        call()
    seconds = []
    for _ in range(int(sys.argv[1])):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def read(path: Path) -> Array:
    return jnp.asarray(np.fromfile(path).reshape(-1, int(path.name.split()[1])).T)


def seconds_of(twin: Callable[..., Array], inputs: list[Array], folder: Path) -> float:
    compiled = jax.jit(twin)
    error = np.abs(np.asarray(compiled(*inputs)) / np.fromfile(folder / "result") - 1).max()
    if not error < TOLERANCES.get(folder.name, 1e-7):
        raise ValueError(f"its result differs by {error}")
    return median_seconds(lambda: np.asarray(compiled(*inputs)))


def report(folder: Path) -> None:
    twin = globals()[folder.name]
    inputs = [read(path) for path in sorted(folder.glob("* * *"))]
    inputs = PREPARATIONS.get(folder.name, lambda *same: same)(*inputs)
    seconds = seconds_of(twin, inputs, folder)
    if twin in WITH_DISTANCES:
        seconds = min(seconds, seconds_of(lambda *x: twin(*x, squared_differences), inputs, folder))
    print(f"{folder.name}|JAX|{seconds}", flush=True)


def serve(report: Callable[[Path], None]) -> None:
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}", file=sys.stderr)
    for line in sys.stdin:
        try:
            report(Path(line.strip()))
        except (ValueError, RuntimeError) as error:
            print(f"JAX failed at {Path(line.strip()).name}: {error}", file=sys.stderr)


if __name__ == "__main__":
    serve(report)
