import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from docevent import UserError
from docevent.models.detection.calibration import Calibration
from docevent.models.detection.decision import Decision
from docevent.models.detection.lessons import Lessons


def names(decision, *rows):
    return [[event.type for event in events] for events in decision.events(logit(np.array(rows)))]


def test_temperature_scaling_finds_the_scale_that_drew_the_labels():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(4000, 5))
    labels = generator.multinomial(1, softmax(3 * scores, axis=1)).astype(bool)
    assert Calibration.fit(scores, labels, exclusive=True).scale == pytest.approx(3, rel=0.06)


def test_platt_scaling_finds_the_slope_and_offsets_that_drew_the_labels():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(8000, 2))
    labels = generator.random(scores.shape) < expit(2 * scores + [-1, 1])
    fitted = Calibration.fit(scores, labels, exclusive=False)
    assert [fitted.scale, *fitted.offsets] == pytest.approx([2, -1, 1], abs=0.1)


def test_a_dev_set_with_no_error_does_not_make_the_model_certain():
    labels = np.eye(2, dtype=bool).repeat(4, axis=0)
    calibration = Calibration.fit(labels * 1.0, labels, exclusive=True)
    assert calibration(np.array([[1.0, 0.0]]))[0, 0] == pytest.approx(9 / 10, abs=1e-3)


def test_a_threshold_is_the_one_with_the_best_f1_on_dev():
    # Four in ten high scorers are true, and no other: a half would find none of them.
    scores = np.repeat([[1.0], [-1.0]], 50, axis=0)
    labels = np.arange(100)[:, None] < 20
    decision = Decision.fit(Lessons(["A"], [], labels, [], [], labels), scores)
    high, low = decision.events(np.array([[1.0], [-1.0]]))
    assert (high[0].score, low) == (pytest.approx(0.4, abs=0.03), ())


def test_a_changed_threshold_holds_even_for_the_likeliest_type():
    decision = Decision(Calibration(1.0, [0.0, 0.0]), {"A": 0.5, "B": 0.5}, fallbacks=["A", "B"])
    rows = [0.6, 0.7], [0.3, 0.1]
    assert names(decision, *rows) == [["B", "A"], ["A"]]
    assert names(decision.with_threshold(0.65), *rows) == [["B"], []]
    assert names(decision.with_threshold({"B": 0.05}), *rows) == [["B", "A"], ["A", "B"]]


@pytest.mark.parametrize(
    ("threshold", "message"), [({"flood": 0.5}, "Did you mean 'Flood'"), (80, "from 0 to 1")]
)
def test_a_wrong_threshold_is_named(threshold, message):
    with pytest.raises(UserError, match=message):
        Decision(Calibration(1.0, [0.0]), {"Flood": 0.5}, []).with_threshold(threshold)
