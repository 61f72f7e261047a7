// Builds the HTTP request of an operation from its row in the generated table.

import { InvalidRequest, InvalidValue } from "./errors.js";
import { OPERATIONS } from "./generated/operations.js";
import { stringify } from "./json.js";
import type { CallOptions } from "./types.js";
import { queryOf, routePart } from "./urls.js";
import { secondsNow, secondsUntil } from "./waiting.js";

export type OperationName = keyof typeof OPERATIONS;
export type Fields = Record<string, unknown>;

export interface Operation {
  method: string;
  /** The path below `/v1/`, with the names of parameters in braces. */
  route: string;
  /** What a request changes: nothing, no more the second time than the first, or something more each time. */
  effect: "none" | "repeatable" | "once";
  options?: string[];
  /** The fields of the query that may not be left out. */
  required?: string[];
  /** True if the work may take any time, so that there is no timeout. */
  slow?: boolean;
  paged?: boolean;
  /** True if the method returns null where the route replies 404. */
  orNull?: boolean;
  /** The member of the reply that holds the result, if that is not the whole reply. */
  member?: string;
}

export interface HttpRequest extends Pick<Operation, "method" | "effect">, CallOptions {
  /** The path below `/v1/` and the query, both escaped. */
  target: string;
  body?: string | Blob;
  /** The seconds that are added to the timeout, for a long poll. */
  waits: number;
  /** For a long poll: the same request, waiting only for what is left of its time. */
  forTimeLeft?: () => HttpRequest;
  idempotencyKey?: string;
  /** The media type that a successful reply must have. By default it is JSON's. */
  accept?: string;
}

/**
 * Returns the request for an operation's positional arguments and its options.
 *
 * One that takes an idempotency key gets a random one if the caller gave none, so that it can be sent again.
 */
export function buildRequest(name: OperationName, positional: Fields, options?: CallOptions): HttpRequest {
  const { method, route, effect, slow, options: known = [], required = [] }: Operation = OPERATIONS[name];
  const { signal, ...optional } = checkedOptions(name, options, known);
  const fields: Fields = { ...optional, ...positional };
  if ("value" in fields && fields.value === undefined) throw new InvalidValue("The value is undefined. Give null.");
  const missing = required.find((key) => fields[key] == null);
  if (missing) throw new InvalidRequest(`${name} needs ${missing}.`);
  if (known.includes("idempotencyKey")) fields.idempotencyKey ??= randomKey();
  const path = route.replace(/\{(\w+)\}/g, (_, parameter) => routePart(parameter, fields[parameter]));
  const sent = Object.fromEntries(
    Object.entries(fields).filter(([key, it]) => !route.includes(`{${key}}`) && (it != null || key === "value")),
  );
  const idempotencyKey = fields.idempotencyKey as string | undefined;
  function requestWith(given: Fields): HttpRequest {
    const content = method === "GET" ? { target: path + queryOf(given) } : { target: path, body: stringify(given) };
    return { method, effect, signal, idempotencyKey, waits: slow ? Infinity : Number(given.wait) || 0, ...content };
  }
  const request = requestWith(sent);
  if (slow || !(request.waits > 0)) return request;
  const deadline = secondsNow() + request.waits;
  return { ...request, forTimeLeft: () => requestWith({ ...sent, wait: secondsUntil(deadline) }) };
}

/** Refuses an unknown option, since a misspelt precondition must never be dropped unseen. */
export function checkedOptions<O extends object>(name: string, options: O | undefined, known: string[]): Partial<O> {
  if (options != null && typeof options !== "object") {
    throw new InvalidRequest(`The options of ${name} are an object, not a ${typeof options}.`);
  }
  const allowed = [...known, "signal"];
  const unknown = Object.keys(options ?? {}).find((key) => !allowed.includes(key));
  if (unknown === undefined) return options ?? {};
  throw new InvalidRequest(`${name} has no option ${JSON.stringify(unknown)}. Use one of: ${allowed.join(", ")}.`);
}

export function checkedSeconds(name: string, seconds: unknown): number {
  if (typeof seconds === "number" && seconds >= 0) return seconds;
  throw new InvalidRequest(`${name} must be a number of seconds, 0 or more, not ${String(seconds)}.`);
}

// A page that is not served over HTTPS has no `crypto.randomUUID`.
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (it) => it.toString(16).padStart(2, "0")).join("");
}
