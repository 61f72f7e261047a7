"""A plain HTTP caller, so that these tests see what a user of curl would."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

import httpx

import statelayer
from tests.rig.server import serving

PULL = {"type": "execute_agent", "agentId": "far"}


def ok(reply):
    assert reply.status_code == 200, reply.text[:400]
    return reply.json()


def refused(reply, status, code):
    """The problem's detail."""
    problem = json.loads(reply.content.decode())
    assert (reply.status_code, problem.get("code")) == (status, code), reply.text[:400]
    assert reply.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    return problem["detail"]


class Api(httpx.AsyncClient):
    def __init__(self, url, key=None, transport=None):
        self.transport = transport or httpx.AsyncHTTPTransport(verify=False, limits=httpx.Limits())
        self.key = key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, transport=self.transport, timeout=20, trust_env=False)

    def holding(self, key):
        """Another caller, on the same connections."""
        return Api(self.base_url, key, self.transport)

    async def with_key(self, actor, **rights):
        made = ok(await self.post("/v1/keys", json={"actor": actor, **rights}))
        holder = self.holding(made["key"])
        holder.key_url = f"/v1/keys/{made['id']}"
        return holder

    async def attempt(self, path, value, **options):
        return await self.put(f"/v1/facts{path}", json={"value": value, **options})

    async def write(self, path, value, **options):
        return ok(await self.attempt(path, value, **options))

    async def look(self, route, **query):
        return await self.get(f"/v1/{route}", params=query)

    async def pages(self, route, **query):
        pages = [ok(await self.look(route, **query))]
        while pages[-1]["next"] is not None:
            pages.append(ok(await self.look(route, **query, cursor=pages[-1]["next"])))
        return pages

    async def each(self, field, route, **query):
        return [item[field] for page in await self.pages(route, **query) for item in page["items"]]

    async def subscribe_pull_agent(self, **options):
        """Each write under `in` becomes a run of the agent `far`."""
        ok(await self.put("/v1/agents/far", json={"kind": "pull", "a2a": True}))
        ok(await self.put("/v1/subscriptions/wake", json={"pattern": "/tasks/*/in/*", "action": PULL, **options}))

    async def claim(self):
        [claim] = ok(await self.post("/v1/runs/claim", json={"agentId": "far", "wait": 10}))["items"]
        return claim

    def watching(self, namespace, **options):
        return self._messages("/v1/watch", namespace=namespace, **options)

    def following(self, **options):
        return self._messages("/v1/feed/stream", **options)

    @asynccontextmanager
    async def _messages(self, route, headers=None, **query):
        async with self.stream("GET", route, params=query, headers=headers) as reply:
            assert reply.status_code == 200, await reply.aread()
            assert reply.headers["content-type"].startswith("text/event-stream")
            yield messages_in(reply)

    @asynccontextmanager
    async def raw(self, request):
        """A connection that has sent these bytes, for what httpx will not do."""
        reader, writer = await asyncio.open_connection(self.base_url.host, self.base_url.port)
        try:
            writer.write(request)
            yield reader, writer
        finally:
            writer.transport.abort()


async def messages_in(reply):
    message = {}
    async for line in reply.aiter_lines():
        if line and not line.startswith(":"):
            name, _, value = line.partition(": ")
            message[name] = json.loads(value) if name == "data" else value
        elif not line and message:
            yield message
            message = {}


def head(start, *headers):
    return "\r\n".join([f"{start} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


async def reply_from(reader):
    status, *lines = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 20)).decode().strip().split("\r\n")
    headers = dict(line.split(": ", 1) for line in lines)
    content = await reader.readexactly(int(headers["content-length"]))
    return httpx.Response(int(status.split()[1]), headers=headers, content=content)


async def until(look):
    """For what a server does and cannot signal, such as giving up a place."""
    async with asyncio.timeout(20):
        while not await look():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def started(url, **settings):
    async with AsyncExitStack() as stack:
        state = await stack.enter_async_context(statelayer.connect(url, **settings))
        yield await stack.enter_async_context(Api(await stack.enter_async_context(serving(state))))
