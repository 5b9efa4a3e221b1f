"""The T5 baseline, from text to arguments. CTranslate2 cannot take demonstrations' vectors."""

from dataclasses import replace
from functools import partial

import docevent
from benchmarks.measuring import DEVICE, ON_CPU, compare_apart, f1, in_fp32
from benchmarks.peers.ctranslate import TYPES, CTranslate, converted
from docevent.models.arguments.extractor import prompts_of
from docevent.models.arguments.prompts import Prompter
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.devices import map_by_length, pad_ids
from docevent.models.folder import ontology_of, read_manifest, stages_of
from docevent.models.generation.greedy import Generated
from docevent.models.generation.sequences import until
from docevent.ontology import all_roles

EVENTS, TOKENS_IN_A_BATCH = 871, 4096 if ON_CPU else 65_536


def by_docevent(load, location):
    return load(location).predict


def by_transformers(location):
    extractor = in_fp32(location).extractor
    prompter, t5 = extractor.prompter, extractor.network.t5

    def generate(batch):
        ids, mask = pad_ids(batch, DEVICE)
        options = {"attention_mask": mask, "max_new_tokens": prompter.settings.target_length}
        rows = t5.generate(ids, **options)[:, 1:].tolist()
        return [until(prompter.vocabulary.end, row) for row in rows]

    batched = partial(map_by_length, generate, length=len, tokens=TOKENS_IN_A_BATCH)
    return partial(_predict, prompter, batched)


def by_ctranslate(location, folder, kind):
    prompter, translate = _prompter(location), CTranslate(folder, kind)
    options = {"beam_size": 1, "max_decoding_length": prompter.settings.target_length}
    return partial(_predict, prompter, lambda batch: [h for (h,) in translate(batch, **options)])


def _prompter(location):
    """Without the network, whose loading would start PyTorch's threads."""
    manifest = read_manifest(location)
    ontology, (settings,) = ontology_of(manifest), stages_of(manifest, given_events=True)
    vocabulary = Vocabulary.load(location / "extractor/t5", all_roles(ontology))
    return Prompter(vocabulary, ontology, settings)


def _predict(prompter, generate, documents):
    prompts = [next(prompts_of(prompter, document))[1] for document in documents]
    records = generate([prompt.ids for prompt in prompts])
    results = []
    for document, prompt, tokens in zip(documents, prompts, records, strict=True):
        found = prompter.arguments(prompt, Generated(tokens, [1.0] * len(tokens)))
        results.append(replace(document, events=(replace(prompt.event, arguments=(*found,)),)))
    return results


def run(inputs):
    location = inputs.model("rams-baseline")
    prompter = _prompter(location)
    documents = inputs.documents("rams", EVENTS)
    documents = [each for each in documents if each.events[0].type in prompter.ontology]
    with converted(location / "extractor/t5", prompter.settings.model) as folder:
        sides = {
            "docevent": partial(by_docevent, docevent.load, location),
            "docevent, precision=fp32": partial(by_docevent, in_fp32, location),
            **{f"CTranslate2 {k}": partial(by_ctranslate, location, folder, k) for k in TYPES},
            "transformers fp32": partial(by_transformers, location),
        }
        compare_apart("T5 arguments, events", documents, sides, f1(documents, "arg_c"))
