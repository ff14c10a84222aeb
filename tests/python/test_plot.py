"""What the pictures hold once they are drawn."""

import io
import subprocess
import sys
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, font_manager, pyplot
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.patches import Circle, FancyArrowPatch
from scipy import sparse, stats

import markova as mk

from .conftest import ROOT, two_states

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def quakes():
    return pd.read_csv(ROOT / "examples/earthquakes.csv", index_col="year")["count"]


@pytest.fixture(scope="module")
def fit(quakes):
    return mk.fit(quakes, states=3, emission="poisson")


def sticky(count, stay=0.9, **options):
    moves = np.full((count, count), (1 - stay) / (count - 1))
    np.fill_diagonal(moves, stay)
    emission = mk.Gaussian(20.0 * np.arange(count), np.ones(count))
    return mk.HMM(np.full(count, 1 / count), moves, emission, **options)


def drawn(ax):
    ax.figure.draw_without_rendering()
    return ax


def layer(ax, name):
    [found] = [artist for artist in ax.collections if artist.get_label() == f"_{name}"]
    return found


def boxes_of(ax, name):
    """For each state, a row of left, right and height for each of its rectangles."""
    corners = [path.vertices.reshape(-1, 5, 2)[:, :4] for path in layer(ax, name).get_paths()]
    return [np.column_stack([c[:, 0, 0], c[:, 1, 0], np.ptp(c[:, :, 1], axis=1)]) for c in corners]


def heights_at(ax, name, positions):
    """Positions x states."""
    x = np.asarray(positions, float)[:, None]
    return np.column_stack([((b[:, 0] < x) & (x < b[:, 1])) @ b[:, 2] for b in boxes_of(ax, name)])


def trace(ax):
    return next(line for line in ax.lines if type(line).__name__ == "Trace")


def texts(labels):
    return [label.get_text() for label in labels]


def svg_texts(ax):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.BytesIO(), format="svg")
    return {node.text for node in ElementTree.fromstring(picture.getvalue()).iterfind(".//{*}text")}


def test_states_shade_each_year_by_the_decoded_path(fit, quakes):
    ax = drawn(mk.plot.states(fit, quakes))
    path = fit.model.decode(quakes).states.to_numpy()
    assert np.array_equal(heights_at(ax, "shading", quakes.index) > 0.9, np.eye(3)[path])
    assert np.array_equal(trace(ax).get_xydata(), quakes.reset_index())
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.get_xlim()) == ("year", "count", (1899.5, 2006.5))
    [means] = [artist for artist in ax.collections if isinstance(artist, LineCollection)]
    rate = fit.model.emission.rates[0]
    assert means.get_segments()[0].tolist() == [[1899.5, rate], [1904.5, rate]]


@pytest.mark.parametrize("kind", ["posterior", "filter"])
def test_lanes_are_as_high_as_the_probabilities(fit, quakes, kind):
    ax = drawn(mk.plot.probabilities(fit, quakes, kind=kind, between=(1920, 1960)))
    expected = getattr(fit.model, kind)(quakes).loc[1920:1960]
    assert ax.get_xlim() == (1919.5, 1960.5)
    assert heights_at(ax, "mean", expected.index) / 0.84 == pytest.approx(
        expected.values, abs=0.004
    )


def test_a_state_has_one_colour_in_every_picture(fit, quakes):
    shaded, lanes = mk.plot.states(fit, quakes), mk.plot.probabilities(fit, quakes)
    nodes = [patch for patch in mk.plot.transitions(fit).patches if isinstance(patch, Circle)]
    for colors in (
        layer(shaded, "ribbon").get_facecolor(),
        [patch.get_facecolor() for patch in shaded.get_legend().get_patches()],
        layer(lanes, "mean").get_facecolor(),
        [node.get_facecolor() for node in nodes],
    ):
        assert list(map(to_hex, colors)) == mk.plot.colors(fit) == ["#0072b2", "#e69f00", "#009e73"]


def test_many_states_have_distinct_colours_and_a_colour_bar():
    model = sticky(30)
    ax = mk.plot.states(model, model.sample(200).observations)
    assert len(set(mk.plot.colors(model))) == 30
    assert ax.get_legend() is None
    assert ax.figure.axes[1].get_ylabel() == "state"


