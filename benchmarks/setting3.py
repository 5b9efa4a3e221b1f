"""Setting 3 (k = 20, demonstrations of 150 tokens) against its exact form in plain transformers.

    python -m benchmarks.setting3 RAMS_FOLDER MODEL

RAMS_FOLDER holds train.jsonlines and test.jsonlines. MODEL is a Setting 3 model trained on RAMS,
such as `docevent train rams-small` leaves; trained weights make the records as long as real ones.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

import docevent
from benchmarks.measuring import in_fp32, timed
from benchmarks.peers.setting3 import PlainSetting3
from docevent.models.arguments.demonstrations import prediction_query
from docevent.models.arguments.extractor import Extractor, prompts_of
from docevent.models.arguments.learner import ExtractorLearner
from docevent.models.arguments.network import Example
from docevent.models.arguments.training_set import TrainingSet
from docevent.models.generation.greedy import Generated
from docevent.models.model import Model
from docevent.training import loop

PAPER = {"k": 20, "demonstration_length": 150, "input_length": 512, "target_length": 64}


def training(model: Model, documents, peer_examples: int) -> None:
    """Whole epochs on our side, so that the bank's refreshes weigh what they do in a real run."""
    settings = replace(model.extractor.prompter.settings, epochs=2, batch_size=16, dropout=0.1)
    data = TrainingSet.build(
        settings, model.ontology, documents, documents[:1], [], model.extractor.embed
    )
    learner = ExtractorLearner(data, settings, None)
    ignore = lambda *_: None  # noqa: E731
    seconds, _ = timed(loop.fit, lambda _: learner, settings, 0, None, ignore, ignore)
    ours = settings.epochs * len(data.examples) / seconds

    peer = PlainSetting3(
        ExtractorLearner(data, settings, None).network.t5, data.index.demonstrations
    )
    sample = data.examples[:: len(data.examples) // peer_examples][:peer_examples]
    seconds, _ = timed(peer.train, sample, settings.batch_size)
    report("Training", ours, len(sample) / seconds)


def prediction(extractor: Extractor, exact: Extractor, documents) -> None:
    prompter = extractor.prompter
    peer = PlainSetting3(exact.network.t5, extractor.index.demonstrations)

    def plain():
        prompts = [prompt for document in documents for _, prompt in prompts_of(prompter, document)]
        vectors = exact.embed([prediction_query(prompter, prompt) for prompt in prompts])
        nearest = torch.from_numpy(vectors @ extractor.index.vectors.T).topk(PAPER["k"]).indices
        examples = [
            Example(prompt.ids, prompt.schema_length, neighbours)
            for prompt, neighbours in zip(prompts, nearest.tolist(), strict=True)
        ]
        records = peer.generate(examples, PAPER["target_length"])
        results = []
        for document, prompt, tokens in zip(documents, prompts, records, strict=True):
            found = prompter.arguments(prompt, Generated(tokens, [1.0] * len(tokens)))
            results.append(replace(document, events=(replace(prompt.event, arguments=(*found,)),)))
        return results

    for side in (extractor, exact):  # to warm up
        side.predict(documents[:4])
    our_seconds, ours = timed(extractor.predict, documents)
    peer_seconds, theirs = timed(plain)
    report("Prediction", len(documents) / our_seconds, len(documents) / peer_seconds)
    our_f1, peer_f1 = (docevent.evaluate(documents, side)["arg_c"]["f1"] for side in (ours, theirs))
    print(
        f"  Arg-C on these {len(documents)} events: {100 * our_f1:.1f} against {100 * peer_f1:.1f}"
    )


def report(work: str, ours: float, peer: float) -> None:
    print(f"{work}: {ours:.2f} against {peer:.2f} events a second, {ours / peer:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rams", type=Path)
    parser.add_argument("model")
    parser.add_argument("--train", type=int, default=128, help="events in our training epoch")
    parser.add_argument("--peer-train", type=int, default=32, help="of those, the peer's share")
    parser.add_argument("--predict", type=int, default=128, help="events that both sides predict")
    arguments = parser.parse_args()

    model = docevent.load(arguments.model)
    prompter = model.extractor.prompter
    if (prompter.settings.demonstrations, prompter.settings.demonstration_length) != (
        "hybrid",
        150,
    ):
        parser.error("MODEL must use Setting 3 with demonstrations of 150 tokens")
    prompter = replace(prompter, settings=replace(prompter.settings, **PAPER))
    model = replace(model, extractor=replace(model.extractor, prompter=prompter))

    def spread(split: str, count: int):
        documents = docevent.read(arguments.rams / f"{split}.jsonlines", "rams")
        known = [d for d in documents if d.events[0].type in model.ontology]
        return known[:: len(known) // count][:count]

    device = model.extractor.network.t5.device
    print(f"{prompter.settings.model} on {device}, {torch.get_num_threads()} threads")
    prediction(
        model.extractor, in_fp32(arguments.model).extractor, spread("test", arguments.predict)
    )
    training(model, spread("train", arguments.train), arguments.peer_train)


if __name__ == "__main__":
    main()
