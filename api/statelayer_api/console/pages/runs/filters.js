// The filters of the Runs page. Its link has them under the names that `GET /v1/runs` gives them.

import { h } from "../../core/dom.js";
import { href } from "../../core/links.js";
import { field, filterForm, select } from "../../parts/forms.js";
import { FAILED, UNFINISHED } from "../../parts/statuses.js";

const LABELS = {
  status: "Status", subscriptionId: "Subscription", namespace: "Task", errorCode: "Error code",
  since: "Created since", until: "Created until", endedSince: "Ended since", eventId: "Event",
};
const STATUSES = [...UNFINISHED, "completed", ...FAILED, "cancelled", "suppressed"];
const TIMES = ["since", "until", "endedSince"];

export const filtersIn = (fields) =>
  Object.fromEntries(Object.keys(LABELS).filter((name) => fields[name]).map((name) => [name, fields[name]]));

/** Returns those of `wanted` that the filters let through. */
export function statusesAmong(wanted, { status }) {
  const given = status?.split(",").map((it) => it.trim());
  return wanted.filter((it) => given?.includes(it) ?? true);
}

const statusInWords = (status) =>
  new Intl.ListFormat("en", { type: "disjunction" }).format(status.replaceAll("_", " ").split(","));

/** Returns each filter's label and value, for `details`. */
export const filtersInWords = (filters) => Object.fromEntries(
  Object.entries(filtersIn(filters)).map(([name, it]) => [LABELS[name], name === "status" ? statusInWords(it) : it]));

/** A link may name any statuses, or a mistyped one, and the form must show what the link says. */
function statusSelect(status = "") {
  const options = new Map([["", "any"], [UNFINISHED.join(), "unfinished"]]);
  for (const it of [FAILED.join(), ...STATUSES, status]) if (!options.has(it)) options.set(it, statusInWords(it));
  return select("status", [...options], status);
}

function withTaskAsNamespace(fields) {
  const isTaskId = fields.namespace && !fields.namespace.includes("/");
  return isTaskId ? { ...fields, namespace: `/tasks/${fields.namespace}` } : fields;
}

export function runFilterForm(filters) {
  function textField(name) {
    const placeholder = TIMES.includes(name) ? "2h, or a UTC time" : null;
    return field(LABELS[name], h("input", { name, value: filters[name] ?? "", placeholder, spellcheck: "false" }));
  }
  const controls = [
    field(LABELS.status, statusSelect(filters.status)),
    ["subscriptionId", "namespace", "errorCode", ...TIMES].map(textField),
    filters.eventId && textField("eventId"),
  ];
  const clear = Object.keys(filters).length > 0 && h("a", { href: href("runs") }, "Clear filters");
  return h("div.run-filters", filterForm(controls, { adjust: withTaskAsNamespace }), clear);
}
