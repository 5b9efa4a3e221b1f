import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from docevent import storage
from docevent.models.cpu.encoders import SavedBert, replace_layers
from docevent.models.cpu.int8 import EvenedInt8Linear, FlooredInt8Linear, Int8Linear, supports_int8

pytestmark = pytest.mark.skipif(not supports_int8(torch.device("cpu")), reason="needs AVX2")

TEXTS = ["Rain.", "Dockers in Genoa walked out on Monday, and the port stood still. " * 3] * 30


@pytest.fixture(autouse=True)
def _no_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def error(found, expected):
    return float((found - expected).norm() / expected.norm())


def test_a_layer_is_near_fp32_whatever_the_size_of_other_rows():
    linear, rows = torch.nn.Linear(256, 64), torch.randn(4, 256)
    rows[0] *= 1000
    assert error(Int8Linear(linear.weight, linear.bias)(rows)[1:], linear(rows)[1:]) < 0.015


def test_evening_out_a_large_channel_cuts_the_error():
    linear, (sample, rows) = torch.nn.Linear(256, 64), torch.randn(2, 32, 256)
    sample[:, 7] += 50
    rows[:, 7] += 50
    linear.weight[:, 7] = 0
    plain = error(Int8Linear(linear.weight, linear.bias)(rows), linear(rows))
    assert (
        error(EvenedInt8Linear(linear.weight, linear.bias, sample)(rows), linear(rows)) < plain / 4
    )


def test_a_floor_cuts_the_error_of_an_activations_output():
    linear, rows = torch.nn.Linear(256, 64), torch.nn.functional.gelu(torch.randn(32, 256))
    rows[:, 7], linear.weight[:, 7] = 20, 0
    plain = error(Int8Linear(linear.weight, linear.bias)(rows), linear(rows))
    floored = FlooredInt8Linear(linear.weight, linear.bias, -0.17)
    assert error(floored(rows), linear(rows)) < 0.7 * plain


@pytest.mark.parametrize(
    "name",
    [
        "deepset/tinyroberta-squad2",
        "sentence-transformers/all-MiniLM-L6-v2",
        "google-t5/t5-small",
        "google/flan-t5-small",
    ],
)
def test_a_real_encoder_stays_near_fp32_and_no_bit_depends_on_the_batch(name):
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    encoder = model.encoder if model.config.is_encoder_decoder else model

    def states(texts):
        batch = tokenizer(texts, padding=True, return_tensors="pt")
        return encoder(**batch).last_hidden_state[batch.attention_mask.bool()]

    exact = states(TEXTS[:2])
    assert replace_layers(model)
    alone = torch.cat([states([text]) for text in TEXTS[:2]])
    assert 0 < error(alone, exact) < 0.1
    assert torch.equal(states(TEXTS), alone.repeat(30, 1))


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_an_encoder_read_from_its_files_is_the_one_that_transformers_reads(kind, tmp_path):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 99}
    model = AutoModel.from_config(AutoConfig.for_model(kind, **sizes)).eval()
    model.save_pretrained(tmp_path)
    ids, types = torch.randint(5, 99, (2, 9)), (torch.arange(18).view(2, 9) % 9 > 3).long()
    real = torch.arange(9) < torch.tensor([[9], [6]])
    inputs = {"input_ids": ids, "attention_mask": real, "token_type_ids": types}
    found = SavedBert(storage.read_json(tmp_path / "config.json"), tmp_path)(**inputs)
    assert error(found.last_hidden_state[real], model(**inputs).last_hidden_state[real]) < 0.01
