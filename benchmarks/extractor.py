"""The span extractor's events a second, against one BART-base pass for each event.

    python -m benchmarks.extractor MODEL EVENTS [FORMAT]

That is PAIE's design: the encoder reads 500 tokens around the trigger, and the decoder a prompt of
the event's roles. The peer is given its tokens ready, and selects no spans; docevent's time runs
from text to records.
"""

import sys

import torch
from transformers import AutoModel

import docevent
from benchmarks.measuring import timed
from docevent.models.devices import default_device, fastest_float

EVENTS, PEER_EVENTS, PEER_BATCH = 300, 24, 4
PASSAGE, PROMPT = 500, 24


def our_rate(folder, *source):
    model, documents, events = docevent.load(folder, given_events=True), [], 0
    for document in docevent.read(*source):
        if events < EVENTS:
            documents.append(document)
            events += len(document.events)
    model.predict(documents[:1])
    return events / timed(model.predict, documents)[0]


@torch.inference_mode()
def peer_rate(bart, events=PEER_EVENTS, batch=PEER_BATCH):
    if bart.device.type == "cuda":
        events, batch = 40 * events, 16 * batch
    passages, prompts = (
        torch.randint(4, 9999, (batch, n), device=bart.device) for n in (PASSAGE, PROMPT)
    )

    def passes(count):
        for _ in range(count):
            bart(passages, decoder_input_ids=prompts, use_cache=False)

    timed(passes, 1)
    return events / timed(passes, events // batch)[0]


def main():
    ours = our_rate(*sys.argv[1:])
    bart = AutoModel.from_pretrained("facebook/bart-base").to(default_device())
    peers = {"fp32, its default": peer_rate(bart)}
    peers[str(fastest_float(bart.device))] = peer_rate(bart.to(fastest_float(bart.device)))
    print(f"docevent: {ours:.1f} events a second")
    for precision, rate in peers.items():
        print(f"BART-base in {precision}: {rate:.2f}; ratio {ours / rate:.1f}x")


if __name__ == "__main__":
    main()
