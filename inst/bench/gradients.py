"""The twins in JAX and NumPyro of gradients.R. It is run as loops.py is."""

import time
from collections.abc import Callable
from pathlib import Path

from loops import read, seconds_of, serve, squared_differences, squared_distances

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.linalg import solve_triangular


def logistic(p: Array, x: Array, y: Array) -> Array:
    return -jax.nn.log_sigmoid((2 * y - 1) * (x @ p)).sum()


def process(p: Array, x: Array, y: Array, by_product: bool) -> Array:
    z = x / jnp.exp(p[:5, 0])
    squares = (squared_distances if by_product else squared_differences)(z, z)
    factor = jnp.linalg.cholesky(jnp.exp(p[5] - squares / 2) + jnp.exp(p[6]) * jnp.eye(len(x)))
    return jnp.log(jnp.diag(factor)).sum() + (solve_triangular(factor, y, lower=True) ** 2).sum() / 2


def gradient_seconds(folder: Path, p: Array, x: Array, y: Array, copies: Array) -> float:
    x, y = (jnp.tile(data, (int(copies.item()), 1)) for data in (x, y))
    losses = [logistic]
    if folder.name.startswith("process"):
        losses = [lambda *data, way=way: process(*data, way) for way in (True, False)]

    def seconds_for(loss: Callable[..., Array]) -> float:
        def twin(*inputs: Array) -> Array:
            value, gradient = jax.value_and_grad(loss)(*inputs)
            return jnp.append(value, gradient)

        return seconds_of(twin, [p, x, y], folder)

    return min(map(seconds_for, losses))


def sample(folder: Path, init: Array, x: Array, y: Array, turns: Array) -> None:
    """Leaves the draws of each kind of mass matrix for R, which judges them as it does its own."""
    from numpyro.infer import MCMC, NUTS

    def energy(p: Array) -> Array:
        return logistic(p[:, None], x, y) + (p * p).sum() / 2

    for mass in ("diagonal", "dense"):
        chains = MCMC(
            NUTS(potential_fn=energy, dense_mass=mass == "dense"),
            num_warmup=int(turns.item()),
            num_samples=int(turns.item()),
            num_chains=init.shape[1],
            chain_method="vectorized",
            progress_bar=False,
        )
        for seed in range(2):
            start = time.perf_counter()
            chains.run(jax.random.PRNGKey(seed), init_params=init.T)
            draws = np.asarray(chains.get_samples(group_by_chain=True))
            seconds = time.perf_counter() - start
        draws.transpose(2, 0, 1).tofile(folder / mass)
        print(f"{mass}|NumPyro|{seconds}", flush=True)


def report(folder: Path) -> None:
    inputs = [read(path) for path in sorted(folder.glob("* * *"))]
    if folder.name == "sampler":
        sample(folder, *inputs)
    else:
        print(f"{folder.name}|JAX|{gradient_seconds(folder, *inputs)}", flush=True)


serve(report)
