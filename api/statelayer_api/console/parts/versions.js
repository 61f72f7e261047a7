// The history of one path, and any two of its versions side by side.

import { escapePath, get, Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { eventLink, here, hereWith, remember } from "../core/links.js";
import { load, read } from "../core/loading.js";
import { badge, card, empty, glance, hasValue, json, notice, part, pretty, table, time } from "./basics.js";
import { sideBySide, twoColumns } from "./diff.js";
import { field, filterForm } from "./forms.js";
import { listing } from "./listing.js";

const historyRoute = (path) => `history${escapePath(path)}`;

/** Returns the path's latest event, even if that is a delete, or undefined if it was never written. */
export const latestOf = (path) => read(historyRoute(path), { order: "desc", limit: 1 }).items[0];

/**
 * Two cards: the comparison that the link's fields `from` and `to` name, and the history.
 *
 * `extraCell(event, latest)` gives one more cell for each row of the history, under `extraHead`.
 * `belowComparison(event)` gives more to say about the version `to`.
 */
export function versions(path, { extraCell, extraHead = "Action", belowComparison } = {}) {
  return part(() => {
    const latest = latestOf(path);
    if (!latest) return card("", empty("Nothing was ever written to this path."));
    return [comparison(latest, belowComparison), history(latest, extraCell, extraHead)];
  }, { key: `versions of ${path}` });
}

function history(latest, extraCell, extraHead) {
  const heads = ["Version", "When", "By", "Change", "Value", "Compare", ...(extraCell ? [extraHead] : [])];
  const row = (event) => ({
    key: event.version,
    cells: [
      eventLink(event.id, `v${event.version}`), time(event.at), event.actor, `${event.op} via ${event.source}`,
      glance(event), event.version > 1 && changeLink(event.version, `with v${event.version - 1}`),
      ...(extraCell ? [extraCell(event, latest)] : []),
    ],
  });
  const draw = (events) => table(heads, events.map(row));
  return card("History", listing(historyRoute(latest.path), { order: "desc" }, draw, null, { size: 25 }));
}

/** The fields of the link that shows what one version changed. The first has nothing to be compared with. */
const changeAt = (version) => ({ from: version > 1 ? String(version - 1) : null, to: String(version) });

function changeLink(version, text) {
  const onclick = () => document.querySelector(".comparison")?.scrollIntoView({ block: "nearest" });
  return h("a", { href: hereWith(changeAt(version)), onclick }, text);
}

/** What the link leaves open is put into it at once, so that it shows the same versions to whoever gets it later. */
function pinnedPair(latest) {
  const { fields } = here(), to = fields.to || String(latest.version);
  const from = fields.from || (isVersion(to) ? changeAt(Number(to)).from : null);
  if (to !== fields.to || (from && from !== fields.from)) remember({ from, to });
  return { from, to };
}

const isVersion = (text) => /^0*[1-9]\d{0,14}$/.test(text);

function comparison(latest, below) {
  const { from, to } = pinnedPair(latest), wanted = from ? [from, to] : [to];
  if (latest.version === 1 && !from && to === "1") {
    return card("What changed", h("p.muted", "Nothing yet: there is only one version."), below?.(latest));
  }
  const input = (name, value) => h("input", { name, value: value ?? "", inputmode: "numeric", size: 7 });
  const controls = [field("From", input("from", from)), field("To", input("to", to))];
  function body() {
    // The comparison is made once for each answer, and not at each drawing, because a large one takes time.
    const { events, view } = load(`versions ${wanted} of ${latest.path}`, async ({ signal }) => {
      const events = await Promise.all(wanted.map((version) => fetchVersion(latest, version, signal)));
      return { events, view: events.length === 1 ? oneVersion(events[0]) : compared(events) };
    });
    return [newerNote(latest, events), view, below?.(events.at(-1))];
  }
  return card("What changed", h("div.comparison", filterForm(controls, { label: "Compare" }), part(body)));
}

async function fetchVersion(latest, version, signal) {
  const detail = `There is no version “${version}”. The first is 1, and the latest is ${latest.version}.`;
  const missing = new Problem({ title: "No such version", detail });
  if (!isVersion(version)) throw missing;
  try {
    return await get(`facts${escapePath(latest.path)}`, { version: Number(version) }, signal);
  } catch (error) {
    throw error.status === 404 ? missing : error;
  }
}

const newerNote = (latest, events) => events.every((event) => event.version < latest.version) &&
  notice("warn", h("strong", "There is a newer version"),
    h("p", `The latest is v${latest.version}. `, changeLink(latest.version, "Show the latest change")));

const caption = (event) => [`v${event.version} · `, h("span", event.actor), " · ", time(event.at)];

/** What stands for a missing value is never text that could be compared, so no user's value can pass for it. */
function content(event) {
  if (hasValue(event)) return json(event.value);
  if (event.unreadable) return glance(event);
  return event.op === "delete" ? badge("deleted", "Deleted") : badge("erased", "Erased");
}

/** One version, with who wrote it and when. */
export const oneVersion = (event) => [h("p.caption", caption(event)), content(event)];

function compared(events) {
  const heads = events.map(caption);
  if (events.every(hasValue)) return sideBySide(heads, ...events.map((event) => pretty(event.value)));
  const isErased = events.some((event) => event.redacted && event.op !== "delete");
  return [
    isErased && h("p.muted", "A value that a redaction has erased cannot be compared."),
    twoColumns(heads, h("tr", events.map((event) => h("td.whole", content(event))))),
  ];
}
