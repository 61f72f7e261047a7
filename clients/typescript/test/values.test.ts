import assert from "node:assert/strict";
import { test } from "node:test";
import * as statelayer from "../src/index.js";
import { gathered, only, Server } from "./rig.js";

const { url } = await new Server().start();
const state = statelayer.connect(url);

test("integers keep every digit in writes, reads, streams, conditions and sums", async () => {
  const value = {
    safe: 2 ** 53 - 1,
    odd: 2n ** 53n + 1n,
    low: -(10n ** 400n),
    text: "9007199254740993",
    part: 0.1 + 0.2,
  };
  assert.deepEqual((await state.write("/numbers/A/one", value)).value, value);
  assert.match(await (await fetch(`${url}/v1/facts/numbers/A/one`)).text(), /"odd":9007199254740993,/);
  await state.write("/numbers/A/two", { odd: 2n ** 53n });
  for await (const event of state.watch("/numbers/A")) {
    assert.deepEqual(event.value, value);
    break;
  }
  const where = { field: "$event.value.odd", op: "eq", value: value.odd };
  assert.equal(only(await state.facts("/numbers/A/*", { where })).path, "/numbers/A/one");
  assert.equal(only(await state.aggregate("/numbers/A/*", { sum: "$event.value.odd" })).sum, 2n ** 54n + 1n);
});

test("a value that JSON would alter is refused, and nothing is written", async () => {
  const cycle: unknown[] = [];
  cycle.push(cycle);
  const numbers = [2 ** 53, -(2 ** 53), 1e21, Number.NaN, Infinity, { toJSON: () => 2 ** 60 }];
  const others = [
    [undefined],
    new Array(1),
    new Map(),
    new Date(Number.NaN),
    Buffer.from("a"),
    () => 1,
    Symbol(),
    cycle,
  ];
  for (const value of [...numbers, ...others, "\ud800"]) {
    await assert.rejects(state.write("/refused/A", { value }), statelayer.InvalidValue);
  }
  await assert.rejects(state.write("/refused/A", undefined), statelayer.InvalidValue);
  await assert.rejects(state.facts("/refused/*", { where: { value: 2 ** 53 } }), /Give it as a bigint/);
  assert.deepEqual(await state.history("/refused/A"), []);
});

test("null, dates and unusual keys arrive as JSON has them", async () => {
  assert.equal((await state.write("/values/null", null)).value, null);
  const dated = await state.write("/values/date", { at: new Date(0), left: undefined });
  assert.deepEqual(dated.value, { at: "1970-01-01T00:00:00.000Z" });
  const keys = JSON.parse('{"__proto__": {"a": 1}, "toJSON": "1234567890123456", "isLosslessNumber": true}');
  assert.deepEqual((await state.write("/values/keys", keys)).value, keys);
  assert.equal(await state.read("/values/date", { asOf: new Date(0) }), null);
});

test("a list that is readonly is taken without a cast", async () => {
  const writes = [{ path: "/readonly/A", value: 1 }] as const;
  const guards = [{ path: "/readonly/A", exists: false }] as const;
  assert.equal(only(await state.writeMany(writes, { guards })).version, 1);
});

test("a misspelt option or a missing argument is refused", async () => {
  // @ts-expect-error The option is expectedVersion.
  await assert.rejects(state.write("/options/A", 1, { expected_version: 3 }), /write has no option "expected_version"/);
  // @ts-expect-error The version is required.
  await assert.rejects(state.readVersion("/options/A"), /readVersion needs version/);
  await assert.rejects(state.feed("/**", { cursor: "" }), statelayer.InvalidRequest);
  await assert.rejects(state.runs({ status: [] }), statelayer.InvalidRequest);
  await assert.rejects(state.waitFor("/options/A", { timeout: -1 }), statelayer.InvalidRequest);
  assert.equal(await state.read("/options/A"), null);
});

test("a refusal is an instance of its class, with the server's fields", async () => {
  await state.write("/errors/A", 1);
  const error = await state.write("/errors/A", 2, { expectedVersion: 0 }).catch((it) => it);
  assert.ok(error instanceof statelayer.VersionConflict && error instanceof statelayer.Conflict);
  const { name, status, path, expectedVersion, actualVersion } = error;
  assert.deepEqual([name, status, path, expectedVersion, actualVersion], ["VersionConflict", 409, "/errors/A", 0, 1]);
});

test("a list is whole, unless a page of it is asked for", async () => {
  for (const batch of [0, 1, 2]) {
    await state.writeMany(Array.from({ length: 334 }, (_, n) => ({ path: `/pages/A/${batch}-${n}`, value: n })));
  }
  const whole = await state.facts("/pages/A/*");
  assert.deepEqual([new Set(whole.map((it) => it.path)).size, whole.next], [1002, null]);
  const first = await state.facts("/pages/A/*", { limit: 2 });
  const second = await state.facts("/pages/A/*", { cursor: first.next });
  assert.deepEqual([...first, ...second], whole.slice(0, 102));
  assert.equal((await state.traceCausation(undefined, { namespace: "/pages/A" })).events.length, 1002);
});

test("an export arrives in whole lines, whatever its values hold", async () => {
  const value = "é\u2028\n😀".repeat(20_000);
  await state.write("/export/A", value);
  const lines = await gathered(state.exportLines("/export/A"));
  assert.equal(lines.filter((line) => line.endsWith("\n") && JSON.parse(line).value === value).length, 1);
});

test("a wait ends with the fact, with null at its timeout, or with its signal", async () => {
  const waiting = state.waitFor("/waits/A");
  assert.equal(await state.waitFor("/waits/A", { timeout: 0.05 }), null);
  await state.write("/waits/A", 1);
  assert.equal((await waiting)?.value, 1);
  const signal = AbortSignal.timeout(50);
  await assert.rejects(state.waitFor("/waits/A", { afterVersion: 1, signal }), { name: "TimeoutError" });
  await assert.rejects(gathered(state.watch("/waits/B", { signal })), { name: "TimeoutError" });
});

test("closing finishes the writes under way, and ends the streams", async () => {
  const closing = statelayer.connect(`${url}/v1/`);
  const watched = assert.rejects(gathered(closing.watch("/closing/B")), statelayer.Unavailable);
  const writes = Array.from({ length: 200 }, (_, n) => closing.write("/closing/A", n));
  await closing.close();
  assert.equal((await state.read("/closing/A"))?.version, 200);
  await Promise.all([watched, ...writes]);
  await assert.rejects(closing.read("/closing/A"), /closed/);
});

test("a wrong address or key is named, and is never taken for a missing fact", async () => {
  await assert.rejects(statelayer.connect(`${url}/wrong`).read("/tasks/T"), statelayer.ConfigurationError);
  for (const address of ["sqlite:///state.db", "127.0.0.1:8700", "http://user:hidden@127.0.0.1", `${url}?key=hidden`]) {
    assert.throws(() => statelayer.connect(address), /^ConfigurationError: (?!.*hidden)/);
  }
  assert.throws(() => statelayer.connect(url, { apiKey: "hidden\nkey" }), /^ConfigurationError: (?!.*hidden)/);
  // @ts-expect-error The option is apiKey.
  assert.throws(() => statelayer.connect(url, { api_key: "key" }), /not api_key/);
});
