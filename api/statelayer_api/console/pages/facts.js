// The current facts that match a pattern: a table, their totals and a CSV file.

import { viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { hereWith } from "../core/links.js";
import { read } from "../core/loading.js";
import { mayReadSome } from "../parts/access.js";
import { card, empty, failure, heading, json, notice, part } from "../parts/basics.js";
import { action, field, filterForm, outcome } from "../parts/forms.js";
import { listing } from "../parts/listing.js";
import { DOWNLOAD_LIMITS, downloadCsv } from "./facts/download.js";
import { fieldNamed } from "./facts/fields.js";
import { sheet } from "./facts/sheet.js";
import { totals } from "./facts/totals.js";

const WILDCARDS = "* stands for one segment, and a final ** for any number.";

export function factsPage(fields) {
  const invitation = () => card("", empty("Give a pattern.", WILDCARDS), part(recentPatterns));
  return [
    fields.pattern ? heading("Facts that match", fields.pattern) : heading("", "Facts"),
    form(fields),
    // With this key, one filter's totals never stand under another's heading while the new ones load.
    fields.pattern ? part(() => matches(fields), { key: `${fields.pattern} ${fields.where}` }) : invitation(),
  ];
}

/** The paths of the latest events, with a wildcard for the namespace's own name. */
function recentPatterns() {
  const paths = read("events", { pattern: "/**", limit: 200 }, { once: true }).items.map((event) => event.path);
  const patterns = paths.filter((path) => !/\/(results|errors)\//.test(path))
    .map((path) => path.split("/")).filter((segments) => segments.length > 3)
    .map((segments) => segments.with(2, "*").join("/"));
  const commonest = [...Map.groupBy(patterns, (it) => it)].toSorted(([, a], [, b]) => b.length - a.length);
  const links = commonest.slice(0, 8).map(([pattern]) => h("a.mono", { href: hereWith({ pattern }) }, pattern));
  return links.length > 0 && h("div.actions.suggestions", h("span.muted", "Written lately:"), links);
}

function form(fields) {
  const input = (name, placeholder, size, list) =>
    h("input.mono", { name, value: fields[name] ?? "", placeholder, size, list, spellcheck: "false" });
  return filterForm([
    field("Pattern", input("pattern", "Such as /tasks/*/escrow", 24)),
    field("Condition", input("where", "Such as $event.value.cents gt 100", 36)),
    field("Add up", input("sum", "A field", 18, "fields")),
    field("Group by", input("groupBy", "A field", 18, "fields")),
  ]);
}

function matches({ pattern, where, orderBy, order, sum, groupBy }) {
  const filter = { pattern, where }, sorting = { orderBy: fieldNamed(orderBy), order };
  // This reads no facts. It is asked first so that a mistake in the filter is shown once, and not by every part.
  read("query-plan", filter, { once: true });
  if (!mayReadSome(pattern)) return notice("bad", h("strong", "No access"), h("p", rights()));
  const unsorted = Boolean(orderBy || order) &&
    h("p.remark", h("a", { href: hereWith({ orderBy: null, order: null }) }, "Show them unsorted"));
  const none = empty(`No current fact ${viewer.isAdmin ? "" : "that you may read "}matches.`, WILDCARDS);
  const failed = (error) => [refusal(error, "Too many facts to sort without an index"), unsorted];
  const draw = (facts) => sheet(facts, sorting);
  return [
    !viewer.isAdmin && h("p.muted.remark", "The table, totals and file hold only what you may read. ", rights()),
    totals({ ...filter, sum: fieldNamed(sum), groupBy: fieldNamed(groupBy) },
      (error) => refusal(error, "Too many facts to add up without an index")),
    card("", download(filter), listing("facts", { ...filter, ...sorting }, draw, none, { failed })),
  ];
}

function download(filter) {
  const name = `CSV of ${JSON.stringify(filter)}`;
  const button = action("Download CSV", ({ report }) => downloadCsv(filter, report), { name, changes: false });
  return [h("div.actions.remark", button, h("span.muted", `Every match, up to ${DOWNLOAD_LIMITS}.`)), outcome(name)];
}

function refusal(error, title) {
  if (error.status !== 413 || !error.index) return failure(error);
  return notice("warn", h("strong", title),
    h("p", "Narrow the pattern, raise ", h("code", error.limit), ", or have an admin send this to ",
      h("code", "PUT /v1/indexes/{id}"), ". A new index serves once it has been built."),
    json(error.index));
}

function rights() {
  const patterns = viewer.identity.read;
  return patterns.length ? ["You may read ", h("code", patterns.join(", ")), "."] : "You may read no facts.";
}
