"""The T5 baseline, from text to arguments. CTranslate2 cannot take demonstrations' vectors."""

from dataclasses import replace
from functools import partial

import docevent
from benchmarks.measuring import DEVICE, ON_CPU, compare, f1, in_fp32
from benchmarks.peers.ctranslate import TYPES, CTranslate
from docevent.models.arguments.extractor import prompts_of
from docevent.models.devices import map_by_length, pad_ids
from docevent.models.generation.greedy import Generated
from docevent.models.generation.sequences import until

EVENTS, TOKENS_IN_A_BATCH = 871, 4096 if ON_CPU else 65_536


def run(inputs):
    location = inputs.model("rams-baseline")
    ours, exact = docevent.load(location), in_fp32(location)
    prompter, t5 = exact.extractor.prompter, exact.extractor.network.t5
    longest = prompter.settings.target_length
    ctranslate = CTranslate(location / "extractor/t5", prompter.settings.model)

    def by_transformers(batch):
        ids, mask = pad_ids(batch, DEVICE)
        rows = t5.generate(ids, attention_mask=mask, max_new_tokens=longest)[:, 1:].tolist()
        return [until(prompter.vocabulary.end, row) for row in rows]

    def by_ctranslate(kind, batch):
        return [h for (h,) in ctranslate(kind, batch, beam_size=1, max_decoding_length=longest)]

    def predict(generate, documents):
        prompts = [next(prompts_of(prompter, document))[1] for document in documents]
        records = generate([prompt.ids for prompt in prompts])
        results = []
        for document, prompt, tokens in zip(documents, prompts, records, strict=True):
            found = prompter.arguments(prompt, Generated(tokens, [1.0] * len(tokens)))
            results.append(replace(document, events=(replace(prompt.event, arguments=(*found,)),)))
        return results

    batched = partial(map_by_length, by_transformers, length=len, tokens=TOKENS_IN_A_BATCH)
    sides = {
        "docevent": ours.predict,
        "docevent, precision=fp32": exact.predict,
        **{f"CTranslate2 {k}": partial(predict, partial(by_ctranslate, k)) for k in TYPES},
        "transformers fp32": partial(predict, batched),
    }
    documents = [d for d in inputs.documents("rams", EVENTS) if d.events[0].type in ours.ontology]
    compare("T5 arguments, events", documents, sides, f1(documents, "arg_c"))
