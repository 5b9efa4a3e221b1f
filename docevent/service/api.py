"""The routes, and their OpenAPI description."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from docevent.errors import UserError
from docevent.formats import jsonl
from docevent.formats.ids import Namer
from docevent.formats.validation import document_from
from docevent.records import Document
from docevent.service import guard

MOST_DOCUMENTS = 256

type Predict = Callable[[list[Document]], Awaitable[list[Document]]]

_INPUT = {
    "type": "object",
    "required": ["text"],
    "description": "A record. Only `text` is needed; for a model with no detector, `events` too.",
    "properties": {
        **{name: {"type": "string"} for name in ("id", "title", "text")},
        "meta": {"type": "object"},
        "events": {"type": "array", "items": {"$ref": "#/components/schemas/Event"}},
    },
}
_DOCUMENTS = {
    "type": "array",
    "maxItems": MOST_DOCUMENTS,
    "items": {"oneOf": [{"type": "string"}, _INPUT]},
}
_BODY = {"type": "object", "required": ["documents"], "properties": {"documents": _DOCUMENTS}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The body is not JSON"},
    401: {"description": "The token is missing or wrong"},
    403: {"description": "There is no token, and the request is not to localhost"},
    413: {"description": f"Over {MOST_DOCUMENTS} documents or {guard.MOST_BYTES:,} bytes"},
    415: {"description": "The content type is not application/json"},
    422: {"description": "A document is not a valid record"},
    503: {"description": "Too many requests are waiting; try again"},
}


@dataclass
class Predictions:
    documents: list[Document]


def application(predict: Predict, token: str | None) -> FastAPI:
    # FastAPI's pages of documentation would load scripts from another host.
    app = FastAPI(title="docevent", version=version("docevent"), docs_url=None, redoc_url=None)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded. It needs no token."""
        return {"status": "ok"}

    @app.post(
        "/predict",
        response_model=Predictions,
        responses=_REFUSALS,
        dependencies=[Depends(HTTPBearer(auto_error=False))] * bool(token),  # for OpenAPI
        openapi_extra={
            "requestBody": {"required": True, "content": {"application/json": {"schema": _BODY}}}
        },
    )
    async def predict_events(request: Request) -> Response:
        """One record out for each document in, in order. One that failed has an `error`."""
        guard.authorize(request, token)
        documents = _documents(await guard.body_of(request))
        records = jsonl.encode(await predict(documents)).splitlines()
        return Response(b'{"documents": [%b]}' % b",".join(records), media_type="application/json")

    return app


def _documents(body: bytes) -> list[Document]:
    try:
        value = json.loads(body)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # it must go back out too
    except (RecursionError, ValueError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from None
    if isinstance(value, dict) and "documents" in value:
        if len(value) > 1 or not isinstance(value["documents"], list):
            raise HTTPException(422, "The body has one field, `documents`, which is a list.")
        value = value["documents"]
    if len(items := value if isinstance(value, list) else [value]) > MOST_DOCUMENTS:
        raise HTTPException(
            413, f"A request may have {MOST_DOCUMENTS} documents. Send it in parts."
        )
    records, name = ({"text": item} if isinstance(item, str) else item for item in items), Namer()
    try:
        return [name(document_from(each, f"Document {n}")) for n, each in enumerate(records, 1)]
    except UserError as error:
        raise HTTPException(422, str(error)) from None
