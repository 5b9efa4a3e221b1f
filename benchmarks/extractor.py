"""The span extractor's events a second, against one BART-base pass for each event.

    python benchmarks/extractor.py MODEL EVENTS [FORMAT]

That is PAIE's design: the encoder reads 500 tokens around the trigger, and the decoder a prompt of
the event's roles. The peer is given its tokens ready, and selects no spans; docevent's time runs
from text to records.
"""

import sys
import time

import torch
from transformers import AutoModel

import docevent
from docevent.models.devices import default_device, fast_precision, store_as_computed

EVENTS, PEER_EVENTS, PEER_BATCH = 300, 24, 4
PASSAGE, PROMPT = 500, 24


def seconds(work):
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def our_rate(folder, *source):
    model, documents, events = docevent.load(folder, given_events=True), [], 0
    for document in docevent.read(*source):
        if events < EVENTS:
            documents.append(document)
            events += len(document.events)
    model.predict(documents[:1])
    return events / seconds(lambda: model.predict(documents))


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

    seconds(lambda: passes(1))
    return events / seconds(lambda: passes(events // batch))


def main():
    ours = our_rate(*sys.argv[1:])
    bart = AutoModel.from_pretrained("facebook/bart-base").to(default_device())
    peers = {"fp32, its default": peer_rate(bart)}
    store_as_computed(bart)
    with fast_precision(bart.device):
        peers["docevent's precision"] = peer_rate(bart)
    print(f"docevent: {ours:.1f} events a second")
    for precision, rate in peers.items():
        print(f"BART-base in {precision}: {rate:.2f}; ratio {ours / rate:.1f}x")


if __name__ == "__main__":
    main()
