// The runs that have failed, grouped by their subscription and the code of their error.

import { viewer } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { href } from "../../core/links.js";
import { read } from "../../core/loading.js";
import { viewState } from "../../core/view.js";
import { card, counted, notice, part, table, time } from "../../parts/basics.js";
import { FAILED } from "../../parts/statuses.js";
import { retryOffer } from "./bulk.js";
import { statusesAmong } from "./filters.js";

const FEW = 6, MOST = 500;

/** It is left out where the filters allow no failure, and where they already name a code or an event. */
export function failuresByCause(filters) {
  if (filters.errorCode || filters.eventId || !statusesAmong(FAILED, filters).length) return null;
  const { status, ...scope } = filters;
  return card("Failures by cause", part(() => causes(scope)));
}

function causes(scope) {
  const [limit, setLimit] = viewState("causes shown", FEW);
  const { groups, total, cutShort, archived } = read("failures", { ...scope, limit });
  const rest = total - groups.reduce((sum, group) => sum + group.count, 0);
  const more = limit < MOST && h("button", { type: "button", onclick: () => setLimit(MOST) }, "Show more causes");
  const heads = ["Runs", "Run of", "Code", "Message", "First", "Latest", ...(viewer.isAdmin ? ["Act"] : [])];
  return [
    cutShort && notice("warn", h("strong", "The counts are cut short"),
      h("p", "There are so many failures that only the newest were counted. Narrow the filters.")),
    h("p.muted", summary(total, archived)),
    groups.length > 0 && h("div.causes", table(heads, groups.map((group) => rowOf(group, scope)))),
    rest > 0 && h("p.more", h("span.muted", `Other causes have ${counted(rest, "more run")}. `), more),
  ];
}

function summary(total, archived) {
  return [
    total ? `${counted(total, "run")} ended as failed or exhausted.` : "No failure was found.",
    !viewer.isAdmin && " Only runs whose errors you may see are counted.",
    archived > 0 && " Archived runs are not counted.",
  ];
}

function rowOf({ subscriptionId, errorCode, count, firstAt, latestAt, message }, scope) {
  const filters = { ...scope, status: FAILED.join(), subscriptionId, errorCode };
  const runs = counted(count, "run"), cause = `${subscriptionId} with ${errorCode}`;
  // No filter can name an empty code, so a link or a retry would take in the subscription's other failures.
  const cells = [
    errorCode ? h("a", { href: href("runs", filters), "aria-label": `${runs} of ${cause}` }, runs) : runs,
    subscriptionId, h("code", errorCode), h("span.glance", { title: message }, message), time(firstAt), time(latestAt),
  ];
  if (viewer.isAdmin) cells.push(errorCode && retryOffer(filters, cause));
  return { key: JSON.stringify([subscriptionId, errorCode]), cells };
}
