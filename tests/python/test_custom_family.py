"""Families that users write. The example also has a case in the kit."""

import runpy
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import markova as mk

from .family_cases import CASES, EXAMPLE, InverseGaussian, chain, inverse_gaussian

X = np.random.default_rng(0).normal(np.repeat([0, 5, 0, 5], 40))
NORMAL = {
    "log_density": lambda x, mean, variance: (
        -((x - mean) ** 2 / variance + np.log(variance)) / 2 - np.log(2 * np.pi) / 2
    ),
    "statistics": lambda x, mean, variance: (x - mean, (x - mean) ** 2),
    "update": lambda means, mean, variance: (mean + means[0], means[1] - means[0] ** 2),
}


def normal(form=(), **methods):
    form = {"family": "bell", "parameters": {"mu": "location", "v": "variance"}} | dict(form)
    methods = {name: staticmethod(call) for name, call in (NORMAL | methods).items() if call}
    return type("Bell", (mk.CustomFamily,), methods, **form)


def test_the_example_runs(capsys, monkeypatch):
    monkeypatch.setattr(mk.Emission, "_subclasses", dict(mk.Emission._subclasses))
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out.startswith("InverseGaussian(means=[0.")


@pytest.mark.parametrize(
    "options", [{"states": 2}, {"states": 2, "method": "viterbi"}, {"labels": X > 2.5}]
)
def test_a_normal_of_ones_own_fits_like_the_built_in(options):
    normal()
    own, built_in = (mk.fit(X + 1e6, emission=name, **options) for name in ("bell", "gaussian"))
    assert own.log_likelihood == pytest.approx(built_in.log_likelihood, abs=1e-5)
    assert_allclose(own.model.emission.v, built_in.model.emission.covariances, rtol=1e-4)
    assert own.bic == pytest.approx(built_in.bic)


def test_every_method_agrees_with_the_built_in():
    own, built_in = chain(normal()([0, 5], v=[1, 2])), chain(mk.Gaussian([0, 5], [1, 2]))
    for method in ("forward", "backward", "filter", "posterior"):
        assert_allclose(getattr(own, method)(X), getattr(built_in, method)(X), atol=1e-9)
    assert_array_equal(own.decode(X).states, built_in.decode(X).states)
    assert_allclose(own.explain(X[:4]).xi, built_in.explain(X[:4]).xi)
    assert_array_equal(own.best_paths(X, 3).states, built_in.best_paths(X, 3).states)
    assert own.forecast(X).mean is None


def test_the_search_avoids_a_collapse_and_a_fit_reports_one():
    bell = normal()
    x = np.r_[X, np.full(3, 9.0)]
    assert mk.fit(x, states=3, emission="bell").notes == mk.fit(x, states=3).notes == []
    forced = mk.fit(x, init=chain(bell([2, 9], [9, 0.01])))
    assert any("collapsed" in note for note in forced.notes)
    assert "floor" in mk.fit(np.full(9, 0.7), states=1, emission="inverse_gaussian").notes[0]


def test_blocks_are_large_and_have_no_gaps():
    sizes = []
    bell = normal(log_density=lambda x, *theta: sizes.append(np.isfinite(x).sum()) or 0 * x)
    chain(bell([0, 5], [1, 2])).score(np.tile([0.5, np.nan], 50_000))
    assert sum(sizes) == 2 * 50_000
    assert len(sizes) <= 4


