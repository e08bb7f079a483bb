"""`candor.audit`, which needs no PyTorch."""

import csv
import os
import pickle
import subprocess
from functools import partial

import candor
import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from mixed_frame import NAMES, mixed_frame
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from three_clouds import CHANCES, CLASS, NUMBERS, POINTS, RANDOM, SHUFFLED

audit = partial(candor.audit, epochs=3)

X, Y, TRUTH = mixed_frame()


@pytest.fixture(scope="module")
def result():
    return candor.audit(X, Y)


def test_a_mixed_frame_with_text_labels(result):
    wrong = Y.to_numpy() != TRUTH
    assert (result.suggested != TRUTH).mean() < 0.03
    assert wrong[result.verdict == "wrong"].mean() > 0.95
    assert wrong[result.suspects[:50]].all()
    assert result.noise_rate == pytest.approx(wrong.mean(), abs=0.03)
    assert sorted(result.to_review) == list(range(len(X)))
    assert result.predictors[:4] == ["ridge", "kernel ridge", "neighbours", "boosted trees"]
    frame = result.to_frame()
    assert frame.index.equals(X.index) and frame.index.name == "ticket"
    assert frame["given"].tolist() == Y.tolist()
    assert_array_equal(frame["score"], result.score)
    assert frame["alternative"].isna().equals(frame["verdict"] == "fine")
    called_wrong = frame[frame["verdict"] == "wrong"]
    assert called_wrong["alternative"].tolist() == called_wrong["suggested"].tolist()


def test_its_forms_show_the_top_suspect_and_keep_text_as_text(result, tmp_path):
    top = X.index[result.suspects[0]]
    result.save_report(tmp_path / "report.html")
    assert os.listdir(tmp_path) == ["report.html"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert top in repr(result) and "<b>é</b>" in repr(result)
    for text in (page, result._repr_html_()):
        assert top in text and "é" in text and "<b>é" not in text
    assert_array_equal(pickle.loads(pickle.dumps(result)).score, result.score)


def test_it_is_the_trainers_pipeline(tmp_path):
    # With so many columns there are no trees, whose library has another version there.
    wide = np.hstack([POINTS, RANDOM.normal(size=(240, 100))]).astype(np.float32)
    np.save(tmp_path / "x.npy", wide)
    np.save(tmp_path / "y.npy", NUMBERS)
    flags = [
        "--features",
        "x.npy",
        "--labels",
        "y.npy",
        "--epochs",
        "3",
        "--seed",
        "5",
        "--out",
        "out",
    ]
    subprocess.run([os.environ["CANDOR_TRAIN"], *flags], cwd=tmp_path, check=True)
    expected = pd.read_csv(tmp_path / "out/suspects.csv").sort_values("row")
    found = audit(wide, NUMBERS, seed=5)
    assert found.score == pytest.approx(expected["score"].to_numpy(), abs=1e-3)
    assert found.verdict.tolist() == expected["verdict"].tolist()


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        pd.DataFrame,
        sparse.coo_matrix,
        np.ndarray.tolist,
        lambda x: x.astype(">f8"),
        lambda x: x[::-1].copy()[::-1],
        lambda x: np.broadcast_to(x, x.shape),
    ],
)
def test_any_form_of_the_same_numbers_on_any_threads_gives_the_same_scores(form):
    assert_array_equal(audit(form(POINTS), NUMBERS, threads=1).score, audit(POINTS, NUMBERS).score)


def test_probabilities_in_place_of_the_rows():
    names = np.array(["b", "c", "a"])
    by_order = candor.audit(names[NUMBERS], probabilities=CHANCES[:, [2, 0, 1]])
    assert by_order.suggested.tolist() == names[CLASS].tolist()
    assert sorted(by_order.suspects[:24]) == list(range(24))
    assert by_order.predictors == ["probabilities"] and "P(a)" in by_order.report
    for named in (
        {"probabilities": pd.DataFrame(CHANCES, columns=names)},
        {"probabilities": CHANCES, "classes": names},
        {"probabilities": pd.DataFrame(CHANCES, columns=names), "classes": sorted(names)},
    ):
        assert candor.audit(y=names[NUMBERS], **named).score == pytest.approx(
            by_order.score, abs=1e-4
        )


