"""Arg-C against RAMS's official scorer (release 1.0c), on perturbed copies of gold."""

import json
import random
from functools import cache

import pytest

from docevent import formats
from docevent.metrics import score
from tests.corpora import shared

KINDS = ("dropped", "shifted", "relabelled", "added", "duplicated")
ROLES = ("evt000arg01place", "evt000arg02victim", "evt000arg03recipient")

# What the official scorer prints (precision, recall, F1) once gold is rid of repeated links.
OFFICIAL = {
    ("dev", "dropped"): (100.0, 75.527, 86.0574),
    ("dev", "shifted"): (77.1311, 77.1311, 77.1311),
    ("dev", "relabelled"): (78.9184, 78.9184, 78.9184),
    ("dev", "added"): (80.5463, 100.0, 89.2251),
    ("dev", "duplicated"): (80.3387, 100.0, 89.0976),
    ("dev", "mixed"): (40.4732, 44.6838, 42.4744),
    ("test", "dropped"): (100.0, 75.5456, 86.0695),
    ("test", "shifted"): (77.6786, 77.6786, 77.6786),
    ("test", "relabelled"): (77.9762, 77.9762, 77.9762),
    ("test", "added"): (80.4469, 100.0, 89.1641),
    ("test", "duplicated"): (80.3507, 100.0, 89.105),
    ("test", "mixed"): (40.434, 45.2877, 42.7234),
}


def perturbed(line, kinds, rng):
    """A RAMS line in which each of `kinds` has befallen about a quarter of the links."""

    def happens(kind):
        return kind in kinds and rng.random() < 0.25

    def pick(choices):  # of `random`'s methods, only `random()` is stable across Pythons
        return choices[int(rng.random() * len(choices))]

    sentence_of = [n for n, sentence in enumerate(line["sentences"]) for _ in sentence]
    links = []
    for trigger, (first, last), role in line["gold_evt_links"]:
        if happens("dropped"):
            continue
        # The official scorer refuses a span that crosses sentences.
        if happens("shifted") and first and sentence_of[first - 1] == sentence_of[first]:
            first, last = first - 1, last - pick((0, 1))
        if happens("relabelled"):
            role = pick(ROLES)
        links += [[trigger, [first, last], role]] * (2 if happens("duplicated") else 1)
        if happens("added"):
            token = pick(range(len(sentence_of)))
            links.append([trigger, [token, token], role])
    return {**line, "gold_evt_links": links}


def perturbed_lines(lines, name):
    rng = random.Random(0)
    return [perturbed(line, KINDS if name == "mixed" else (name,), rng) for line in lines]


def without_repeats(line):
    distinct = {(*span, role[11:]): [t, span, role] for t, span, role in line["gold_evt_links"]}
    return {**line, "gold_evt_links": list(distinct.values())}


@cache
def lines_of(split):
    with shared(f"data/rams/{split}.jsonlines").open(encoding="utf-8") as stream:
        return [json.loads(line) for line in stream]


def arg_c(gold_lines, predicted_lines, folder):
    sides = []
    for lines in (gold_lines, predicted_lines):
        path = folder / "rams.jsonlines"
        path.write_text("\n".join(map(json.dumps, lines)))
        sides.append(formats.read(path, "rams"))
    return tuple(100 * value for value in score(*sides, heads=False)["arg_c"].values())


@pytest.mark.parametrize(("split", "name"), OFFICIAL)
def test_arg_c_is_the_official_score_when_gold_repeats_nothing(split, name, tmp_path):
    gold = [without_repeats(line) for line in lines_of(split)]
    ours = arg_c(gold, perturbed_lines(gold, name), tmp_path)
    assert ours == pytest.approx(OFFICIAL[split, name], abs=1e-4)


@pytest.mark.parametrize(
    ("split", "official_precision", "official_recall", "links", "repeats"),
    [("dev", 49.1307, 45.2011, 2188, 6), ("test", 48.935, 45.4276, 2023, 7)],
)
def test_on_released_gold_only_its_repeated_links_set_the_scorers_apart(
    split, official_precision, official_recall, links, repeats, tmp_path
):
    gold = lines_of(split)
    predicted = [without_repeats(line) for line in perturbed_lines(gold, "mixed")]
    precision, recall, _ = arg_c(gold, predicted, tmp_path)
    assert precision == pytest.approx(official_precision, abs=1e-4)
    assert recall == pytest.approx(official_recall * links / (links - repeats), abs=1e-4)
