"""`ConsensusClassifier` among scikit-learn's own."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from candor.sklearn import ConsensusClassifier
from mixed_frame import mixed_frame
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks([ConsensusClassifier(epochs=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("predictors", [None, RandomForestClassifier(10)])
def test_it_predicts_a_mixed_frame_and_pickles_without_its_rows(predictors):
    x, y, truth = mixed_frame()
    new, _, new_truth = mixed_frame(seed=1)
    model = ConsensusClassifier(predictors=predictors, epochs=10).fit(x, y)
    assert model.score(new, new_truth) > 0.93
    assert ((model.label_scores_ > 0.5) == (y != truth)).mean() > 0.96
    saved = pickle.dumps(model)
    assert x.index[0].encode() + b"\x94" not in saved and b"pandas" not in saved
    assert_array_equal(pickle.loads(saved).predict_proba(new), model.predict_proba(new))
    assert model.predict_proba(new[:1]) == pytest.approx(model.predict_proba(new)[:1], abs=1e-5)
    assert model.predict(new[:5].assign(colour="pink", size=np.nan)).shape == (5,)
    assert np.isfinite(model.predict_proba(new[:1].assign(size=1e9))).all()
    with pytest.raises(ValueError, match="feature names"):
        model.predict(new.drop(columns="size"))


def test_it_is_cross_validated_after_a_vectorizer():
    random = np.random.default_rng(0)
    truth = np.arange(300) % 2
    texts = [" ".join(f"w{n}" for n in random.integers(30, size=8) + 25 * k) for k in truth]
    pipeline = make_pipeline(HashingVectorizer(), ConsensusClassifier(epochs=3))
    assert cross_val_score(pipeline, texts, truth, cv=3, n_jobs=2).min() > 0.95


def test_a_classifier_that_1_1_has_pickled_predicts_as_before():
    stored = Path(__file__).with_name("format_2") / "classifier.pickle.gz"
    model, rows, before = pickle.loads(gzip.decompress(stored.read_bytes()))
    np.testing.assert_allclose(model.predict_proba(rows), before, atol=1e-4)


def test_a_missing_label_and_a_name_for_the_labels_are_named():
    x, y, _ = mixed_frame()
    with pytest.raises(ValueError, match="each row needs a label"):
        ConsensusClassifier().fit(x, y.mask(np.arange(len(y)) == 7))
    with pytest.raises(ValueError, match="must be the labels"):
        ConsensusClassifier().fit(x, "kind")