def test_threads_change_nothing_and_do_not_lock():
    x = CASES["custom"].sample(300)
    fits = {}

    def run(threads):
        fits[threads] = mk.fit(x, states=2, emission="inverse_gaussian", threads=threads)
        fits[threads].model.stream().forecast(steps=70)

    workers = [threading.Thread(target=run, args=(count,), daemon=True) for count in (1, 4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert not any(worker.is_alive() for worker in workers)
    assert fits[1].history.tolist() == fits[4].history.tolist()


def test_in_a_mixed_column_and_the_bootstrap():
    truth = chain(mk.Mixed({"wait": InverseGaussian([1, 4], [6, 20]), "n": mk.Poisson([1, 3])}))
    table = pd.DataFrame(truth.sample(400).observations, columns=["wait", "n"])
    table.iloc[5, 0] = np.nan
    waits = [np.nan_to_num(inverse_gaussian(*p).logpdf(table.wait)) for p in ((1, 6), (4, 20))]
    expected = np.column_stack(waits) + stats.poisson([1, 3]).logpmf(table[["n"]])
    assert truth.score(table) == pytest.approx(chain(mk.Precomputed(2)).score(expected))
    assert_allclose(truth.stream().extend(table).filtered, truth.filter(table), atol=1e-10)
    fit = mk.fit(table, states=2, emission={"wait": "inverse_gaussian", "n": "poisson"})
    assert isinstance(fit.model.emission["wait"], InverseGaussian)
    interval = mk.bootstrap(fit.model, table, replicates=20)["wait.means"]
    assert (abs(interval.estimate - [1, 4]) < 4 * interval.standard_error).all()
    table.iloc[7, 0] = -1
    with pytest.raises(mk.Error, match="step 7, column 'wait': -1 is not positive"):
        truth.score(table)


def test_several_columns_of_counts_with_a_distribution():
    class Shares(
        mk.CustomFamily,
        family="shares",
        parameters={"p": ("distribution", 3)},
        support="counts",
        columns=3,
    ):
        @staticmethod
        def log_density(x, p):
            return (special.xlogy(x, p) - special.gammaln(x + 1)).sum(axis=1) + special.gammaln(13)

        statistics = staticmethod(lambda x, p: x.T)
        update = staticmethod(lambda means, p: means / means.sum())
        sample = staticmethod(lambda random, rows, p: random.multinomial(12, p, rows))

    x = chain(Shares(CASES["multinomial"].emission.probabilities)).sample(300).observations
    assert x.dtype.kind == "i"
    own, built_in = (mk.fit(x, states=2, emission=name) for name in ("shares", "multinomial"))
    assert own.bic == pytest.approx(built_in.bic)


def test_a_file_names_a_family_and_nothing_more():
    text = mk.to_json(CASES["custom"].model).replace("inverse_gaussian", "this")
    with pytest.raises(mk.Error, match=r"no emission family 'this'.*registered first"):
        mk.from_json(text)


def test_a_model_keeps_the_definition_that_it_was_made_with():
    model = chain(normal()([0, 5], [1, 2]))
    before = model.score(X)
    normal(log_density=lambda x, *theta: 0 * x)
    assert model.score(X) == before


@pytest.mark.parametrize("method", ["log_density", "statistics", "update", "start"])
def test_exceptions_pass_through(method):
    normal(**{method: lambda *arguments: {}["mine"]})
    with pytest.raises(KeyError, match="mine"):
        mk.fit(X, states=2, emission="bell", threads=4)


def fitted(**options):
    return mk.fit(X, states=2, emission="bell", **options)


def sampled():
    return chain(mk.Emission("bell", mu=[0, 5], v=[1, 2])).sample(9)


def checked():
    return chain(mk.Emission("bell", mu=[0, 5], v=[1, 2])).residuals(X)


@pytest.mark.parametrize(
    ("methods", "use", "message"),
    [
        ({"log_density": lambda x, m, v: np.log(x)}, fitted, "returned -?nan at -.*with mu = "),
        ({"log_density": lambda x, m, v: x + np.inf}, fitted, "returned inf"),
        ({"log_density": lambda x, m, v: x.sum()}, fitted, r"shape \(1\), but it must be \(160\)"),
        ({"log_density": lambda x, m, v: None}, fitted, "must be real numbers"),
        ({"statistics": lambda x, m, v: np.c_[x, x]}, fitted, r"it must be \(2, 160\)"),
        ({"statistics": None, "update": None}, fitted, "defines no statistics"),
        ({"update": lambda means, m, v: m}, fitted, "tuple of one state's mu, v"),
        ({"update": lambda means, m, v: (m, np.nan)}, fitted, "update of bell returned.*v = nan"),
        ({"start": lambda x: (np.inf, 1)}, fitted, "start of bell returned mu = inf"),
        ({}, lambda: mk.fit(X, init=fitted().model, freeze="mu"), "frozen all together"),
        ({}, sampled, "defines no sample"),
        ({"sample": lambda random, rows, m, v: np.full(rows, np.nan)}, sampled, "not finite"),
        ({"sample": lambda random, rows, m, v: np.ones(99)}, sampled, r"shape \(99\)"),
        ({}, checked, "need a cdf"),
        ({"cdf": lambda x, m, v: 2}, checked, "cdf of bell returned 2"),
        ({}, lambda: mk.Emission("bell", mu=[0], v=[-1]), r"v\[0\] is -1, but it must be positive"),
        ({}, lambda: mk.fit(np.c_[X, X], states=2, emission="bell"), "have 2 columns"),
        ({}, lambda: normal({"family": "gamma"}), "built-in family"),
        ({}, lambda: normal({"family": "a.b"}), "letters, digits and underscores"),
        ({}, lambda: normal({"parameters": {"start": "real"}}), "name is in use"),
        ({}, lambda: normal({"parameters": {"mu": "any"}}), "range of mu"),
        ({}, lambda: normal(update=None), "both statistics and update"),
    ],
)
def test_mistakes_are_named(methods, use, message):
    normal(**methods)
    with pytest.raises(mk.Error, match=message):
        use()


def test_an_update_that_lowers_the_likelihood_is_reported():
    normal(update=lambda means, mean, variance: (mean + means[0], 3 * variance))
    fit = mk.fit(X, states=2, emission="bell")
    assert not fit.converged
    assert "check that the update" in fit.notes[-1]
