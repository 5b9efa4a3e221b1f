import numpy as np
import pytest

from docevent.workflows import selection
from docevent.workflows.selection import summaries, winners

POINTS = {
    f"{seed}{k}{rate}": {"seed": seed, "k": k, "rate": rate}
    for seed in "12"
    for k in "ab"
    for rate in "xy"
}
DEV = {"1ax": 0.1, "1ay": 0.2, "1bx": 0.4, "1by": 0.3, "2ax": 0.6, "2ay": 0.5, "2by": 0.0}


def test_each_seed_gets_its_best_trial_on_dev():
    assert winners(POINTS, DEV, compare=()) == ["1bx", "2ax"]


def test_a_compared_axis_is_not_chosen_over():
    assert winners(POINTS, DEV, compare=["k"]) == ["1ay", "1bx", "2ax", "2by"]


def result(f1, resampled=None):
    return selection.Tested({"arg_c": f1}, np.full(3, f1) if resampled is None else resampled)


def test_the_summary_is_the_mean_and_sample_deviation_over_seeds():
    tests = {"1ay": result(0.3), "2ax": result(0.5), "1bx": result(0.2)}
    a, b = summaries(POINTS, tests, ["k"], "arg_c")
    assert (a["values"], a["seeds"], b["seeds"]) == ({"k": "a"}, 2, 1)
    assert a["arg_c"] == pytest.approx({"mean": 0.4, "std": 0.02**0.5})
    assert b["arg_c"] == {"mean": 0.2, "std": None}


def test_a_gain_is_paired_and_is_over_the_first_value_of_the_last_axis():
    swing = np.linspace(-0.2, 0.2, 101)  # which both sides share, so that it cancels
    scores = {"1ax": 0.3, "1ay": 0.4, "1bx": 0.6, "1by": 0.55}
    tests = {name: result(f1, f1 + swing) for name, f1 in scores.items()}
    ax, ay, bx, by = summaries(POINTS, tests, ["k", "rate"], "arg_c")
    assert "gain" not in ax and "gain" not in bx
    assert ay["interval"] == pytest.approx((0.4 - 0.19, 0.4 + 0.19))
    assert ay["gain"]["interval"] == pytest.approx((0.1, 0.1))
    assert by["gain"]["mean"] == pytest.approx(-0.05)


def test_a_failed_baseline_is_not_replaced_by_another():
    late = {"1bx": result(0.4), "2ax": result(0.3)}
    assert summaries(POINTS, late, ["k"], "arg_c")[1]["gain"]["mean"] == pytest.approx(0.1)
    (only,) = summaries(POINTS, {"1bx": result(0.4)}, ["k"], "arg_c")
    assert "gain" not in only
