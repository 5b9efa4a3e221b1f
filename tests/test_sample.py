from collections import Counter


def test_the_sample_is_300_distinct_titled_stories_that_say_a_model_made_them(sample):
    stories = [story for split in sample.values() for story in split]
    assert len({story.text for story in stories}) == len({story.id for story in stories}) == 300
    assert all(story.title for story in stories)
    assert {story.meta["origin"] for story in stories} == {"model-written, model-labelled"}
    assert Counter(len(story.events) for story in stories).keys() == {0, 1, 2, 3}


def test_every_split_has_all_eight_types(sample):
    types = [{event.type for story in split for event in story.events} for split in sample.values()]
    assert len(types[0]) == 8
    assert types[0] == types[1] == types[2]