def test_one_step_in_a_million_shows_and_zooming_finds_it():
    model, x = sticky(2, 0.9999), np.random.default_rng(0).normal(size=1_000_000)
    x[654_321], x[100_000:150_000] = 20, np.nan
    ax = drawn(mk.plot.states(model, x))
    line = trace(ax).get_xydata()
    assert len(line) < 3000
    assert (np.nanmin(line[:, 1]), np.nanmax(line[:, 1])) == (np.nanmin(x), 20)
    assert np.isnan(line[(line[:, 0] > 101_000) & (line[:, 0] < 148_000), 1]).all()
    [(left, right, _)] = boxes_of(ax, "lone runs")[1]
    assert left < 654_321 < right
    assert (right - left) / 1e6 * ax.bbox.width > 3  # pixels
    lanes = drawn(mk.plot.probabilities(model, x))
    assert heights_at(lanes, "peak", [654_321])[0] == pytest.approx([0.84, 0.84])

    ax.set_xlim(654_300, 654_340)
    assert boxes_of(drawn(ax), "shading")[1][:, :2].tolist() == [[654_320.5, 654_321.5]]
    assert np.array_equal(trace(ax).get_ydata(), x[654_299:654_342])


def test_a_crowded_lane_is_as_high_as_the_share_of_its_state():
    model = two_states(mk.Categorical(np.eye(2), "AC"))
    ax = drawn(mk.plot.states(model, "AAAC" * 50_000))
    assert heights_at(ax, "mean", [777, 123_456]) / 0.84 == pytest.approx(
        np.array([[0.75, 0.25]] * 2), abs=0.01
    )


def test_a_step_that_is_close_in_time_to_its_neighbours_still_shows():
    x = pd.Series([0, 0, 20, 0, 0.0], index=[0, 1000, 1000.001, 1000.002, 2000])
    ax = drawn(mk.plot.states(sticky(2), x))
    [(left, right, _)] = boxes_of(ax, "ribbon")[1]
    assert left <= 1000.001 <= right
    assert (right - left) / np.ptp(ax.get_xlim()) * ax.bbox.width >= 1


def test_symbols_label_their_steps(boxes):
    ax = drawn(mk.plot.states(boxes, ["red", None, "red"]))
    assert texts(ax.get_xticklabels()) == ["red", "", "red"]
    assert texts(ax.get_yticklabels()) == boxes.states
    path = boxes.decode(["red", None, "red"]).states
    assert heights_at(ax, "mean", range(3)).argmax(axis=1).tolist() == path.tolist()


def test_a_value_between_gaps_is_marked():
    x = np.zeros(1000)
    x[[499, 501]] = np.nan
    assert trace(drawn(mk.plot.states(sticky(2), x))).get_markevery() == [500]


def test_few_sequences_have_panels_and_many_are_end_to_end(plane):
    x = [np.full((5 + s, 2), float(s)) for s in range(12)]
    few = mk.plot.states(plane, x[:2]).figure.axes
    assert [ax.get_ylabel() for ax in few] == ["a", "b", "a", "b"]
    assert [ax.get_title("left") for ax in few] == ["sequence 0", "", "sequence 1", ""]
    many = drawn(mk.plot.states(plane, x, columns="B"))
    assert (many.get_xlabel(), many.get_ylabel()) == ("12 sequences, end to end", "b")
    assert np.isnan(trace(many).get_ydata()).sum() == 11
    assert trace(drawn(mk.plot.states(plane, x, sequence=7))).get_ydata().tolist() == [7] * 12


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020-01-30", periods=40),
        pd.date_range("2020-01-30", periods=40, tz="UTC"),
        pd.period_range("2020-01-30", periods=40, freq="D"),
        pd.date_range("2020-01-30", periods=40).strftime("%Y-%m-%d"),
    ],
)
def test_dates_are_drawn_to_scale(index):
    x = pd.Series(np.arange(40.0), index)
    line = trace(drawn(mk.plot.states(sticky(2), x, between=("2020-02", "2020-02"))))
    assert np.array_equal(line.get_xdata(), dates.date2num(pd.date_range("2020-02", periods=29)))
    assert line.get_ydata().tolist() == list(range(2, 31))


