"""The page. It loads nothing, and runs no script but its own."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from docevent.metrics import NAMES
from docevent.report.comparison import ERRORS, Shown
from docevent.report.curves import HEIGHT, WIDTH, Curve

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Page:
    title: str
    scores: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the first is detailed
    curves: Sequence[Curve] = ()
    grid: Mapping[str, Any] | None = None  # what `tune.json` holds
    documents: Sequence[Shown] = ()
    documents_title: str = "Documents"

    def html(self) -> str:
        environment = Environment(
            loader=FileSystemLoader(_TEMPLATES),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters["percent"] = lambda f: "" if f is None else f"{100 * f:.1f}"
        script = (_TEMPLATES / "documents.js").read_text("utf-8")
        data = json.dumps({"errors": ERRORS, "documents": self.documents}, ensure_ascii=False)
        return environment.get_template("page.html").render(
            vars(self),
            names=NAMES,
            size=(WIDTH, HEIGHT),
            data=data.replace("<", "\\u003c"),  # so that no text can end the script element
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        )
