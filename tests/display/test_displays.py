"""Tables and plots for a notebook."""

import lxml.html
import pandas as pd
import pytest
from matplotlib.figure import Figure

import monoopt

MARKUP = "<img src=x> $\\frac$ &amp;"


def problem():
    X = pd.DataFrame({MARKUP: [1, 2, 3, 4]})
    return monoopt.Problem(X, [MARKUP, "low", "low", None], levels=["low", MARKUP], unlabelled="infer")


def test_displays_are_short_tables_in_which_text_stays_text():
    for shown, fact in ((problem(), "Rows4"), (problem().solve(), "1 of 4 rows (0 up, 1 down)")):
        page = lxml.html.fromstring(shown._repr_html_())
        assert fact in page.text_content()
        assert MARKUP in page.text_content()
        assert not page.findall(".//img")


def test_a_result_plots_its_moves_on_the_axes_given():
    ax = Figure().subplots()
    assert problem().solve().plot(ax=ax) is ax
    ax.figure.draw_without_rendering()  # a formula between the dollar signs would fail here
    counts = {text.get_position(): text.get_text() for text in ax.texts}
    assert counts == {(0, 0): "2", (0, 1): "1", (0, 2): "1"}
    assert ax.get_yticklabels()[-1].get_text() == "no label"


@pytest.mark.parametrize(("rare", "levels", "is_said"), [(20, 2, True), (19, 2, False), (20, 3, True)])
def test_the_loss_of_most_of_a_class_is_said_first(rare, levels, is_said):
    y = [0, 1, 0, 0] * rare + [levels - 1] * (levels - 2)
    result = monoopt.relabel(range(len(y)), y, as_is=True)
    first = lxml.html.fromstring(result._repr_html_()).find(".//tr").text_content()
    assert ("class '1' from 20 rows to 0" in first) == is_said
    assert ("--keep-sizes" in first and "regress" in first) == is_said


def test_large_values_that_differ_are_shown_to_differ():
    found = monoopt.audit_model(lambda X: -X[:, 0], [[1_234_567.0], [1_234_568.5]], [0])
    cells = [cell.text for cell in lxml.html.fromstring(found._repr_html_()).iter("td")]
    assert cells[-4:-2] == ["1,234,567", "1,234,568.5"]


def test_a_predictor_shows_its_scale_as_text():
    levels = ["<b>low</b>", "high"]
    predictor = monoopt.Problem([1, 2], levels, levels=levels).fit()
    assert "<b>low</b> < high" in lxml.html.fromstring(predictor._repr_html_()).text_content()
