// What every page is made of.

import { Problem } from "../core/api.js";
import { h, textOf } from "../core/dom.js";
import { href } from "../core/links.js";
import { NotYet } from "../core/loading.js";
import { archivedNotice } from "./archived.js";

const TONES = {
  good: ["completed", "published", "fired", "done", "live"],
  bad: ["failed", "exhausted", "crashed", "unreadable"],
  warn: ["suppressed", "paused", "needs_input", "redacted", "erased", "timed_out", "offline", "archived"],
  busy: ["running", "pending", "waiting"],
};

export const toneOf = (word) => Object.keys(TONES).find((tone) => TONES[tone].includes(word)) ?? "plain";
export const badge = (word, text = word.replaceAll("_", " ")) => h(`span.badge.${toneOf(word)}`, text);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Always UTC, as in the log, so that two people in a dispute read the same time. */
export const time = (at, { date = true } = {}) =>
  at && h("time", { datetime: at, title: at }, `${at.slice(date ? 0 : 11, 23).replace("T", " ")}${date ? " UTC" : ""}`);

export function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const [size, unit] = units.find(([it]) => seconds >= it) ?? [0.001, "ms"];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

export const pretty = (value) => JSON.stringify(value ?? null, null, 2);
export const json = (value) => h("pre.json", { tabindex: 0 }, pretty(value));

export const hasValue = (event) => !(event.unreadable || event.redacted || event.op === "delete");

/** A damaged row of the log comes with `unreadable`, the names of its damaged fields, and with no value. */
export function glance(event) {
  if (event.unreadable) {
    const verify = h("a", { href: href("proof", { namespace: event.namespace }) }, "Verify its task");
    const fault = ` This row of the log is damaged (${event.unreadable.join(", ")}). `;
    return h("span.unreadable", badge("unreadable"), fault, verify);
  }
  if (event.redacted) return badge("redacted");
  return event.op === "delete" ? badge("deleted") : h("code.glance", JSON.stringify(event.value).slice(0, 300));
}

export const heading = (kind, title, ...actions) =>
  h("div.heading", h("div", kind ? h("p.kind", kind) : null, h("h1", title)), h("div.actions", actions));
/** A card is told from its siblings by its title. */
export const card = (title, ...body) =>
  h("section.card", { key: textOf(title) || null }, title ? h("h2", title) : null, body);
export const empty = (title, hint) => h("div.empty", h("strong", title), hint && h("p", hint));
export const loading = () => h("p.loading", { role: "status" }, "Loading…");
export const notice = (tone, ...body) => h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, body);

export function failure(error) {
  // Anything but a problem is a fault in the console, whose stack belongs in the browser's log.
  if (!(error instanceof Problem)) reportError(error);
  if (error.status === 410) return archivedNotice(error);
  const title = error.status === 403 ? "No access" : error.title;
  return notice("bad", h("strong", title ?? "Something went wrong"), h("p", error.message));
}

/** A list must not pass for whole, or for empty, while an archive may hold more. */
export const archivedNote = (count, pattern) => count > 0 &&
  notice("warn", h("strong", `${counted(count, "archived namespace")} may hold more`),
    h("p", "An admin can restore what is archived. ",
      h("a", { href: href("namespaces", { pattern }) }, "See the namespaces")));

export const details = (pairs) => h("dl",
  Object.entries(pairs).map(([name, value]) => value != null && value !== false && [h("dt", name), h("dd", value)]));

/**
 * A row is a list of cells, or `{key, cells}` if rows can come and go. A head is text, or `{label, content}`.
 * Only long cells wrap. On a narrow screen each row becomes a block, whose cells are labelled by their heads.
 */
export function table(heads, rows) {
  const head = (it) => h("th", { scope: "col" }, it.content ?? it);
  const cell = (content, i) =>
    h(textOf(content).length < 28 ? "td.short" : "td", { key: i, "data-head": heads[i].label ?? heads[i] }, content);
  const row = (it) => h("tr", { key: it.key }, (it.cells ?? it).map(cell));
  return h("table.rows", h("thead", h("tr", heads.map(head))), h("tbody", rows.map(row)));
}

/**
 * A part of a page that loads and fails by itself. Until what `draw` asks for has come, it keeps what it showed.
 * Give it a `key` if it must start afresh for another subject.
 */
export function part(draw, { key, tag = "div", failed = failure } = {}) {
  try {
    return h(`${tag}.part`, { key }, draw());
  } catch (error) {
    if (!(error instanceof NotYet)) return h(`${tag}.part`, { key }, failed(error));
    return h(`${tag}.part`, { key, keepChildren: true, "aria-busy": "true" }, tag === "div" && loading());
  }
}