def test_between_is_by_the_clock_of_the_data():
    hours = pd.date_range("2020-01-01", periods=72, freq="h", tz="Asia/Tokyo")
    x = pd.Series(np.arange(72.0), hours)
    for day in (("2020-01-02", "2020-01-02"), (hours[24], hours[47].tz_convert("UTC"))):
        line = trace(drawn(mk.plot.states(sticky(2), x, between=day)))
        assert line.get_ydata().tolist() == list(range(24, 48))


def test_steps_at_the_same_time_stand_side_by_side():
    x = pd.Series([0, 1, 2.0], pd.to_datetime(["2020-01-01", "2020-01-01", "2020-01-02"]))
    labels = texts(drawn(mk.plot.states(sticky(2), x)).get_xticklabels())
    assert [text for text in labels if text] == ["2020-01-01", "2020-01-01", "2020-01-02"]


def test_other_times_label_the_steps():
    x = pd.Series(np.arange(8.0), [f"{year}Q{q}" for year in (1951, 1952) for q in range(1, 5)])
    ax = drawn(mk.plot.states(sticky(2), x, between=("1951Q4", "1952Q2")))
    assert [text for text in texts(ax.get_xticklabels()) if text] == ["1951Q4", "1952Q1", "1952Q2"]


def test_a_model_of_returns_shades_the_prices_of_a_mixed_table_saved_newest_first(tmp_path):
    days = pd.date_range("2021-03-01", periods=4)
    prices = {"x": [10.0, 11, 12, 9], "y": [50.0, 40, 45, 46]}
    rows = [(days[t], name, prices[name][t]) for t in (3, 2, 1, 0) for name in prices]
    frame = pd.DataFrame(rows, columns=["Date", "Ticker", "Close"])
    model = mk.fit(frame, states=1, time="Date", group="Ticker", transform="log-return").model
    for ax, name in zip(drawn(mk.plot.states(model, frame)).figure.axes, prices, strict=True):
        assert (ax.get_title("left"), ax.get_ylabel()) == (name, "Close")
        assert trace(ax).get_ydata().tolist() == prices[name][1:]
        assert np.array_equal(trace(ax).get_xdata(), dates.date2num(days[1:]))

    frame.to_csv(tmp_path / "prices.csv", index=False)
    for x in (frame, mk.read_data(tmp_path / "prices.csv", model=model)):
        ax = drawn(mk.plot.states(model, x, sequence="y", transformed=True))
        assert ax.get_ylabel() == "log-return(Close)"
        assert trace(ax).get_ydata() == pytest.approx(np.diff(np.log(prices["y"])))
        assert np.array_equal(trace(ax).get_xdata(), dates.date2num(days[1:]))


def test_residuals_match_scipy_and_statsmodels(fit, quakes):
    from statsmodels.tsa.stattools import acf

    values = fit.model.residuals(quakes).to_numpy()
    over_time, quantiles, lags = drawn(mk.plot.residuals(fit, quakes)).figure.axes
    assert np.array_equal(trace(over_time).get_ydata(), values)
    expected = np.column_stack([stats.norm.ppf((np.arange(107) + 0.5) / 107), np.sort(values)])
    assert quantiles.lines[0].get_xydata() == pytest.approx(expected)
    assert lags.containers[0].datavalues == pytest.approx(acf(values, nlags=20)[1:])


def test_autocorrelation_does_not_cross_between_sequences():
    model = mk.HMM([1], [[1]], mk.Gaussian([0], [1]))
    lags = mk.plot.residuals(model, [1, 1, -1, -1.0], lengths=[2, 2]).figure.axes[2]
    assert lags.containers[0].datavalues == pytest.approx([0.5])


def test_the_fan_is_the_forecast(fit, quakes):
    ax = drawn(mk.plot.forecast(fit, quakes, 5, level=0.9))
    assert ax.get_xlim() == (1946.5, 2011.5)
    for band, level in zip(ax.collections[-2:], (0.9, 0.5), strict=True):
        ahead, corners = fit.model.forecast(quakes, 5, level=level), band.get_paths()[0].vertices
        for h in range(1, 6):
            assert set(corners[corners[:, 0] == 2006 + h, 1]) == {ahead.lower[h], ahead.upper[h]}
    assert texts(ax.get_legend().get_texts())[-3:] == ["median", "90%", "50%"]


def test_a_forecast_takes_a_sequence_that_could_not_end_yet():
    model = mk.HMM([1, 0], [[0, 1], [0, 0.5]], mk.Gaussian([0, 9], [1, 1]), end=[0, 0.5])
    assert mk.plot.forecast(model, [0.5], 2).lines[-1].get_ydata() == pytest.approx([9] * 4)


