import pytest

from docevent import UserError
from docevent.formats import ontology_file
from docevent.ontology import EventType


def test_a_type_is_a_list_of_roles_or_a_description_with_roles(tmp_path):
    (tmp_path / "o.yaml").write_text(
        "Crash: [vehicle, place]\nQuiet:\n"
        "Strike:\n  description: Work stops.\n  roles:\n    workers: who stops\n    place:\n"
    )
    assert ontology_file.read(tmp_path / "o.yaml") == {
        "Crash": EventType({"vehicle": "", "place": ""}),
        "Quiet": EventType(),
        "Strike": EventType({"workers": "who stops", "place": ""}, "Work stops."),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[Crash]", "maps each event type"),
        ("Crash: {vehicle: what}", "type 'Crash': 'vehicle' is neither"),
        ("Crash: vehicle, place", "roles must be a list"),
        ("Vote: [yes, no]", "quote it"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    (tmp_path / "o.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        ontology_file.read(tmp_path / "o.yaml")
