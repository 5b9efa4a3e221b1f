from dataclasses import replace

import pytest
import yaml

import docevent


@pytest.fixture(scope="session")
def small_job(tmp_path_factory, sample, tiny_t5, embedder):
    """A job file in which the tiny T5 learns a few stories by heart, so that its scores are not 0.

    Asking for `embedder` downloads S-BERT.
    """
    folder = tmp_path_factory.mktemp("job")
    stories = [document for document in sample["train"] if document.events][:8]
    copies = [replace(story, id=f"{story.id}-{copy}") for story in stories for copy in range(25)]
    data = {}
    for split, documents in {"train": copies, "dev": stories[:5], "test": stories[5:]}.items():
        data[split] = str(folder / f"{split}.jsonl")
        docevent.write(documents, data[split])
    training = {"epochs": 2, "batch_size": 5, "learning_rate": 1e-2, "dropout": 0.0}
    extractor = {"model": tiny_t5, "k": 2, "target_length": 48, **training}
    (folder / "job.yaml").write_text(yaml.safe_dump({"data": data, "extractor": extractor}))
    return folder / "job.yaml"