def test_levels_from_an_iterator():
    ax = drawn(mk.plot.states(sticky(2, transform="difference"), iter([1.0, 2, 22])))
    assert trace(ax).get_ydata().tolist() == [2, 22]


def test_symbols_forecast_the_states_of_the_chosen_sequence(boxes):
    x = [["red"], [], ["white", "white"]]
    ax = drawn(mk.plot.forecast(boxes, x, 3, sequence=2))
    expected = np.vstack([boxes.filter(x[2]), boxes.forecast(x[2], 3).states])
    assert heights_at(ax, "mean", range(5)) / 0.84 == pytest.approx(expected)


def test_history_and_comparison(fit, quakes):
    assert np.array_equal(mk.plot.history(fit).lines[0].get_ydata(), fit.history)
    chosen = mk.fit(quakes, states=range(1, 4), emission="poisson")
    ax = mk.plot.comparison(chosen)
    for line, score in zip(ax.lines, ("bic", "aic"), strict=True):
        expected = [[row.states, getattr(row, score)] for row in chosen.comparison]
        assert line.get_xydata().tolist() == expected
    assert ax.patches[0].get_center()[0] == pytest.approx(2)
    assert mk.plot.comparison(mk.fit_chain("abcab" * 9, order=[1, 2])).get_xlabel() == "order"


def test_arrows_join_the_states_and_keep_rare_ways_out():
    moves = [[0.9997, 0.0003, 0], [1e-5, 0.5, 0.49999], [0.25, 0, 0.25]]
    model = mk.HMM([1, 0, 0], moves, mk.Poisson([1, 2, 3]), list("abc"), end=[0, 0, 0.5])
    ax = mk.plot.transitions(model)
    centres = np.array([patch.center for patch in ax.patches if isinstance(patch, Circle)])
    names, labels = texts(ax.texts[:4]), texts(ax.texts[4:])
    arrows = [patch.get_path().vertices for patch in ax.patches if type(patch) is FancyArrowPatch]
    joined = [
        tuple(names[np.hypot(*(centres - end).T).argmin()] for end in curve[[0, 3]])
        for curve in arrows
    ]
    assert labels.pop() == "1 rare transition not drawn"
    assert dict(zip(joined, labels, strict=True)) == {
        ("a", "a"): "0.9997",
        ("a", "b"): "3e-4",
        ("b", "b"): "0.5",
        ("b", "c"): "0.5",
        ("c", "a"): "0.25",
        ("c", "c"): "0.25",
        ("c", "end"): "0.5",
    }


def test_tangles_second_orders_and_huge_models_are_matrices():
    dense = sticky(6)
    assert np.array_equal(mk.plot.transitions(dense).images[0].get_array(), dense.transitions)
    second = mk.HMM([1, 0], np.full((6, 2), 0.5), mk.Poisson([1, 2]), ["a", "b"], order=2)
    assert texts(mk.plot.transitions(second).get_yticklabels())[1:4] == ["b", "a → a", "a → b"]
    huge = mk.MarkovChain(np.full(20_000, 1 / 20_000), sparse.eye_array(20_000))
    cells = mk.plot.transitions(huge).images[0].get_array()
    assert cells.size < 1e5
    assert (cells.max(axis=1) == 1).all()


def test_every_picture_draws_on_the_axes_it_is_given(fit, quakes):
    figure = matplotlib.figure.Figure()
    for picture in (mk.plot.states, mk.plot.probabilities, mk.plot.residuals, mk.plot.forecast):
        assert picture(fit, quakes, ax=(ax := figure.add_subplot())) is ax
        assert ax.collections
    for picture in (mk.plot.history, mk.plot.transitions):
        assert picture(fit, ax=(ax := figure.add_subplot())) is ax
        assert ax.texts
    assert (len(figure.axes), pyplot.get_fignums()) == (6, [])


def test_text_stays_text():
    names = [r"$5 to $\x", "_<b>&"]
    model = sticky(2, states=names)
    x = pd.Series([0, 20.0], pd.Index(["$a$", "$b$"], name="$t^$"), name="US$ in A$")
    assert {*names, "$a$", "$t^$", "US$ in A$"} <= svg_texts(mk.plot.states(model, x))
    assert set(names) <= svg_texts(mk.plot.probabilities(model, x))
    assert {f"0: {names[0]}", f"1: {names[1]}"} <= svg_texts(mk.plot.transitions(model))


