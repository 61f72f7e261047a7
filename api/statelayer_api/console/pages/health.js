// The last hour, the backlog and what holds it, sealing, projections and workers.

import { number, viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { read } from "../core/loading.js";
import { badge, card, counted, duration, empty, heading, notice, part, table, time } from "../parts/basics.js";
import { PROBLEMS } from "../parts/statuses.js";
import { chart } from "./health/chart.js";
import { backlog, problems, PROBLEMS_HEAD } from "./rules/backlog.js";
import { definitionLink, onlyForAdmins } from "./rules/definitions.js";
import { heldRuns, limitsOf } from "./rules/limits.js";
import { subscriptionsById } from "./rules/rule-map.js";

/** The alert on sealing fires at the same age. */
const LATE_SEAL_SECONDS = 300;
/** Who is held is a request for each rule, so it is shown for those with the most pending runs. */
const MOST_HELD_RULES = 5;

export function healthPage() {
  if (!viewer.isAdmin) return onlyForAdmins("Health", "the health of the system");
  return [heading("", "Health"), part(() => healthOf(read("status")))];
}

const healthOf = (status) => [
  h("div", alarms(status)),
  figures(status),
  h("div.charts",
    chart("Writes", "write", status.writes, status.writesSince, status.at),
    chart("Runs completed", "run", status.completed, status.completedSince, status.at),
    chart("Runs failed or exhausted", "run", status.failed, status.failedSince, status.at)),
  card("Backlog", backlogTable(status.subscriptions)),
  card("Limits, and who is held", part(() => limitsAndHolds(status.subscriptions))),
  status.projections.length > 0 && card("Projections", projectionTable(status.projections)),
  status.workers.length > 0 && card("Workers", workerTable(status.workers)),
];

function alarms({ workers, projections, unsealedSeconds }) {
  const alarm = (title, ...text) => notice("warn", h("strong", title), h("p", text));
  const stopped = projections.filter((it) => it.error).length;
  return [
    !workers.length &&
      alarm("No worker is alive", "Runs stay pending until you start ", h("code", "statelayer worker"), "."),
    stopped > 0 && alarm(`${counted(stopped, "projection")} stopped on an error`, "The cause is under Projections."),
    number(unsealedSeconds) > LATE_SEAL_SECONDS &&
      alarm("Sealing has fallen behind", "Later events have no proof yet. Check that a worker has the seal key."),
  ];
}

function figures({ subscriptions, workers, oldestPendingSeconds, unsealedSeconds }) {
  const sum = (...names) => subscriptions.flatMap((it) => names.map((name) => it[name])).reduce((a, b) => a + b, 0);
  const figure = (name, value) => h("div.tile", h("span", name), h("strong.figure", value.toLocaleString("en")));
  return h("div.tiles.figures",
    figure("Pending runs", sum("pending")),
    figure("Oldest pending run", waitOf(oldestPendingSeconds, sum("pending"))),
    figure("Problems, last day", sum(...PROBLEMS)),
    figure("Workers", workers.length),
    figure("Sealing", sealingOf(unsealedSeconds)));
}

/** A run that is paused or backing off is pending, but has no age yet. */
function waitOf(seconds, pending) {
  if (number(seconds) > 0) return duration(number(seconds));
  return pending ? "none is due" : "none";
}

function sealingOf(seconds) {
  if (seconds === null) return "no seal yet";
  return number(seconds) > 0 ? `${duration(number(seconds))} behind` : "up to date";
}

function backlogTable(subscriptions) {
  if (!subscriptions.length) return empty("No run is unfinished, and none went wrong in the last day.");
  const cellsOf = (it) => [
    definitionLink("subscriptions", it.subscriptionId),
    backlog(it), waitOf(it.oldestPendingSeconds, it.pending), problems(it),
  ];
  const rows = subscriptions.map((it) => ({ key: it.subscriptionId, cells: cellsOf(it) }));
  return table(["Rule", "Unfinished", { label: "Oldest", content: "Oldest pending" }, PROBLEMS_HEAD], rows);
}

/** The rules stay in the order of their ids, so that none moves under the reader as the counts change. */
function limitsAndHolds(subscriptions) {
  const rules = subscriptionsById(), limited = [...rules.values()].filter((rule) => limitsOf(rule).length);
  const mostPendingFirst = subscriptions.filter((it) => it.pending).sort((a, b) => b.pending - a.pending);
  const pending = mostPendingFirst.map((it) => it.subscriptionId);
  const ids = [...new Set([...pending, ...limited.map((rule) => rule.id)])].sort();
  function whoIsHeld(id) {
    if (!pending.includes(id)) return h("p.muted", "No run is pending.");
    if (pending.indexOf(id) < MOST_HELD_RULES) return heldRuns(id);
    return h("p.muted", "Its own page says what holds its pending runs.");
  }
  const section = (id) => h("div.held-rule", { key: id },
    h("h3", definitionLink("subscriptions", id)), h("div.limits", limitsOf(rules.get(id) ?? {})), whoIsHeld(id));
  return ids.length ? ids.map(section) : empty("No rule has a limit, and no run is pending.");
}

function projectionTable(projections) {
  const cellsOf = ({ id, version, position, lag, lagSeconds, error }) => [
    h("code", id), String(version), position.toLocaleString("en"),
    lag ? `${counted(lag, "event")}, ${duration(number(lagSeconds))}` : "none",
    error ? [badge("failed", error.code), h("p", error.message)] : h("span.muted", "none"),
  ];
  const rows = projections.map((it) => ({ key: it.id, cells: cellsOf(it) }));
  return table(["Projection", "Version", "Position", "Lag", "Error"], rows);
}

function workerTable(workers) {
  const cellsOf = (it) => [h("code", it.id), it.host, String(it.pid), time(it.startedAt), String(it.running)];
  const rows = workers.map((it) => ({ key: it.id, cells: cellsOf(it) }));
  return table(["Worker", "Host", "Process", "Since", "Running"], rows);
}
