// A subscription's counts of runs, from the status.

import { h } from "../../core/dom.js";
import { href } from "../../core/links.js";
import { read } from "../../core/loading.js";
import { badge } from "../../parts/basics.js";
import { PROBLEMS, UNFINISHED } from "../../parts/statuses.js";

/** The status leaves out a subscription that has no runs to count. */
export const countsOf = (id) => read("status").subscriptions.find((it) => it.subscriptionId === id);

/** Each count that is not zero, as a link to those runs. */
function countLinks(counts, statuses, filters) {
  const countOf = (status) => counts?.[status === "needs_input" ? "needsInput" : status];
  const link = (status) =>
    h("a.count", { key: status, href: href("runs", { status, subscriptionId: counts.subscriptionId, ...filters }) },
      badge(status, `${countOf(status).toLocaleString("en")} ${status.replace("_", " ")}`));
  const found = statuses.filter(countOf);
  return found.length ? found.map(link) : h("span.muted", "none");
}

export const PROBLEMS_HEAD = { label: "Problems", content: "Problems, last day" };
export const backlog = (counts) => countLinks(counts, UNFINISHED);
export const problems = (counts) => countLinks(counts, PROBLEMS, { endedSince: "1d" });
