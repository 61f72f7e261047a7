// The one box that finds anything. It goes on to the page of what it finds.

import { atLeast, escapePath, get } from "../core/api.js";
import { h } from "../core/dom.js";
import { asPath, href, namespaceOf, replace } from "../core/links.js";
import { load } from "../core/loading.js";
import { accessTo } from "../parts/access.js";
import { card, empty, heading, loading, part } from "../parts/basics.js";

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** A link from release 0.1 has a pattern's condition in `where`. */
export const searchPage = ({ q = "", where }) => [heading("Search", q), part(() => result(q, where))];

function result(text, where) {
  const link = /[*{]/.test(text)
    ? href("facts", { pattern: text, where })
    : load(`search ${text}`, ({ signal }) => find(text, signal));
  if (link) {
    replace(link);
    return loading();
  }
  const example = h("code", "/tasks/*/settlement");
  const hint = ["Names are case-sensitive. Try a task id, a path, a pattern such as ", example, ", or a whole id."];
  return card("", empty("Nothing that you may read has this name.", hint));
}

async function find(text, signal) {
  if (!text) return null;
  const found = ID.test(text) && (await byId(text.toLowerCase(), signal));
  return found || byPath(text.includes("/") ? text : `/tasks/${text}`, signal);
}

const ignoring = (status) => (error) => {
  if (error.status !== status) throw error;
};

/** An event's id begins with its millisecond, and a run's id begins as its event's does. */
async function byId(id, signal) {
  const at = new Date(parseInt(id.slice(0, 8) + id.slice(9, 13), 16));
  if (id[14] !== "7" || at.getFullYear() > 9999) return null;
  const since = at.toISOString();
  const { items, archived } = await atLeast(10_000, "events", { since, until: since.replace("Z", "999Z") }, { signal });
  if (items.some((event) => event.id === id)) return href("event", { id });
  if (items.some((event) => event.id.startsWith(id.slice(0, 24)))) return href("run", { id });
  // Asked for a run, the server says whether an id that begins so may lie in an archive.
  if (archived) await get(`runs/${id}`, {}, signal).catch(ignoring(404));
  return null;
}

async function byPath(text, signal) {
  const path = asPath(text), namespace = namespaceOf(path);
  const below = `${path.replace(/\/$/, "")}/**`;
  async function hasAny(route, query) {
    const { items, next } = await atLeast(1, route, query, { signal });
    return items.length > 0 || next !== null;
  }
  if (path.split("/").length < 3) return href("facts", { pattern: below });
  if (accessTo(namespace) === "none") return null;
  if (path === namespace) return (await hasAny("events", { namespace })) && href("task", { namespace });
  // A key may be refused a path, and still read the facts below it.
  const wasWritten = await hasAny(`history${escapePath(path)}`).catch(ignoring(403));
  if (wasWritten) return href("fact", { path });
  return (await hasAny("facts", { pattern: below })) && href("facts", { pattern: below });
}
