import pytest

from docevent.settings import AugmentSettings
from docevent.workflows.summary_store import SummaryStore


@pytest.mark.parametrize(
    ("decoding", "change", "reused"),
    [
        ("top-k", {"below": 50, "beams": 10, "top_p": 0.5}, True),
        ("top-k", {"top_k": 5}, False),
        ("top-k", {"seed": 2}, False),
        ("top-k", {"max_length": 50}, False),
        ("top-k", {"model": "facebook/bart-base"}, False),
        ("beam", {"seed": 2}, True),
        ("beam", {"beams": 10}, False),
    ],
)
def test_a_summary_is_reused_unless_a_setting_that_shapes_it_changed(
    tmp_path, decoding, change, reused
):
    settings = {"decoding": decoding, "seed": 1, "store": str(tmp_path)}
    SummaryStore(AugmentSettings(**settings)).add({"A text.": ["Short."]})
    assert ("A text." in SummaryStore(AugmentSettings(**settings | change))) == reused


def test_a_model_folder_that_was_rewritten_does_not_get_its_old_summaries(tmp_path):
    (weights := tmp_path / "bart" / "model.safetensors").parent.mkdir()
    settings = AugmentSettings(model=str(weights.parent), store=str(tmp_path / "store"))
    weights.write_text("old")
    SummaryStore(settings).add({"A text.": ["Short."]})
    assert SummaryStore(settings)["A text."] == ["Short."]
    weights.write_text("newer")
    assert "A text." not in SummaryStore(settings)