def test_probabilities_beside_the_rows_join_the_pool():
    noise = RANDOM.normal(size=(240, 4))
    found = audit(noise, NUMBERS, probabilities=CHANCES)
    assert "probabilities" in found.predictors and (found.suggested == CLASS).mean() > 0.98
    assert (audit(noise, NUMBERS).suggested == CLASS).mean() < 0.92


def test_likely_slips_get_a_warning():
    assert "cross-validation" in audit(POINTS, CLASS, probabilities=CHANCES).warnings[0]
    shifted = pd.Series(NUMBERS, np.arange(5, 245))
    assert "different indexes" in audit(pd.DataFrame(POINTS), shifted).warnings[0]
    answers = pd.Series(CLASS, SHUFFLED)[:60]
    assert audit(POINTS, pd.Series(NUMBERS, SHUFFLED), verified=answers).warnings == []


def test_verified_rows_in_each_form(result, tmp_path):
    rows = result.to_review[:40]
    answers = pd.Series(TRUTH[rows], X.index[rows])
    found = audit(X, Y, verified=answers)
    assert_array_equal(found.score[rows], Y.to_numpy()[rows] != TRUTH[rows])
    assert not set(rows) & set(found.to_review)
    lines = [*zip(rows, TRUTH[rows], Y.iloc[rows], X.index[rows], strict=True), (" ",)]
    for name, separator in ("answers.csv", ","), ("saved.csv", ";"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8-sig") as file:
            writer = csv.writer(file, delimiter=separator)
            writer.writerows([("row", "label", "given", "ticket"), *lines])
    by_place = dict(zip(rows, TRUTH[rows], strict=True))
    for same in (
        answers.to_dict(),
        by_place,
        answers.reindex(X.index).tolist(),
        tmp_path / "answers.csv",
        tmp_path / "saved.csv",
    ):
        assert_array_equal(audit(X, Y, verified=same).score, found.score)
    low, high = audit(
        X, Y, verified=pd.Series(TRUTH, X.index).iloc[audit(X, Y).to_review[:60]]
    ).noise_rate_interval
    assert low < (Y != TRUTH).mean() < high


def test_annotations_as_columns_or_as_lines():
    random = np.random.default_rng(2)
    wide = pd.DataFrame(
        {
            name: np.where(random.random(len(X)) < skill, TRUTH, random.choice(NAMES, len(X)))
            for name, skill in {"good": 0.9, "fair": 0.6, "spam": 0}.items()
        },
        X.index,
    ).mask(random.random((len(X), 3)) < 0.3)
    found = audit(X, annotations=wide)
    assert [own.name for own in found.annotators] == ["spam", "fair", "good"]
    assert (found.suggested == TRUTH).mean() > 0.96
    assert_array_equal(audit(X, annotations=wide.dropna(how="all")).score, found.score)
    by_place = wide.reset_index(drop=True)
    some, all_rows = (
        audit(X.to_numpy(), annotations=a) for a in (by_place.dropna(how="all"), by_place)
    )
    assert_array_equal(some.score, all_rows.score)
    lines = wide.reset_index().melt("ticket", var_name="worker", value_name="label")
    assert_array_equal(
        audit(X, annotations=lines.sample(frac=1, random_state=0)).score, found.score
    )


def test_the_rows_of_a_group_do_not_vouch_for_each_other():
    random = np.random.default_rng(3)
    patient = np.arange(480) // 6
    truth = patient % 2
    labels = np.where(patient < 12, 1 - truth, truth)
    x = pd.DataFrame(3 * random.normal(size=(80, 12))[patient] + random.normal(size=(480, 12)))
    x = x.add_prefix("x").assign(signal=8 * truth + random.normal(size=480))
    grouped = audit(x.assign(patient=[f"p{n}" for n in patient]), labels, groups="patient")
    assert grouped.score[patient < 12].mean() > 0.7 > audit(x, labels).score[patient < 12].mean()


def test_the_labels_own_column_is_no_feature():
    table, expected = X.assign(label=Y), audit(X, Y).score
    assert_array_equal(audit(table, "label").score, expected)
    assert_array_equal(audit(table, Y.to_numpy()).score, expected)
    noise = pd.DataFrame({"a": RANDOM.normal(size=240), "label": NUMBERS})
    for forest in RandomForestClassifier(5), make_pipeline(RandomForestClassifier(5)):
        assert "say little" in audit(noise, "label", predictors=forest).warnings[0]


@pytest.mark.parametrize(
    "form",
    [
        polars.from_pandas,
        pyarrow.table,
        lambda x: x.to_dict("records"),
        lambda x: x.to_dict("list"),
    ],
)
def test_other_libraries_tables(form):
    table = X.assign(label=Y, shop=X["shop"].astype(str) + "a").reset_index(drop=True)
    assert audit(form(table), "label").score == pytest.approx(audit(table, "label").score)


class FirstColumn(LogisticRegression):
    """It reads a class from digits that no other predictor would."""

    def fit(self, x, y):
        return super().fit(np.eye(3)[np.asarray(x)[:, 0].astype(int) % 3], y)

    def decision_function(self, x):
        return super().decision_function(np.eye(3)[np.asarray(x)[:, 0].astype(int) % 3])


def test_a_classifier_that_knows_more_counts():
    x = np.column_stack([3 * RANDOM.integers(300, size=240) + CLASS, RANDOM.normal(size=240)])
    found = audit(x, NUMBERS, predictors=FirstColumn())
    assert "FirstColumn" in found.predictors and (found.suggested == CLASS).mean() > 0.98


def test_any_classifier_joins_on_a_mixed_frame_and_is_seeded():
    own = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression()
    )
    pool = [RandomForestClassifier(10), LinearSVC(), OutputCodeClassifier(LinearSVC()), own]
    first, second = (audit(X, Y.mask(np.arange(len(Y)) < 50), predictors=pool) for _ in "ab")
    assert first.predictors[4:8] == [
        "RandomForestClassifier",
        "LinearSVC",
        "OutputCodeClassifier",
        "LogisticRegression",
    ]
    assert_array_equal(first.score, second.score)
    assert (first.suggested != TRUTH).mean() < 0.04


