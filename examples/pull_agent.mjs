// A pull agent that counts words. It needs Node 18 or later, and no package.
//
//   agents: {word-count: {kind: pull}}
//   STATELAYER_URL=http://127.0.0.1:8700 STATELAYER_API_KEY=… node examples/pull_agent.mjs
import { setTimeout as sleep } from "node:timers/promises";

const { STATELAYER_URL: url = "http://127.0.0.1:8700", STATELAYER_API_KEY: key } = process.env;

class Refusal extends Error {}

// Tries again while the server is away. A repeated `complete` writes nothing, so that is safe.
async function post(route, body) {
  const headers = key ? { authorization: `Bearer ${key}` } : {};
  for (;;) {
    try {
      const reply = await fetch(`${url}/v1/runs/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
      const answer = await reply.json();
      if (reply.ok) return answer;
      if (reply.status < 500 && reply.status !== 429) throw new Refusal(`${answer.code}: ${answer.detail}`);
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    await sleep(1000);
  }
}

async function countWords(event) {
  if (typeof event.value?.text !== "string") throw new Error("The value has no text.");
  return { words: event.value.text.split(/\s+/).filter(Boolean).length };
}

async function handle({ run, event, token }) {
  // The lease lasts 15 seconds unless it is renewed.
  const heartbeat = setInterval(() => post(`${run.id}/heartbeat`, { token }).catch(console.error), 5000);
  try {
    const result = await countWords(event);
    await post(`${run.id}/complete`, { token, result, writes: [{ path: `${event.path}/words`, value: result.words }] });
  } catch (error) {
    const failure = { type: "business", code: "not_counted", message: error.message };
    await post(`${run.id}/fail`, { token, error: failure }).catch(console.error);
  } finally {
    clearInterval(heartbeat);
  }
}

for (;;) {
  const { items } = await post("claim", { agentId: "word-count", limit: 10, wait: 30 });
  await Promise.all(items.map(handle));
}