def test_chinese_labels_find_a_font():
    fonts = map(font_manager.get_font, font_manager.findSystemFonts())
    if not any(font.get_char_index(ord("牛")) for font in fonts):
        pytest.skip("no Chinese font is installed")
    model = sticky(2, states=["牛市", "熊市"])
    x = pd.Series([0, 20.0], ["春", "夏"], name="收益")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for ax in (mk.plot.states(model, x), mk.plot.transitions(model, matrix=True)):
            ax.figure.canvas.draw()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_character_that_no_font_has_gets_advice():
    with pytest.warns(UserWarning, match="no installed font.*fonts-noto-cjk"):
        mk.plot.transitions(sticky(2, states=["\U00017000", "b"]))


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda fit, x: mk.plot.states(x, fit), "of an HMM or its fit, not of Series"),
        (lambda fit, x: mk.plot.states(fit, []), "no steps"),
        (lambda fit, x: mk.plot.states(fit, x, sequence="chr2"), "no sequence 'chr2'"),
        (lambda fit, x: mk.plot.states(fit, x, columns="size"), "no column 'size'.*count"),
        (lambda fit, x: mk.plot.states(fit, x, between=(2020, None)), "no steps to draw between"),
        (lambda fit, x: mk.plot.states(fit, x, between=("May", None)), "not a time like 1900"),
        (lambda fit, x: mk.plot.states(fit, x, between=1950), "a first and a last time"),
        (lambda fit, x: mk.plot.states(fit, x, ax="left"), "ax must be"),
        (lambda fit, x: mk.plot.probabilities(fit, x, kind="forward"), "'posterior' or 'filter'"),
        (lambda fit, x: mk.plot.residuals(fit, [None, None]), "every step is missing"),
        (lambda fit, x: mk.plot.forecast(fit, x, lengths=[7, 100]), "which sequence"),
        (lambda fit, x: mk.plot.comparison(fit), r"states=range\("),
        (lambda fit, x: mk.plot.history(fit.model), "not HMM"),
    ],
)
def test_refusals_leave_no_figure(fit, quakes, draw, cause):
    with pytest.raises(mk.Error, match=cause):
        draw(fit, quakes)
    assert pyplot.get_fignums() == []


def test_matplotlib_is_optional():
    script = "import sys; sys.modules['matplotlib'] = None; import markova; print(1); markova.plot"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "1\n"
    assert "ImportError: pictures need matplotlib; install it with" in done.stderr


def test_columns_of_words_have_no_residuals_and_no_fan():
    sky = mk.Categorical([[0.1, 0.9], [0.7, 0.3]], ["sun", "rain"])
    emission = mk.Mixed({"sky": sky, "heat": mk.Gaussian([10, 20], [9, 9])})
    model = mk.HMM([0.5, 0.5], np.full((2, 2), 0.5), emission, columns=["sky", "heat"])
    x = model.sample(20).observations
    assert mk.plot.residuals(model, x).get_ylabel() == "residual of heat"
    assert mk.plot.forecast(model, x).get_ylabel() == "heat"
    with pytest.raises(mk.Error, match="'sky' has no residuals"):
        mk.plot.residuals(model, x, column="sky")


@pytest.mark.parametrize(
    ("emission", "mean"),
    [
        (mk.GaussianMixture([[0.25, 0.75]], [[0, 8]], [[1, 1]]), 6),
        (mk.ZeroInflated(mk.Poisson([10]), [0.3]), 7),
    ],
)
def test_the_level_of_a_state_is_its_mean(emission, mean):
    ax = mk.plot.states(mk.HMM([1], [[1]], emission), np.array([0, 8, 9]))
    [levels] = [one for one in ax.collections if isinstance(one, LineCollection)]
    assert levels.get_segments()[0][:, 1] == pytest.approx(mean)


def test_a_regression_has_a_fan_at_given_regressors():
    model = mk.HMM([1], [[1]], mk.Regression([1], [2], [1]))
    ax = mk.plot.forecast(model, np.ones((5, 2)), 2, regressors=[10, 20])
    assert ax.lines[-1].get_ydata() == pytest.approx([21, 21, 41, 41])
