// Sends a regular operation's request, and shapes the reply as the method's result.

import { NotFound } from "./errors.js";
import { OPERATIONS } from "./generated/operations.js";
import { buildRequest, checkedOptions, type Fields, type Operation, type OperationName } from "./requests.js";
import type { Transport } from "./transport.js";
import type { CallOptions, Page } from "./types.js";

type Paging = CallOptions & { limit?: number | null; cursor?: string | null };
export type PageReply<T> = { items: T[]; next: string | null; archived?: number };

export async function call<R>(transport: Transport, name: OperationName, positional: Fields, options?: CallOptions) {
  const { paged, orNull, member, options: known = [] }: Operation = OPERATIONS[name];
  const send = <T>(given?: CallOptions) => transport.json<T>(buildRequest(name, positional, given));
  if (paged) return (await readPages(send<PageReply<unknown>>, checkedOptions(name, options, known))) as R;
  try {
    const reply = await send<Fields>(options);
    return (member ? reply[member] : reply) as R;
  } catch (error) {
    if (orNull && error instanceof NotFound) return null as R;
    throw error;
  }
}

/** Fetches one page if the caller gave a limit or a cursor. Otherwise fetches all, so that no list is cut unseen. */
export async function readPages<T>(fetchPage: (options: Paging) => Promise<PageReply<T>>, options: Paging = {}) {
  if (options.limit != null || options.cursor != null) {
    return toPage(await fetchPage({ ...options, limit: options.limit ?? 100 }));
  }
  const whole = await fetchPage({ ...options, limit: 1000 });
  while (whole.next !== null) {
    const page = await fetchPage({ ...options, limit: 1000, cursor: whole.next });
    whole.items.push(...page.items);
    whole.next = page.next;
    whole.archived = page.archived || whole.archived;
  }
  return toPage(whole);
}

/** The added properties are not enumerable, so that a page compares and prints as a plain array. */
export function toPage<T>({ items, next, archived }: PageReply<T>): Page<T> {
  return Object.defineProperties(items, { next: { value: next }, archived: { value: archived ?? null } }) as Page<T>;
}
