// Turns the option `apiKey` into a request's header.

import { ConfigurationError, StateLayerError, Unavailable } from "./errors.js";

/**
 * A key, a provider's token, or a function that gives one. The function is called for every request, so it should
 * keep its token. `renew` is true if the server has just refused the last one.
 */
export type ApiKey = string | undefined | ((context: { renew: boolean }) => string | Promise<string>);

export async function authorization(apiKey: ApiKey, renew: boolean): Promise<Record<string, string>> {
  if (typeof apiKey !== "function") return headerFor(apiKey ?? "");
  try {
    return headerFor(await apiKey({ renew }));
  } catch (cause) {
    if (cause instanceof StateLayerError) throw cause;
    // The provider may be down for a moment. Nothing was sent, so this is tried again as any outage is.
    throw new Unavailable(`The function apiKey failed: ${String(cause)}`, {}, { cause });
  }
}

/** The key is checked here, because the error of `fetch` would quote it. */
export function headerFor(given: unknown): Record<string, string> {
  if (typeof given !== "string") throw new ConfigurationError(`apiKey must be or give text, not ${typeof given}.`);
  const key = given.trim();
  if (/[^!-~]/.test(key)) {
    throw new ConfigurationError("The API key has a space or a character that no key has. Copy it again.");
  }
  return key ? { authorization: `Bearer ${key}` } : {};
}
