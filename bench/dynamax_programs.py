"""The four operations in JAX, around dynamax's inference functions.

Data is a batch of shape (sequences, steps, columns). Sequences of unequal length come as one
sequence whose transitions restart the chain wherever `is_last` is set, which is exact and spares
dynamax the cost of padding.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from dynamax.hidden_markov_model import inference

import markova as mk
from bench.contender import EM_ITERATIONS, dense

jax.config.update("jax_enable_x64", True)

Tree = tuple[Any, ...]
Program = Callable[[Tree, jax.Array, jax.Array | None], Any]


class Symbols:
    def parameters(self, emission: mk.Emission) -> Tree:
        return (dense(emission.probabilities),)

    def log_likelihoods(self, emission: Tree, x: jax.Array) -> jax.Array:
        return jnp.log(emission[0]).T[x[:, 0]]

    def update(self, emission: Tree, x: jax.Array, weights: jax.Array) -> Tree:
        counts = jax.ops.segment_sum(weights, x[:, 0], emission[0].shape[1]).T
        return (_normalised(counts),)


class DiagonalGaussian:
    def parameters(self, emission: mk.Emission) -> Tree:
        shape = (emission.states, emission.dimensions)
        return emission.means.reshape(shape), emission.covariances.reshape(shape)

    def log_likelihoods(self, emission: Tree, x: jax.Array) -> jax.Array:
        means, variances = emission
        constants = jnp.log(2 * jnp.pi * variances).sum(1)
        if x.shape[1] == 1:
            return -0.5 * ((x - means.T) ** 2 / variances.T + constants)
        # Expanded into matrix products, which is faster than broadcasting for several columns.
        squares = x**2 @ (1 / variances).T - 2 * x @ (means / variances).T
        return -0.5 * (squares + (means**2 / variances).sum(1) + constants)

    def update(self, emission: Tree, x: jax.Array, weights: jax.Array) -> Tree:
        totals = weights.sum(0)[:, None]
        means = weights.T @ x / totals
        return means, weights.T @ x**2 / totals - means**2


class FullGaussian:
    def parameters(self, emission: mk.Emission) -> Tree:
        return emission.means, emission.covariances

    def log_likelihoods(self, emission: Tree, x: jax.Array) -> jax.Array:
        means, covariances = emission
        factors = jnp.linalg.cholesky(covariances)
        whiteners = jnp.linalg.inv(factors)
        shifts = jnp.einsum("nij,nj->ni", whiteners, means)
        white = jnp.einsum("td,nid->tni", x, whiteners) - shifts
        log_roots = jnp.log(jnp.diagonal(factors, axis1=1, axis2=2)).sum(1)
        return -0.5 * ((white**2).sum(2) + x.shape[1] * jnp.log(2 * jnp.pi)) - log_roots

    def update(self, emission: Tree, x: jax.Array, weights: jax.Array) -> Tree:
        shares = weights / weights.sum(0)
        means = shares.T @ x
        moments = jnp.einsum("tni,tj->nij", shares[:, :, None] * x[:, None, :], x)
        return means, moments - means[:, :, None] * means[:, None, :]


Family = Symbols | DiagonalGaussian | FullGaussian


def family_of(emission: mk.Emission) -> Family:
    if emission.family == "categorical":
        return Symbols()
    return FullGaussian() if emission.covariances.ndim == 3 else DiagonalGaussian()


def _normalised(counts: jax.Array) -> jax.Array:
    return counts / counts.sum(-1, keepdims=True)


def _rows(x: jax.Array) -> jax.Array:
    rows = x.reshape(-1, x.shape[-1])
    return rows.astype(jnp.float64) if jnp.issubdtype(x.dtype, jnp.floating) else rows


def _infer(algorithm: Any, family: Family, model: Tree, x: jax.Array, is_last: Any) -> Any:
    """Runs one of dynamax's algorithms on every sequence."""
    start, transitions, emission = model
    likelihoods = family.log_likelihoods(emission, _rows(x)).reshape(*x.shape[:2], -1)
    if is_last is None:
        run = partial(algorithm, start, transitions)
    else:
        run = partial(
            algorithm,
            start,
            None,
            transition_fn=lambda t: jnp.where(is_last[t], start, transitions),
        )
    if len(x) == 1:
        return jax.tree.map(lambda leaf: leaf[None], run(likelihoods[0]))
    return jax.vmap(run)(likelihoods)


def _score(family: Family, *arguments: Any) -> jax.Array:
    return _infer(inference.hmm_filter, family, *arguments).marginal_loglik.sum()


def _decode(family: Family, *arguments: Any) -> jax.Array:
    return _infer(inference.hmm_posterior_mode, family, *arguments).ravel()


def _posterior(smoother: Any, family: Family, *arguments: Any) -> jax.Array:
    return _rows(_infer(smoother, family, *arguments).smoothed_probs)


def _em(smoother: Any, family: Family, model: Tree, x: jax.Array, is_last: Any) -> jax.Array:
    def step(_: int, current: Tree) -> Tree:
        found = _infer(smoother, family, current, x, is_last)
        weights = _rows(found.smoothed_probs)
        if is_last is None:
            starts, moves = found.initial_probs.sum(0), found.trans_probs.sum(0)
        else:
            starts = jnp.roll(is_last, 1) @ weights
            moves = jnp.tensordot(1.0 - is_last[:-1], found.trans_probs[0], 1)
        return _normalised(starts), _normalised(moves), family.update(current[2], _rows(x), weights)

    _, transitions, emission = jax.lax.fori_loop(0, EM_ITERATIONS, step, model)
    return jnp.hstack([transitions, emission[0]])


def modes(family: Family, operation: str) -> dict[str, Program]:
    """Each way that dynamax has to do the operation, by name."""
    if operation in ("score", "decode"):
        return {"dynamax": partial(_score if operation == "score" else _decode, family)}
    program = _posterior if operation == "posterior" else _em
    return {
        "dynamax smoother": partial(program, inference.hmm_smoother, family),
        "dynamax two-filter": partial(program, inference.hmm_two_filter_smoother, family),
    }
