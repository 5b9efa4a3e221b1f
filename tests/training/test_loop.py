from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from docevent import UserError
from docevent.models.arguments.learner import ExtractorLearner
from docevent.settings import TrainingSettings
from docevent.training.batches import epoch_batches
from docevent.training.loop import fit, learning_rate, naming_the_remedy
from tests.making import fit_here


@given(st.lists(st.integers(1, 99), max_size=200), st.integers(1, 5))
def test_an_epoch_has_each_example_once_in_full_batches_but_one(lengths, size):
    batches = epoch_batches(lengths, size, seed=1, epoch=1)
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert sum(len(batch) != size for batch in batches) <= 1


def test_the_rate_rises_to_its_peak_and_falls_without_reaching_zero():
    settings = TrainingSettings(learning_rate=4, warmup=0.4)
    assert [learning_rate(step, 5, settings) for step in range(1, 6)] == [2, 4, 3, 2, 1]


def test_the_loss_is_the_mean_over_the_batchs_tokens(prepare):
    settings, data = prepare(dropout=0.0, noise=False, epochs=1, batch_size=99)
    network = ExtractorLearner(data, settings, None).network
    alone = sum(network([example]).item() for example in data.examples)
    tokens = sum(len(example.target) for example in data.examples)
    assert fit_here(settings, data)[1] == [pytest.approx(alone / tokens, rel=1e-5)]


def test_micro_batches_do_not_change_the_losses(prepare):
    settings, data = prepare(dropout=0.0, noise=False)
    _, whole = fit_here(settings, data)
    assert fit_here(replace(settings, micro_batch_size=2), data)[1] == pytest.approx(
        whole, rel=1e-4
    )


@pytest.mark.parametrize("kind", ["context", "hybrid"])
def test_a_run_resumed_within_or_after_an_epoch_reaches_the_very_same_weights(
    prepare, tmp_path, kind
):
    settings, data = prepare(demonstrations=kind, cache=True, refresh_steps=3, checkpoint_minutes=0)
    straight, losses = fit_here(settings, data, keep_in=tmp_path)
    for step in (2, len(losses) // 2):
        resumed, later = fit_here(settings, data, checkpoint=tmp_path / str(step))
        assert later == losses[step:]
        torch.testing.assert_close(
            resumed.network.state_dict(), straight.network.state_dict(), rtol=0, atol=0
        )


def test_recomputing_activations_does_not_change_the_losses(prepare):
    settings, data = prepare(epochs=1, cache=False)
    learner, losses = fit_here(replace(settings, recompute=True), data)
    assert learner.network.t5.is_activation_checkpointing
    assert losses == pytest.approx(fit_here(settings, data)[1], rel=1e-5)


def test_out_of_memory_training_names_the_settings_to_change(prepare):
    def no_memory(*_):
        raise torch.OutOfMemoryError

    settings, data = prepare(batch_size=8)
    learner = ExtractorLearner(data, settings, None)
    learner.network.register_forward_pre_hook(no_memory)
    with (
        pytest.raises(UserError, match=r"extractor\.micro_batch_size=4 or extractor\.recompute"),
        naming_the_remedy(settings),
    ):
        fit(lambda _: learner, settings, 0, None, print, print)


def test_a_fresh_bank_gives_the_exact_loss_and_refresh_steps_keeps_it_fresh(prepare):
    settings, data = prepare(
        demonstrations="context", cache=True, dropout=0.0, epochs=1, learning_rate=1e-2
    )
    fresh, stale = (fit_here(replace(settings, refresh_steps=n), data)[1] for n in (1, None))
    exact = fit_here(replace(settings, cache=False), data)[1]
    assert fresh[0] == stale[0] == pytest.approx(exact[0], rel=1e-5)
    assert fresh[1] != stale[1]


def test_a_loss_that_is_not_finite_stops_the_run(prepare):
    with pytest.raises(UserError, match="The loss is nan"):
        fit_here(*prepare(learning_rate=1e30))
