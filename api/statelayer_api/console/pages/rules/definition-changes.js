// Pausing, publishing and rolling back. Each names the version that it replaces, so none can undo another's change.

import { escapePath, get, Problem, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { hasValue } from "../../parts/basics.js";
import { action, outcome } from "../../parts/forms.js";

const overtaken = () => new Problem({
  title: "Somebody changed it first",
  detail: "You have changed nothing. Look at it as it is now, and decide again.",
});

async function change(route, body) {
  try {
    return await send("POST", route, body);
  } catch (error) {
    throw error.code === "version_conflict" ? overtaken() : error;
  }
}

/** An edit that the page has not shown yet does not stand in the way of a pause, which keeps that edit. */
async function pause(route) {
  const { status, version } = await get(route);
  if (status === "draft") throw overtaken();
  await change(`${route}/status`, { status: "paused", expectedVersion: version });
}

async function publish(route, version) {
  await change(`${route}/status`, { status: "published", expectedVersion: version });
}

/** Its outcome is named `change ID`. */
export function statusSwitch({ id, status, version }) {
  const route = `subscriptions/${escapePath(id)}`, name = `change ${id}`;
  return status === "published"
    ? action("Pause", () => pause(route), { name, about: version })
    : action("Publish", () => publish(route, version), { name, about: version });
}

async function rollBack({ kind, id }, version, latest) {
  const stored = await change(`${kind}/${escapePath(id)}/rollback`, { version, expectedVersion: latest.version });
  const isNew = stored.version > latest.version;
  const said = isNew ? `v${version} was stored again as v${stored.version}.` : "That changed nothing.";
  return h("p.muted", { role: "status" }, said);
}

/** A pause is no part of a version, so a rollback neither begins nor ends one. It outlasts a draft and a deletion. */
function consequence({ kind }, event, latest) {
  if (kind !== "subscriptions") return "It applies at once.";
  const present = latest.value?.status, earlier = event.value.status;
  if (present === "paused") return "The rule stays paused.";
  if ((earlier === "paused" ? present : earlier) === "draft") return "The rule will be a draft, and fire nothing.";
  return present === "published" ? "It applies at once." : "It applies at once, unless it is still paused.";
}

export function rollbackCell(subject, event, latest) {
  if (!hasValue(event)) return null;
  const { version } = event, name = `roll back to ${version}`;
  if (version >= latest.version) return h("span.muted", "in force");
  const question = `Roll ${subject.id} back from v${latest.version} to v${version}?`;
  const options = { name, confirm: `${question} ${consequence(subject, event, latest)}`, about: latest.version };
  return [action(`Roll back to v${version}`, () => rollBack(subject, version, latest), options), outcome(name)];
}

/** `deletion` is the latest event. Its outcome is named `change ID`. */
export function bringBack(subject, deletion) {
  const version = deletion.version - 1;
  const unless = subject.kind === "subscriptions" ? ", unless it was paused or a draft" : "";
  const confirm = `Bring ${subject.id} back as it was in v${version}? It applies at once${unless}.`;
  const options = { name: `change ${subject.id}`, confirm, about: deletion.version };
  return action("Bring it back", () => rollBack(subject, version, deletion), options);
}
