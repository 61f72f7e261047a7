// Turns a refusal or a failed connection into one of statelayer's errors.

import * as errors from "./errors.js";
import { parseObject } from "./json.js";
import type { HttpRequest } from "./requests.js";
import type { Schemas } from "./types.js";

const BY_CODE = new Map<string, typeof errors.StateLayerError>();
for (const { prototype } of Object.values(errors)) {
  const kind = prototype.constructor as typeof errors.StateLayerError;
  const { code } = new kind("");
  if (code !== "internal") BY_CODE.set(code, kind);
}

const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;

/** True for an error that a later attempt may not get. */
export function isTransient(error: unknown): error is errors.StateLayerError {
  return [errors.Unavailable, errors.OutcomeUnknown, errors.TooMany].some((kind) => error instanceof kind);
}

/** Rebuilds an error from the body of a reply. An unknown code gives a plain `StateLayerError`. */
export function fromProblem(problem: object): errors.StateLayerError {
  const { type: _type, title: _title, status, code, detail, ...fields } = problem as Schemas["Problem"] & { type: "" };
  return Object.assign(new (BY_CODE.get(code) ?? errors.StateLayerError)(detail, fields), { code, status });
}

/** Returns the error for a failed reply. Only statelayer's own counts: a proxy's 404 is not a missing fact. */
export function refusal(url: string, request: HttpRequest, status: number, body: string): errors.StateLayerError {
  const problem = parseObject(body);
  if (problem?.status === status && typeof problem.code === "string") {
    const error = fromProblem(problem);
    // The text decides, and not the header `Statelayer-Route`, which a page of another origin may be unable to read.
    if (!(error instanceof errors.NotFound && error.detail.startsWith("There is no route "))) return error;
    return new errors.ConfigurationError(
      `${error.detail} Check the URL, and that the server is as new as this client.`,
    );
  }
  // A browser reports a redirect that was not followed as the status 0.
  const detail = `${url} replied ${status || "with a redirect"}, and not as statelayer does.`;
  if (status >= 500 || status === 408) return unanswered(request, detail);
  if ([413, 414, 431].includes(status)) {
    return new errors.TooLarge(`${detail} Send less, or raise the limit of the proxy in front of it.`);
  }
  return new (status === 429 ? errors.TooMany : errors.ConfigurationError)(`${detail} Check the URL and any proxy.`);
}

/** Returns the error for what `fetch` threw. Node says why it failed. A browser does not, so a write is in doubt. */
export function unreachable(url: string, request: HttpRequest, error: unknown): errors.StateLayerError {
  const cause = ((error as Error).cause ?? error) as Error & { code?: string; syscall?: string };
  const reason = String(cause.message || cause.code).replace(/\.$/, "");
  if (UNTRUSTED.test(cause.code ?? "")) {
    const remedy = "To trust a private authority, set NODE_EXTRA_CA_CERTS.";
    return new errors.ConfigurationError(`The certificate of ${url} is not trusted: ${reason}. ${remedy}`);
  }
  if (reason === "bad port") return new errors.ConfigurationError(`fetch refuses the port of ${url}. Use another.`);
  if (NEVER_SENT.test(cause.code ?? "") || cause.syscall === "connect") {
    const remedy = "Check the URL, and that `statelayer serve` is running.";
    return new errors.Unavailable(`Cannot reach ${url}: ${reason}. ${remedy}`, {}, { cause });
  }
  const origin = globalThis.location?.origin;
  const hint = origin && origin !== new URL(url).origin ? ` STATELAYER_CORS_ORIGINS must list ${origin}.` : "";
  return unanswered(request, `No reply came from ${url}: ${reason}.${hint}`);
}

function unanswered(request: HttpRequest, detail: string): errors.StateLayerError {
  return request.effect === "none" ? new errors.Unavailable(`${detail} Try again.`) : new errors.OutcomeUnknown(detail);
}

/** Returns the error for a request of which some attempt may have been carried out. */
export function outcomeUnknown({ idempotencyKey }: HttpRequest, cause: errors.StateLayerError): errors.OutcomeUnknown {
  const remedy = idempotencyKey
    ? `The write may have been committed: repeat it with the idempotency key ${idempotencyKey} to find out.`
    : "The request may have been carried out: look before you repeat it.";
  return new errors.OutcomeUnknown(`${cause.detail} ${remedy}`, idempotencyKey ? { idempotencyKey } : {}, { cause });
}
