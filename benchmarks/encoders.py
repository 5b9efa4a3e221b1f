"""Prediction by encoders. A peer gets docevent's batches and heads, so only the encoder differs."""

import numpy as np
from sentence_transformers import SentenceTransformer
from transformers import pipeline as transformers_pipeline

import docevent
from benchmarks.measuring import DEVICE, ON_CPU, compare, f1, in_fp32
from docevent import Document, Event
from docevent.models.detection.lessons import model_input
from docevent.models.devices import has_bf16
from docevent.models.embedding import Embedder
from docevent.settings import T5Settings

STORIES, ARTICLES, PASSAGES = 400, 25, 1000
ONNX = "ONNX Runtime int8"


def detection(inputs):
    location = inputs.model("reuters-encoder")
    ours = docevent.load(location)
    settings = ours.detector.settings
    classify = transformers_pipeline(
        "text-classification", str(location / "detector/encoder"), device=DEVICE
    )

    def by_pipeline(documents):
        texts = [model_input(document, settings) for document in documents]
        options = {"truncation": True, "max_length": settings.window}
        found = classify(texts, batch_size=1 if ON_CPU else 256, **options)
        pairs = zip(documents, found, strict=True)
        return [Document(d.id, d.text, events=(Event(each["label"]),)) for d, each in pairs]

    sides = {"docevent": ours.predict, "transformers pipeline, fp32": by_pipeline}
    if ON_CPU:
        model = in_fp32(location)
        _by_onnx(model.detector.scorer.__self__.model, "roberta")
        sides[ONNX] = model.predict
    documents = inputs.documents("reuters", STORIES)
    compare("Encoder detection, stories", documents, sides, f1(documents, "detection"))


def pipeline(inputs):
    location = inputs.model("casie")
    models = {"docevent": docevent.load(location), "transformers fp32": in_fp32(location)}
    if has_bf16(DEVICE):
        models["transformers bf16"] = model = in_fp32(location)
        for stage in (model.detector, model.extractor):
            stage.selector.network.encoder.bfloat16()
    if ON_CPU:
        models[ONNX] = model = in_fp32(location)
        for stage in (model.detector, model.extractor):
            _by_onnx(stage.selector.network, "encoder")
    documents = inputs.documents("casie", ARTICLES)
    for title, stage, score in (
        ("Triggers", "detector", "trigger_c"),
        ("Spans", "extractor", "arg_c"),
    ):
        sides = {name: getattr(model, stage).predict for name, model in models.items()}
        compare(f"{title}, articles", documents, sides, f1(documents, score))
    sides = {name: model.predict for name, model in models.items()}
    times = compare("The pipeline, articles", documents, sides, f1(documents, "trigger_c", "arg_c"))
    hours = times["docevent"] / len(documents) * 1e6 / 3600
    print(f"  {hours:.0f} machine-hours for a million")


def index(inputs):
    """Embedding is all but a hundredth of the time that an index takes to build."""
    name = T5Settings().retriever
    texts = [document.text for document in inputs.documents("rams", PASSAGES, "train")]
    peer, found = SentenceTransformer(name, device=str(DEVICE)), []

    def quality(vectors):
        found.append(vectors)
        return f"least cosine with docevent's {np.min((vectors * found[0]).sum(1)):.4f}"

    sides = {"docevent": Embedder(name), "sentence-transformers": peer.encode}
    compare("The retrieval index, passages", texts, sides, quality)


def _by_onnx(owner, name):
    from benchmarks.peers.onnx import OnnxEncoder

    setattr(owner, name, OnnxEncoder(getattr(owner, name)))
