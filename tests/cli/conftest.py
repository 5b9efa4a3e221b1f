import pytest
import yaml

import docevent


@pytest.fixture(scope="session")
def small_job(tmp_path_factory, sample, tiny_t5, embedder):
    """A job file for the tiny T5 on a few stories. Asking for `embedder` downloads S-BERT."""
    folder = tmp_path_factory.mktemp("job")
    data = {}
    for split, part in {"train": slice(24), "dev": slice(6), "test": slice(6, 12)}.items():
        data[split] = str(folder / f"{split}.jsonl")
        docevent.write(sample["train"][part], data[split])
    extractor = {"model": tiny_t5, "k": 2, "epochs": 2, "learning_rate": 1e-2, "target_length": 32}
    (folder / "job.yaml").write_text(yaml.safe_dump({"data": data, "extractor": extractor}))
    return folder / "job.yaml"
