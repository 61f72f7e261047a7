// The public API, with the viewer's key or token. It lasts as long as the tab and is never part of a link.

/** A text that the tab keeps. One site may serve several databases, each under its own prefix, and each has its own. */
export function kept(what) {
  const name = `statelayer.${what}${location.pathname.replace(/\/$/, "")}`;
  return {
    get value() { return sessionStorage.getItem(name); },
    set value(text) { text ? sessionStorage.setItem(name, text) : sessionStorage.removeItem(name); },
  };
}

const keptKey = kept("key"), keptName = kept("name");
/** Ends a viewer's requests when they leave, so that work of many requests cannot go on with the next viewer's key. */
let stay = new AbortController();

export const viewer = {
  identity: null,
  get key() { return keptKey.value; },
  /** What the identity provider calls the viewer, who has no name after signing in with a key. */
  get name() { return keptName.value; },
  get isAdmin() { return this.identity?.admin === true; },
  hold(key, name) {
    [keptKey.value, keptName.value, this.identity] = [key, name, null];
    stay.abort(noAnswer("You were signed out before the server replied."));
    stay = new AbortController();
  },
};

/** The server's refusal, with all its fields, or one of the console's own: `new Problem({title, detail})`. */
export class Problem extends Error {
  constructor({ detail, ...fields }) {
    super(detail);
    Object.assign(this, fields);
  }
}

export const noAnswer = (detail) => new Problem({ title: "No answer", code: "no_answer", detail });

/** Whether an error only means that the server could not answer now, and so says nothing about what was asked. */
export const isOutage = (error) =>
  error instanceof Problem && (error.code === "no_answer" || error.status >= 500 || [408, 429].includes(error.status));

/** A number that JavaScript would round or respell keeps its own text. */
export const parse = (text) =>
  JSON.parse(text, (_, value, context) => (typeof value === "number" ? exactly(value, context?.source) : value));

/** An older browser gives no `source`, so a large number has lost digits already, and must not be shown or sent. */
function exactly(value, source) {
  if (source !== undefined) return String(value) === source ? value : JSON.rawJSON(source);
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  const detail = "It would round a large number here. Use Chrome 123, Firefox 135, Safari 18.4, or a later one.";
  throw new Problem({ title: "This browser is too old", detail });
}

export const number = (value) => Number(value?.rawJSON ?? value);

export const queryOf = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null && value !== "")).toString();

/** A browser would resolve a segment `.` or `..`, and so ask for another path than the one that the page names. */
export function escapePath(path) {
  const segments = path.split("/"), dots = segments.find((segment) => segment === "." || segment === "..");
  if (dots) throw new Problem({ title: "Invalid path", detail: `A path cannot have the segment '${dots}'.` });
  return segments.map(encodeURIComponent).join("/");
}

export async function request(route, { query = {}, ...options } = {}) {
  const { key } = viewer, headers = { "Statelayer-Unreadable": "flag", ...(key && { Authorization: `Bearer ${key}` }) };
  const signal = AbortSignal.any([stay.signal, options.signal].filter(Boolean));
  try {
    return await call(`v1/${route}?${queryOf(query)}`, { headers, ...options, signal });
  } catch (error) {
    // A late refusal of an earlier key says nothing about the one that is held now.
    if (error.status === 401 && key === viewer.key) dispatchEvent(new CustomEvent("key-refused", { detail: error }));
    throw error;
  }
}

export async function call(url, options) {
  const reply = await fetch(url, options).catch(unreachable);
  if (reply.ok) return reply;
  // A gateway in front of the server refuses in a form of its own.
  const unread = { status: reply.status, title: "No answer", detail: `The server replied ${reply.status}.` };
  throw new Problem({ ...unread, ...(await reply.json().catch(() => null)) });
}

function unreachable(error) {
  if (error.name === "AbortError" || error instanceof Problem) throw error;
  throw noAnswer("The server cannot be reached. Check that it is running.");
}

const bodyOf = async (reply) => parse(await reply.text().catch(unreachable));

export const get = async (route, query, signal) => bodyOf(await request(route, { query, signal }));

export const send = async (method, route, body = {}, signal) =>
  bodyOf(await request(route, { method, body: JSON.stringify(body), signal }));

const MOST_PAGES = 50;

/** A page may be short or empty, so this reads on to `count` items, to the list's end, or for `MOST_PAGES` pages. */
export async function atLeast(count, route, query, { cursor, signal } = {}) {
  const items = [];
  let archived = 0;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await get(route, { ...query, cursor, limit: Math.min(count, 1000) }, signal);
    items.push(...page.items);
    [cursor, archived] = [page.next, Math.max(archived, page.archived ?? 0)];
    if (cursor === null || items.length >= count) break;
  }
  return { items, next: cursor, archived };
}
