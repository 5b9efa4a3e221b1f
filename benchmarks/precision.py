"""What `precision: fast` costs against fp32, on the same weights and thresholds."""

import docevent
from benchmarks.measuring import in_fp32
from docevent.metrics import document_counts
from docevent.metrics.intervals import interval, resampled_f1

# A run, its stage, that stage's score, and its test documents.
MODELS = (
    ("detect-distilled", "detector", "detection", "reuters", 2272),
    ("casie", "detector", "trigger_c", "casie", 100),
    ("casie", "extractor", "arg_c", "casie", 100),
    ("rams-spans", "extractor", "arg_c", "rams", 871),
)


def run(inputs):
    print("\nF1 on test, fast and in fp32, with the 95% interval of their difference")
    for name, stage, score, corpus, count in MODELS:
        gold = inputs.documents(corpus, count / max(inputs.scale, 1))
        models = docevent.load(inputs.model(name)), in_fp32(inputs.model(name))
        found = [getattr(model, stage).predict(gold) for model in models]
        fast, exact = (100 * docevent.evaluate(gold, each)[score]["f1"] for each in found)
        one, other = (100 * resampled_f1(document_counts(gold, each), score) for each in found)
        low, high = interval(one - other)
        print(
            f"  {name:18}{score:12}{fast:7.2f}{exact:7.2f}   {low:+.2f} to {high:+.2f}", flush=True
        )
