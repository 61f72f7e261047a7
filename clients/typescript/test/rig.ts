// A real server on a database of its own, and a proxy before it that can lose replies.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import type { Run, Schemas, State } from "../src/index.js";

export const COMMAND = fileURLToPath(new URL("../../../../.venv/bin/statelayer", import.meta.url));

export class Server {
  url = "http://127.0.0.1:0";
  readonly folder = mkdtempSync(join(tmpdir(), "statelayer-"));
  readonly #settings: Record<string, string>;
  #process: ChildProcess | undefined;

  constructor(settings: Record<string, string> = {}) {
    this.#settings = settings;
    after(async () => {
      await this.stop("SIGKILL");
      rmSync(this.folder, { recursive: true });
    });
  }

  /** After a stop, it starts on the same port and database. */
  async start(): Promise<this> {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("STATELAYER_"));
    const env = { ...Object.fromEntries(inherited), ...this.#settings };
    const server = spawn(COMMAND, ["serve", "--port", new URL(this.url).port], { cwd: this.folder, env });
    this.#process = server;
    let output = "";
    this.url = await new Promise((resolve, reject) => {
      server.on("error", reject).on("close", () => reject(new Error(`The server ended: ${output}`)));
      for (const input of [server.stdout, server.stderr]) {
        createInterface({ input }).on("line", (line) => {
          output += `${line}\n`;
          const address = /http:\/\/127\.0\.0\.1:\d+/.exec(line);
          if (address) resolve(address[0]);
        });
      }
    });
    return this;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    if (this.#process?.kill(signal)) await once(this.#process, "close");
  }
}

/** Serves on a free port of loopback until the test ends, and returns the address. */
export async function listening(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Passes each request on. If `isLost` says so, it lets the server finish, and then cuts the client's connection. */
export function losingReplies(server: Server, isLost: (target: string) => boolean): Promise<string> {
  return listening((incoming, outgoing) => {
    const [lost, { method, headers }] = [isLost(incoming.url as string), incoming];
    const passed = request(server.url + incoming.url, { method, headers, agent: false }, (reply) => {
      reply.on("error", () => outgoing.destroy());
      if (lost) reply.resume().on("end", () => outgoing.destroy());
      else reply.pipe(outgoing.writeHead(reply.statusCode as number, reply.headers));
    });
    outgoing.on("close", () => passed.destroy());
    incoming.pipe(passed.on("error", () => outgoing.destroy()));
  });
}

/** Defines an agent that is run for each write to `/{id}/{job}/input`. */
export async function defineAgent(
  state: State,
  id: string,
  agent: Schemas["Agent"] = { kind: "pull" },
  subscription: Partial<Schemas["Subscription"]> = {},
): Promise<void> {
  const action = { type: "execute_agent", agentId: id } as const;
  const subscriptions = { [id]: { pattern: `/${id}/{job}/input`, action, ...subscription } };
  await state.apply({ agents: { [id]: agent }, subscriptions });
}

/** Waits until the only run of a namespace has ended. */
export async function endedRun(state: State, namespace: string): Promise<Run> {
  const { id } = only(await state.runs({ namespace }));
  await gathered(state.stream(id));
  return (await state.run(id)) as Run;
}

export function only<T>(items: T[]): T {
  if (items.length !== 1) throw new Error(`Expected one item, and got ${items.length}.`);
  return items[0] as T;
}

export async function gathered<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A promise and the function that resolves it. */
export function deferred<T = void>(): [Promise<T>, (value: T) => void] {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((given) => {
    resolve = given;
  });
  return [promise, resolve];
}