def test_a_wide_sparse_matrix_is_never_made_dense():
    words = np.hstack(
        [
            RANDOM.integers(20, size=(240, 8)) + 20 * CLASS[:, None],
            RANDOM.integers(10**8, size=(240, 3)),
        ]
    )
    x = sparse.csr_array((np.ones(words.size), words.ravel(), 11 * np.arange(241)), (240, 10**8))
    assert (audit(x, NUMBERS).suggested == CLASS).mean() > 0.97


def test_images_get_their_pictures():
    images = np.random.default_rng(1).integers(100, size=(240, 8, 8), dtype=np.uint8)
    images[range(240), CLASS] += 150
    found = audit(images, NUMBERS)
    assert found.suggested.tolist() == CLASS.tolist() and "data:image/png" in found.report


def test_kinds_gaps_and_dates_can_be_told():
    x = pd.DataFrame({"a": POINTS[:, 0], "zip": CLASS, "day": ["01/02/2020", "03/04/2021"] * 120})
    x.loc[:9, "a"] = np.inf
    with pytest.raises(ValueError, match=r'pass date_order="dmy" or date_order="mdy"'):
        audit(x.drop(columns="a"), NUMBERS)
    with pytest.raises(ValueError, match=r"row 0, column .a. .*missing=\[...\]"):
        audit(x, NUMBERS, date_order="dmy")
    notes = audit(x, NUMBERS, date_order="dmy", missing=[np.inf], kinds={"zip": "category"}).notes
    assert any("categor" in note and "zip" in note for note in notes)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"y": NUMBERS[1:]}, ValueError, "y has 239 rows, but x has 240"),
        ({"y": None}, TypeError, "labels as y"),
        ({"y": "label"}, ValueError, "no such column"),
        ({"y": np.zeros(240)}, ValueError, "one class only"),
        ({"y": [None] * 240}, ValueError, "no labelled row"),
        ({"y": POINTS[:, 0]}, ValueError, "ids or measurements"),
        ({"y": NUMBERS - 1}, ValueError, r"unlabelled=\[-1\]"),
        ({"y": np.array(["a", "b", "nan"])[NUMBERS]}, ValueError, r"unlabelled=\['nan'\]"),
        ({"y": np.eye(3, dtype=int)[NUMBERS].tolist()}, ValueError, "as an array"),
        ({"y": CHANCES}, ValueError, "whole numbers of votes"),
        ({"x": "table.csv"}, TypeError, "read it first"),
        ({"x": POINTS[:0], "y": []}, ValueError, "no rows"),
        ({"x": POINTS * 1j}, ValueError, "complex"),
        ({"x": pd.DataFrame({"v": list(POINTS)})}, TypeError, "'v' holds lists"),
        ({"x": X, "y": Y[::-1]}, ValueError, r"y.loc\[x.index\]"),
        ({"x": None, "probabilities": np.log(CHANCES)}, ValueError, "softmax"),
        (
            {"x": None, "probabilities": np.full((240, 2), 0.5)},
            ValueError,
            "2 columns, but there are 3",
        ),
        (
            {"probabilities": CHANCES, "y": pd.Categorical.from_codes(NUMBERS, list("cab"))},
            ValueError,
            "as classes",
        ),
        ({"verified": {0: 7}}, ValueError, "verified has 7, but the classes"),
        ({"verified": {240: 1}}, ValueError, "from 0 to 239"),
        ({"verified": [1, 2]}, ValueError, "2 entries for 240 rows"),
        ({"verified": pd.Series([1, 2], [5, 5])}, ValueError, "two different answers"),
        (
            {"y": pd.Series(NUMBERS, np.arange(1, 241)), "verified": {3: 1}},
            ValueError,
            "pass a Series",
        ),
        ({"verified": NUMBERS == CLASS}, ValueError, "not be a mask"),
        ({"y": np.eye(2, dtype=int)[NUMBERS % 2].tolist()}, ValueError, "as an array"),
        ({"y": np.column_stack([NUMBERS, CLASS, CLASS])}, ValueError, "pass it as annotations$"),
        ({"probabilities": pd.DataFrame(CHANCES).add_prefix("p")}, ValueError, "as classes"),
        (
            {"y": pd.Series(NUMBERS, SHUFFLED), "verified": pd.Series(CLASS[:60])},
            ValueError,
            "holds places",
        ),
        ({"groups": np.zeros(240)}, ValueError, "one group"),
        ({"groups": [1]}, ValueError, "groups has 1 entries"),
        ({"y": None, "annotations": POINTS}, ValueError, "no annotator's labels"),
        ({"predictors": LinearRegression()}, TypeError, "no classifier"),
        ({"predictors": LogisticRegression(C=-1)}, ValueError, "'C' parameter"),
        ({"kinds": {0: "colour"}}, ValueError, "one of number, boolean"),
        ({"kinds": {"a": "id"}}, ValueError, "which x lacks"),
        ({"threads": 0}, ValueError, "threads is 0"),
        ({"seed": -1}, TypeError, "seed cannot be -1"),
    ],
)
def test_mistakes_get_a_message(arguments, error, words):
    with pytest.raises(error, match=words):
        audit(**{"x": POINTS, "y": NUMBERS} | arguments)


def test_the_cleaned_labels_have_the_corrections_and_the_answers():
    y = NUMBERS.astype(object)
    y[[3, 4]] = None
    result = audit(POINTS, y, verified={3: CLASS[3]})
    assert result.cleaned[3] == CLASS[3] and result.cleaned[4] is None
    wrong = result.verdict == "wrong"
    assert wrong.any() and (result.cleaned[wrong] == CLASS[wrong]).all()
    assert result.to_frame()["cleaned"].tolist()[5:] == np.where(wrong, CLASS, y).tolist()[5:]
