// Checks that a webhook's request comes from a worker that holds the agent's secret.

import { Webhook } from "standardwebhooks";
import { ConfigurationError, Unauthenticated } from "./errors.js";
import { parse } from "./json.js";
import type { Claim } from "./types.js";

/** The headers of a `fetch` request, or those of Node's `http`. */
export type WebhookHeaders = { get(name: string): string | null } | Record<string, string | string[] | undefined>;

/**
 * Returns what a worker sent, or throws `Unauthenticated` unless one of the secrets signed it in the last five minutes.
 *
 * The body must be the text or the bytes that arrived, not parsed JSON. Several secrets may be given as a list, or
 * separated by spaces.
 */
export function verifyWebhook<V = unknown>(
  body: string | Uint8Array | ArrayBuffer,
  headers: WebhookHeaders,
  secret: string | readonly string[],
): Claim<V> {
  const [text, verifiers] = [textOf(body), verifiersOf(secret)];
  const names = ["webhook-id", "webhook-timestamp", "webhook-signature"];
  const signed = Object.fromEntries(names.map((name) => [name, headerOf(headers, name)]));
  let reason = "";
  for (const verifier of verifiers) {
    try {
      verifier.verify(text, signed, { jsonParse: false }); // The library's own parsing would round integers.
    } catch (error) {
      reason = (error as Error).message;
      continue;
    }
    return parse(text) as Claim<V>;
  }
  throw new Unauthenticated(`The webhook cannot be verified: ${reason}.`);
}

function textOf(body: unknown): string {
  if (typeof body === "string") return body;
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) return new TextDecoder().decode(body);
  throw new ConfigurationError("verifyWebhook needs the body as it arrived, as text or bytes. Do not parse it first.");
}

function verifiersOf(secret: string | readonly string[]): Webhook[] {
  try {
    const secrets = (typeof secret === "string" ? secret : secret.join(" ")).trim().split(/\s+/);
    return secrets.map((it) => new Webhook(it));
  } catch {
    throw new ConfigurationError("The webhook's secret is missing, or is not `whsec_` and then base64.");
  }
}

function headerOf(headers: WebhookHeaders, name: string): string {
  if (typeof headers.get === "function") return headers.get(name) ?? "";
  return String(Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1] ?? "");
}
