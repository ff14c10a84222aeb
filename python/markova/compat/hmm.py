"""hmmlearn's five models, with its arguments, attributes and methods.

Every model takes these arguments:

    n_components: The number of states.
    startprob_prior, transmat_prior: Dirichlet concentrations, each at least 1.
    algorithm: How `decode` and `predict` choose states: "viterbi" or "map".
    random_state: A seed or a NumPy generator, for `fit` and `sample`.
    n_iter: The most iterations; if None, as many as it takes to converge, up to 1000.
    tol: Stop when an iteration gains less log-likelihood. If None, that of `markova.fit`; but 0.01
        where every starting parameter and `n_iter` are given.
    verbose: Print each iteration's log-likelihood to standard error.
    params: A letter for each attribute that `fit` updates: "s" for `startprob_`, "t" for
        `transmat_`, and the first letter of each of the model's own.
    init_params: Likewise, those for which it finds a start. It finds one for any that is not set.
    implementation: "log" or "scaling". It has no effect: the one implementation is exact.
"""

from markova.compat._discrete import CategoricalHMM, MultinomialHMM, PoissonHMM
from markova.compat._gaussian import GMMHMM, GaussianHMM

__all__ = ["GMMHMM", "CategoricalHMM", "GaussianHMM", "MultinomialHMM", "PoissonHMM"]

# Pickles then name the public module.
for _name in __all__:
    globals()[_name].__module__ = __name__
