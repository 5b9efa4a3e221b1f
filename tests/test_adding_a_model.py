import re
import shutil
import subprocess
import sys
from pathlib import Path

import docevent
from docevent import storage

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(
    r"```(\w+)\n(.*?)\n(.*?)```", (ROOT / "docs/adding-a-model.md").read_text(), re.DOTALL
)


def side(diff, sign):
    return "".join(line[1:] for line in diff.splitlines(True) if line[0] in (" ", sign))


def test_the_documented_model_trains_and_predicts(tmp_path):
    for folder in ("docevent", "jobs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for language, first, rest in BLOCKS:
        file = tmp_path / first.split()[-1]
        if language == "python":
            file.write_text(rest)
        elif language == "diff":
            assert file.read_text().count(side(rest, "-")) == 1
            file.write_text(file.read_text().replace(side(rest, "-"), side(rest, "+")))
        else:
            subprocess.run([sys.executable, "-m", *first.split()], cwd=tmp_path, check=True)

    run = tmp_path / "runs/extract"
    train = docevent.read(ROOT / "docevent/sample/train.jsonl")
    seen, found = (
        {(e.type, a.role, a.text) for d in documents for e in d.events for a in e.arguments}
        for documents in (train, docevent.read(run / "predictions.jsonl"))
    )
    assert found and found <= seen
    assert 0 < storage.read_json(run / "metrics.json")["test"]["arg_c"]["f1"] < 1
