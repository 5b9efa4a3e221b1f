import functools

import pytest
from hypothesis import settings

import docevent
from docevent.formats import corpora
from docevent.ontology import infer_ontology

pytest_plugins = ["tests.runs"]

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture run in the same process."""
    for item in items:
        group = "small_job" if "small_job" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def sample():
    return {split: docevent.read(path) for split, path in corpora.fetch("sample").items()}


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """The folder of an untrained two-layer T5 with the real tokenizer."""
    import torch
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    folder = tmp_path_factory.mktemp("tiny-t5")
    torch.manual_seed(0)
    config = T5Config(
        d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=0
    )
    T5ForConditionalGeneration(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained("google-t5/t5-small").save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def embedder():
    from docevent.models.embedding import Embedder
    from docevent.settings import T5Settings

    return Embedder(T5Settings().retriever, "fp32")


@pytest.fixture(scope="session")
def prepare(sample, tiny_t5, embedder):
    """Makes settings and a training set, from 20 sample stories unless given others."""
    import numpy as np

    from docevent.models.arguments.training_set import TrainingSet
    from docevent.settings import T5Settings

    vector = functools.cache(lambda text: embedder([text])[0])

    def prepare(train=sample["train"][:20], dev=sample["dev"][:6], **options):
        small = {"model": tiny_t5, "k": 3, "epochs": 2, "batch_size": 5, "target_length": 48}
        settings = T5Settings(**small | {"learning_rate": 1e-3, "precision": "fp32"} | options)
        ontology = infer_ontology([*train, *dev])
        data = TrainingSet.build(
            settings,
            ontology,
            train,
            dev,
            sample["test"],
            lambda texts: np.stack([*map(vector, texts)]),
        )
        return settings, data

    return prepare


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """The folder of an untrained BART whose sequences differ by document and end at all lengths."""
    import torch
    from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

    folder = tmp_path_factory.mktemp("tiny-bart")
    words = [document.text for document in docevent.read(corpora.fetch("sample")["train"])]
    real = AutoTokenizer.from_pretrained("facebook/bart-large-cnn")
    tokenizer = real.train_new_from_iterator(words, 600, show_progress=False)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 64}
    config = BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        init_std=0.4,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
    )
    torch.manual_seed(0)
    bart = BartForConditionalGeneration(config)
    bart.final_logits_bias[0, config.eos_token_id] = 5
    bart.generation_config.forced_bos_token_id = config.bos_token_id
    bart.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, tiny_bart):
    """The folder of an untrained one-layer RoBERTa, with no dropout."""
    import torch
    from transformers import AutoTokenizer, RobertaConfig, RobertaModel

    folder = tmp_path_factory.mktemp("tiny-encoder")
    tokenizer = AutoTokenizer.from_pretrained(tiny_bart, model_max_length=128)
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=4,
        max_position_embeddings=130,
        initializer_range=0.2,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    """No test reads or leaves summaries in the developer's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCEVENT_DATA", str(tmp_path_factory.mktemp("cache")))
        yield
