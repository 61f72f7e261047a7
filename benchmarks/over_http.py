"""Writes over HTTP, from a load generator that spends as little of the shared cores as it can."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from fastapi import FastAPI

from benchmarks.chains import COMMAND
from benchmarks.load import Figures, drive, value
from tests.rig.postgres import free_port

CONNECTIONS = 64
nothing = FastAPI()
_BODY = json.dumps({"value": value(0)})


@nothing.put("/v1/facts/{path:path}")
async def do_nothing() -> None:
    return None


@asynccontextmanager
async def listening(*command: str, log_level: str = "warning") -> AsyncIterator[int]:
    """Runs a server that takes `--port`, and gives the port once it accepts connections."""
    port = free_port()
    server = await asyncio.create_subprocess_exec(*command, "--port", str(port), "--log-level", log_level)
    try:
        async with asyncio.timeout(60):
            while True:
                with suppress(OSError):
                    (await asyncio.open_connection("127.0.0.1", port))[1].close()
                    break
                await asyncio.sleep(0.05)
        yield port
    finally:
        server.terminate()
        await server.wait()


async def ours(url: str) -> Figures:
    async with listening(COMMAND, "serve", "--url", url) as port:
        return await put(port)


async def empty_route(_: str) -> Figures:
    async with listening(sys.executable, "-m", "uvicorn", "benchmarks.over_http:nothing", "--no-access-log") as port:
        return await put(port)


async def put(port: int, credentials: Sequence[str] = ("",) * CONNECTIONS) -> Figures:
    """Writes on one connection for each key or token."""
    headers = [f"Authorization: Bearer {it}\r\n" if it else "" for it in credentials]
    idle = [(*await asyncio.open_connection("127.0.0.1", port), header) for header in headers]
    rest = f"Host: 127.0.0.1:{port}\r\nContent-Type: application/json\r\nContent-Length: {len(_BODY)}\r\n\r\n{_BODY}"

    async def put_one(number: int) -> None:
        reader, writer, header = connection = idle.pop()
        writer.write(f"PUT /v1/facts/tasks/T{number}/deliveries/D HTTP/1.1\r\n{header}{rest}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head.decode())
        await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
        idle.append(connection)

    figures = await drive(put_one, len(credentials))
    for _, writer, _ in idle:
        writer.close()
    return figures
