"""What a request must pass before its body is read."""

import hmac
from ipaddress import ip_address

from fastapi import HTTPException, Request

MOST_BYTES = 2**21


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def authorize(request: Request, token: str | None) -> None:
    if token:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), token.encode()):
            reason = "Send the header `Authorization: Bearer TOKEN`, with this server's token."
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
    elif not is_loopback(request.url.hostname or ""):
        # Else a web page could reach this server, by pointing its own name at 127.0.0.1.
        raise HTTPException(403, "With no token, this server answers only to localhost.")


async def body_of(request: Request) -> bytes:
    # A web page can post other types to any server without asking it first.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header `Content-Type: application/json`.")
    too_large = HTTPException(413, f"A request may have {MOST_BYTES:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)
