import pytest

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


def test_the_summary_is_the_mean_and_sample_deviation_over_seeds():
    test = {name: {"arg_c": f1} for name, f1 in {"1ay": 0.3, "2ax": 0.5, "1bx": 0.2}.items()}
    assert summaries(POINTS, test, compare=["k"]) == [
        {"values": {"k": "a"}, "seeds": 2, "arg_c": pytest.approx({"mean": 0.4, "std": 0.02**0.5})},
        {"values": {"k": "b"}, "seeds": 1, "arg_c": {"mean": 0.2, "std": None}},
    ]
