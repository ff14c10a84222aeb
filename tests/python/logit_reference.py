"""A hidden Markov model with covariates in plain NumPy, from the definitions."""

from itertools import product

import numpy as np
from scipy.special import logsumexp


def log_moves(model, z):
    """T x N x N: the moves out of each row of `z`."""
    table = model.transitions
    table = table.toarray() if hasattr(table, "toarray") else table
    effects = model.covariates
    centred = np.reshape(z, (len(z), -1)) - effects.centre
    with np.errstate(divide="ignore"):
        logits = np.log(table) + np.einsum("ijk,tk->tij", effects.coefficients, centred)
        going_on = np.log(table.sum(axis=1, keepdims=True))
    return logits - logsumexp(logits, axis=2, keepdims=True) + going_on


def log_ends(model):
    with np.errstate(divide="ignore"):
        ending = np.zeros(model.state_count) if model.end is None else np.log(model.end)
        return np.log(model.start), ending


def score(start, moves, evidence):
    """The forward pass alone, normalised at each step."""
    alpha, total = np.exp(start), 0.0
    for move, likelihood in zip(np.exp(moves), np.exp(evidence), strict=True):
        alpha = alpha * likelihood
        total += np.log(alpha.sum())
        alpha = alpha / alpha.sum() @ move
    return total


class Tables:
    """Of one sequence, whose T x N log-likelihoods are `evidence`."""

    def __init__(self, model, evidence, z):
        start, end = log_ends(model)
        moves = log_moves(model, z[:-1]).astype(np.longdouble) if len(z) > 1 else []
        evidence = evidence.astype(np.longdouble)
        alpha, best, beta = [start + evidence[0]], start + evidence[0], [end]
        for move, emitted in zip(moves, evidence[1:], strict=True):
            alpha.append(np.logaddexp.reduce(alpha[-1][:, None] + move, axis=0) + emitted)
            best = (best[:, None] + move).max(axis=0) + emitted
        for move, emitted in zip(moves[::-1], evidence[:0:-1], strict=True):
            beta.append(np.logaddexp.reduce(move + emitted + beta[-1], axis=1))
        self.alpha, self.beta = np.array(alpha), np.array(beta[::-1])
        self.score = np.logaddexp.reduce(self.alpha[-1] + end)
        self.best = (best + end).max()
        self.filtered = np.exp(self.alpha - np.logaddexp.reduce(self.alpha, axis=1)[:, None])
        self.smoothed = np.exp(self.alpha + self.beta - self.score)
        self.xi = np.zeros((len(moves), len(start), len(start)))
        if len(moves):
            after = (evidence + self.beta)[1:, None, :]
            self.xi = np.exp(self.alpha[:-1, :, None] + moves + after - self.score)


def all_paths(model, evidence, z):
    """log P(x, path), in lexicographic order."""
    start, end = log_ends(model)
    moves, steps = log_moves(model, z), np.arange(len(z))
    paths = np.array(list(product(range(model.state_count), repeat=len(z))))
    along = moves[steps[:-1], paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, start[paths[:, 0]] + along + evidence[steps, paths].sum(axis=1) + end[
        paths[:, -1]
    ]
