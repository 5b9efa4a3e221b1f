import logging
import tempfile
import warnings
from types import SimpleNamespace

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model


class _Bert(torch.nn.Module):
    """A BERT's layers in the classic form, in which ONNX Runtime finds and fuses the attention."""

    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, ids, mask):
        states = self.encoder.embeddings(ids)
        bias = (1.0 - mask.unsqueeze(1).unsqueeze(2).float()) * -10000.0
        for layer in self.encoder.encoder.layer:
            own = layer.attention.self
            shape = *states.shape[:2], own.num_attention_heads, own.attention_head_size
            query, key, value = (
                each(states).view(shape) for each in (own.query, own.key, own.value)
            )
            scores = query.permute(0, 2, 1, 3) @ key.permute(0, 2, 3, 1) / shape[-1] ** 0.5
            read = (scores + bias).softmax(-1) @ value.permute(0, 2, 1, 3)
            read = read.permute(0, 2, 1, 3).reshape(*states.shape[:2], own.all_head_size)
            states = layer.attention.output(read, states)
            states = layer.output(layer.intermediate(states), states)
        return states


class _States(SimpleNamespace):
    hidden_states = attentions = None

    def __getitem__(self, _):
        return self.last_hidden_state


class OnnxEncoder(torch.nn.Module):
    """Stands in for a RoBERTa: exported, fused, and quantized to int8 by ONNX Runtime's tools."""

    device, dtype = torch.device("cpu"), torch.float32

    def __init__(self, encoder):
        super().__init__()
        self.config = config = encoder.config
        logging.disable(logging.WARNING)
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            plain, fused, int8 = (f"{folder}/{number}.onnx" for number in range(3))
            names, example = ["ids", "mask"], torch.full((2, 8), 5)
            axes = {name: {0: "batch", 1: "length"} for name in names}
            options = {"input_names": names, "dynamic_axes": axes, "opset_version": 17}
            torch.onnx.export(
                _Bert(encoder).eval(), (example, example // 5), plain, dynamo=False, **options
            )
            model = optimize_model(plain, "bert", config.num_attention_heads, config.hidden_size)
            assert model.get_fused_operator_statistics()["Attention"] == config.num_hidden_layers
            model.save_model_to_file(fused)
            floats = {"DefaultTensorType": onnx.TensorProto.FLOAT}
            quantize_dynamic(fused, int8, per_channel=True, extra_options=floats)
            settings = onnxruntime.SessionOptions()
            settings.intra_op_num_threads = torch.get_num_threads()
            # Else its idle threads would take the cores from the head, which PyTorch runs.
            settings.add_session_config_entry("session.force_spinning_stop", "1")
            self._session = onnxruntime.InferenceSession(int8, settings)

    def forward(self, input_ids, attention_mask, **_):
        inputs = {"ids": input_ids.numpy(), "mask": attention_mask.long().numpy()}
        return _States(last_hidden_state=torch.from_numpy(self._session.run(None, inputs)[0]))
