// The kinds of definition, and what the pages of all of them share.

import { escapePath, Problem, viewer } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { href, ruleLink } from "../../core/links.js";
import { read } from "../../core/loading.js";
import { badge, card, empty, heading, json, notice, part, time } from "../../parts/basics.js";
import { outcome } from "../../parts/forms.js";
import { CALLED } from "../../parts/runs.js";
import { latestOf, versions } from "../../parts/versions.js";
import { bringBack, rollbackCell } from "./definition-changes.js";

export const NOUNS = new Map(Object.entries({
  subscriptions: "Rule", workflows: "Workflow", agents: "Agent", policies: "Policy", schedules: "Schedule",
  indexes: "Index", roles: "Role",
}));

export function definitionLink(kind, id, text = id) {
  if (kind !== "subscriptions") return h("a", { href: href("definition", { kind, id }) }, text);
  return ruleLink(id, id.startsWith(CALLED) ? `calls to ${id.slice(CALLED.length)}` : text);
}

export const onlyForAdmins = (title, what) =>
  [heading("", title), card("", empty("No access", `Only an admin may see ${what}.`))];

/**
 * The page of one definition, whether it is in force or deleted.
 *
 * `summary(definition)` and `actions(definition)` are drawn while it is in force. `below(definition)` is always
 * drawn, and is given null for one that is deleted. `last()` comes after the history.
 */
export function definitionView(kind, id, { summary, actions, below, last }) {
  const noun = NOUNS.get(kind);
  if (!viewer.isAdmin) return onlyForAdmins(noun, "definitions");
  if (!id) throw new Problem({ title: "No id", detail: "This link names no definition. Choose one under Rules." });
  const latest = latestOf(`/$system/${kind}/${id}`), subject = { kind, id };
  if (!latest) return [heading(noun, id), card("", empty("It has never been defined.", "Check its spelling."))];
  const definition = latest.op === "delete" ? null : read(`${kind}/${escapePath(id)}`);
  const { warnings = [], ...fields } = definition ?? {};
  return [
    heading(noun, id, definition ? actions?.(definition) : badge("deleted")),
    outcome(`change ${id}`),
    warnings.map((warning) => notice("warn", warning.message)),
    definition
      ? h("div.columns", h("div", summary(definition)), card("Definition", json(fields)))
      : deleted(subject, latest),
    below && part(() => below(definition)),
    versions(latest.path, { extraCell: (event) => rollbackCell(subject, event, latest), extraHead: "Roll back" }),
    last?.(),
  ];
}

const deleted = (subject, latest) =>
  notice("warn", h("strong", "This definition is deleted"),
    h("p", h("span", latest.actor), " deleted it at ", time(latest.at), "."), bringBack(subject, latest));
