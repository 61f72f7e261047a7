import assert from "node:assert/strict";
import { test } from "node:test";
import * as statelayer from "../src/index.js";
import { deferred, defineAgent, gathered, listening, losingReplies, only, Server } from "./rig.js";

const { connect, OutcomeUnknown, Unauthenticated, Unavailable } = statelayer;
const server = await new Server({ STATELAYER_LEASE_SECONDS: "600" }).start();
const { key: apiKey } = await connect(server.url).createKey("ops", { admin: true });
const state = connect(server.url, { apiKey, retrySeconds: 120 });

test("a write whose reply is lost is sent again, and written once", async () => {
  let requests = 0;
  const lossy = connect(await losingReplies(server, () => ++requests % 3 > 0), { apiKey, retrySeconds: 120 });
  const events = [
    await lossy.write("/lost/A", { a: 1 }),
    await lossy.merge("/lost/A", { b: 2 }),
    ...(await lossy.writeMany([{ path: "/lost/A", value: 3, expectedVersion: 2 }])),
    await lossy.delete("/lost/A"),
  ];
  assert.deepEqual([await state.history("/lost/A"), requests], [events, 12]);
});

test("a write that is never answered gives the key with which to find out", async () => {
  const lossy = connect(await losingReplies(server, () => true), { apiKey, retrySeconds: 0.1 });
  const error = await lossy.write("/lost/B", 1).catch((it) => it);
  assert.ok(error instanceof OutcomeUnknown);
  const event = await state.write("/lost/B", 1, { idempotencyKey: error.idempotencyKey });
  assert.deepEqual(await state.history("/lost/B"), [event]);
  await assert.rejects(lossy.read("/lost/B"), Unavailable);
});

test("a request that would act twice is not sent again", async () => {
  const lossy = connect(await losingReplies(server, () => true), { apiKey });
  await assert.rejects(lossy.createKey("once"), OutcomeUnknown);
  only((await state.keys()).filter((key) => key.actor === "once"));
});

test("a write stays in doubt if its repeat is refused for its key", async () => {
  let requests = 0;
  const url = await losingReplies(server, () => ++requests === 1);
  const lossy = connect(url, { apiKey: () => (requests ? "expired" : apiKey), retrySeconds: 120 });
  await assert.rejects(lossy.write("/lost/C", 1), OutcomeUnknown);
  only(await state.history("/lost/C"));
});

test("a key's function is asked to renew once, and is tried again if it fails", async () => {
  const asked: boolean[] = [];
  async function failsThenStale({ renew }: { renew: boolean }): Promise<string> {
    if (asked.push(renew) === 1) throw new Error("The provider is down.");
    return renew ? apiKey : "expired";
  }
  await connect(server.url, { apiKey: failsThenStale, retrySeconds: 120 }).write("/renewed/A", 1);
  assert.deepEqual(asked, [false, false, true]);
  const refused = connect(server.url, { apiKey: () => "expired" });
  await assert.rejects(refused.read("/renewed/A"), Unauthenticated);
  await assert.rejects(gathered(refused.watch("/renewed/A")), Unauthenticated);
});

test("a stream ends when its key is revoked", async () => {
  const { id, key } = await state.createKey("revoked");
  await state.write("/revoked/A", 1);
  const events = connect(server.url, { apiKey: key }).watch("/revoked/A");
  await events.next();
  await state.revokeKey(id);
  await assert.rejects(events.next(), Unauthenticated);
});

test("a proxy's own replies and its silence are not taken for the server's", async () => {
  const url = await listening((request, reply) => {
    const status = Number(request.url?.split("/").at(-1));
    if (status) reply.writeHead(status, { location: "/elsewhere" }).end("<html>");
  });
  const proxied = connect(url, { retrySeconds: 0 });
  for (const status of [200, 302, 404]) {
    await assert.rejects(proxied.read(`/status/${status}`), statelayer.ConfigurationError);
  }
  await assert.rejects(proxied.write("/status/413", 1), statelayer.TooLarge);
  await assert.rejects(proxied.write("/status/502", 1), OutcomeUnknown);
  await assert.rejects(connect(url, { timeout: 0.05, retrySeconds: 0 }).write("/status/none", 1), OutcomeUnknown);
});

test("streams and a worker go on through a kill and a restart, with nothing lost or repeated", async () => {
  await defineAgent(state, "talker");
  await state.write("/talker/A/input", 0);
  const { id } = only(await state.runs({ namespace: "/talker/A" }));
  const [[isDown, onDown], [hasEmitted, onEmitted], [hasFailed, onError]] = [
    deferred(),
    deferred(),
    deferred<unknown>(),
  ];
  const worker = connect(server.url, { apiKey, retrySeconds: 0 }).work(
    "talker",
    async ({ run, token }) => {
      await state.emit(run.id, token, [1, 2]);
      onEmitted();
      await isDown;
      await state.emit(run.id, token, [3, 4]);
    },
    { concurrency: 2, onError },
  );
  const cursor = (await state.feed(undefined, { cursor: "now" })).next;
  const streams = [state.watch("/restart/A"), state.follow("/restart/**", { cursor }), state.stream(id)];
  const take = (count: number) =>
    Promise.all(
      streams.map((it) => Promise.all(Array.from({ length: count }, async () => (await it.next()).value?.value))),
    );
  for (const value of [1, 2]) await state.write("/restart/A", value);
  assert.deepEqual(await take(1), [[1], [1], [1]]);

  const rest = take(3);
  await hasEmitted;
  await server.stop("SIGKILL");
  assert.ok((await hasFailed) instanceof statelayer.StateLayerError);
  await assert.rejects(connect(server.url, { retrySeconds: 0 }).write("/restart/B", 1), /Unavailable: Cannot reach/);
  onDown();
  await Promise.all([state.write("/restart/A", 3), server.start()]);
  await state.write("/restart/A", 4);
  assert.deepEqual(await rest, Array(3).fill([2, 3, 4]));

  await state.write("/restart/A", 5);
  assert.deepEqual(await take(1), [[5], [5], [undefined]]);
  await Promise.all([worker.stop(), ...streams.map((it) => it.return(undefined))]);
  const run = await state.run(id);
  assert.deepEqual([run?.status, run?.attempt], ["completed", 1]);
});

test("a message that is cut short is dropped, and following from now does not start again from now", async () => {
  const requests: string[] = [];
  const cutting: typeof fetch = async (url, options) => {
    if (!String(url).includes("/stream") || requests.push(String(url)) > 1) return fetch(url, options);
    await state.write("/cut/A", "first");
    return new Response('data: {"value": "fir', { headers: { "content-type": "text/event-stream" } });
  };
  for await (const event of connect(server.url, { apiKey, fetch: cutting }).follow("/cut/**", { cursor: "now" })) {
    assert.deepEqual([event.value, requests.length], ["first", 2]);
    break;
  }
});
