"""The forms in which `candor.audit` takes labels, and gives them back."""

from functools import partial

import candor
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from three_clouds import CLASS, NUMBERS, POINTS

audit = partial(candor.audit, epochs=3)


@pytest.mark.parametrize(
    "classes",
    [
        [10, 20, 30],
        [-1.5, 0.25, 7.0],
        ["1", "01", "a,b"],
        [1, "1", 2.5],
        [b"a", b"b", b"\xff"],
        [2**70, 2**70 + 1, 3],
        list(pd.date_range("2020", periods=3)),
    ],
)
@pytest.mark.parametrize("container", [list, partial(pd.Series, dtype=object), pd.Categorical])
def test_labels_come_back_as_they_were_given(classes, container):
    found = audit(POINTS, container([classes[n] for n in NUMBERS]))
    assert found.suggested.tolist() == [classes[n] for n in CLASS]
    assert type(found.suggested.tolist()[0]) in {type(value) for value in classes}


def test_numpys_dates_stay_dates():
    assert_array_equal(
        audit(POINTS, NUMBERS.astype("M8[ns]")).suggested.astype("M8[ns]"), CLASS.astype("M8[ns]")
    )
    assert isinstance(audit(POINTS, NUMBERS.astype("M8[ns]")).classes[0], np.datetime64)


def test_a_categorical_stays_one_and_any_index_is_kept():
    index = pd.MultiIndex.from_arrays([CLASS, np.zeros(240)])
    y = pd.Series(pd.Categorical.from_codes(NUMBERS, ["low", "mid", "high", "unused"], True), index)
    frame = audit(POINTS, y).to_frame()
    assert frame["suggested"].dtype == y.dtype and frame.index.equals(index)
    assert_array_equal(frame["suggested"].cat.codes, CLASS)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, "", [], -1])
def test_a_missing_label_is_an_unlabelled_row(gap):
    y = [gap if n >= 200 else label for n, label in enumerate(NUMBERS.tolist())]
    found = audit(POINTS, y, unlabelled=-1)
    assert found.suggested.tolist() == CLASS.tolist()
    assert set(found.verdict[200:]) == {"fine"} and set(found.given[200:]) == {None}


def test_lists_are_candidate_sets_and_so_is_a_mask():
    sets = [[a, (a + 1 + n % 2) % 3] for n, a in enumerate(CLASS.tolist())]
    found = audit(POINTS, sets)
    assert (found.suggested == CLASS).mean() > 0.98 and found.given[1] == tuple(sets[1])
    mask = np.eye(3, dtype=bool)[np.array(sets)].any(1)
    named = audit(POINTS, pd.DataFrame(mask, columns=list("abc")))
    assert_array_equal(named.score, found.score)
    assert named.classes.tolist() == list("abc")


def test_classes_that_differ_in_case_get_a_warning():
    warnings = audit(POINTS, np.array(["oak", "elm", "Oak"])[NUMBERS]).warnings
    assert "'Oak' and 'oak' differ only in case" in warnings[0]


def test_slips_of_spelling_and_decimal_commas_are_read_as_the_trainer_reads_them():
    names = np.array(["oak", "elm", "ash"], object)[NUMBERS]
    slips = names.copy()
    slips[[0, 1, 2]] = names[0].upper(), names[1] + " ", " " + names[2].title()
    amounts = [f"{100 + value:.2f} €".replace(".", ",") for value in POINTS[:, 0]]
    x = pd.DataFrame(POINTS).assign(amount=amounts)
    result = audit(x, slips)
    clean = audit(x.assign(amount=(100 + POINTS[:, 0]).round(2)), names)
    assert_array_equal(result.given, names)
    np.testing.assert_allclose(result.score, clean.score, atol=1e-3)
    assert f"the label {slips[0]!r} counts as {names[0]!r}" in result.notes
    assert audit(x, slips, verified={1: slips[1]}).cleaned[1] == names[1]
    with pytest.raises(ValueError, match="decimals or thousands"):
        audit(x.assign(amount="2,250"), names)
