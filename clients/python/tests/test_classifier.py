import gc
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayesd import BayesdClassifier


@pytest.fixture
def blobs():
    """Three classes far apart, whose labels the server would take for gaps or for one state."""
    random = np.random.default_rng(1)
    codes = np.arange(300) % 3
    return random.normal(size=(300, 2)) + 8 * codes[:, None], np.array(["NA", "a", "A"])[codes]


def test_cross_validation_of_a_raw_frame_in_other_processes(customers):
    labels = customers.pop("left")
    assert cross_val_score(BayesdClassifier(), customers, labels, cv=2, scoring="roc_auc", n_jobs=2).min() > 0.75


def test_a_pipeline_survives_cloning_and_pickling(blobs):
    pipeline = clone(make_pipeline(StandardScaler(), BayesdClassifier(options={"max_parents": 1}))).fit(*blobs)
    assert pipeline.score(*blobs) > 0.95
    probabilities = pipeline.predict_proba(blobs[0])
    pickled = pickle.dumps(pipeline)
    pipeline[-1].model_.delete()
    np.testing.assert_array_equal(pickle.loads(pickled).predict_proba(blobs[0]), probabilities)
    with pytest.raises(NotFittedError):
        clone(pipeline[-1]).predict(blobs[0])


def test_partial_fit_learns_a_class_that_the_first_batch_lacked():
    rows, labels = [["x"], ["y"], ["z"]] * 400, np.array([5, 6, 7] * 400)
    classifier = BayesdClassifier().partial_fit(rows[:30], [5, 6, 6] * 10, classes=[5, 6, 7])
    assert classifier.predict([["x"]]).tolist() == [5]
    copy = pickle.loads(pickle.dumps(classifier))
    assert copy.partial_fit(rows, labels).predict(rows).tolist() == labels.tolist()
    assert classifier.model_.definition()["rows"] == 30
    with pytest.raises(ValueError, match="not among the classes"):
        copy.partial_fit([["x"]], [8])


def test_partial_fit_leaves_no_fit_to_the_background(blobs):
    rows, labels = blobs
    patchy = rows.copy()
    patchy[::4, 0] = np.nan
    classifier = BayesdClassifier().fit(patchy, labels).partial_fit(rows, labels)
    assert not classifier.model_.definition()["fit"]["stale"]


def test_weights_count_and_unseen_labels_are_gaps():
    classifier = BayesdClassifier().fit([["x"], ["y"]], [False, True], sample_weight=[100, 900])
    np.testing.assert_allclose(classifier.predict_proba([["new"], [np.nan]]), [[0.1, 0.9]] * 2, atol=0.01)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="one class"):
        BayesdClassifier().fit([["x"], ["y"]], [0, 1], sample_weight=[1, 0])


def test_models_do_not_pile_up_on_a_server(client, blobs):
    for _ in range(3):
        gc.collect()
        BayesdClassifier(client.url, client.token).fit(*blobs).fit(*blobs)
    assert client.models().index.str.startswith("sklearn-").sum() == 1
