// The list of runs that several pages show, and the words for a run's state.

import { viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { runLink, taskLink } from "../core/links.js";
import { badge, duration, empty, table, time } from "./basics.js";
import { listing } from "./listing.js";
import { FAILED } from "./statuses.js";

/** The runs of an agent that other runs call have this before its id, in place of a subscription's id. */
export const CALLED = "$call:";
const HOLDS = {
  paused: "Its subscription is paused",
  order: "Waits for an earlier run to end",
  debounce: "Waits for the writes to go quiet",
  backoff: "Waits for its next attempt",
  other_code: "Waits for a worker whose code fits its recorded steps",
  concurrency: "Too many are running under its concurrency limit",
  rate_limit: "Waits for room under its rate limit",
  no_worker: "No worker or agent has come to run it",
};

/** Says why a pending run has not started, as a sentence without its full stop. It is null for any other run. */
export function whyHeld({ status, heldBy }) {
  if (status !== "pending") return null;
  return heldBy ? HOLDS[heldBy] ?? `Held by ${heldBy}` : "Waits for a worker's free slot";
}

export const actionOf = ({ action }) => (action.agentId ? `agent ${action.agentId}` : `workflow ${action.workflowId}`);
export const lasted = (run) => run.endedAt && duration((new Date(run.endedAt) - new Date(run.createdAt)) / 1000);

export const statusOf = (run) => [
  badge(run.reason === "debounced" ? "debounced" : run.status),
  run.pruned && [" ", badge("pruned")],
];

/** The server leaves out the error of a run that the viewer does not operate, which must not look like having none. */
function errorOf({ error, status }) {
  if (error) return h("span.glance", { title: error.message }, [error.code, error.message].filter(Boolean).join(": "));
  return FAILED.includes(status) && h("span.muted", "No access to its error");
}

function rowOf(run) {
  const why = [whyHeld(run) && h("div.muted", whyHeld(run)), errorOf(run)];
  const cells = [
    runLink(run.id, run.subscriptionId), statusOf(run), taskLink(run.namespace), String(run.attempt),
    time(run.createdAt), lasted(run), why,
  ];
  return { key: run.id, cells };
}

const runTable = (runs) => table(["Run of", "Status", "Task", "Attempt", "Created", "Took", "Why"], runs.map(rowOf));

/** The newest runs that match these filters of `GET /v1/runs`. */
export function runList(filters) {
  const title = `No run ${viewer.isAdmin ? "" : "that you may read "}matches.`;
  const none = empty(title, "A run is made when a subscription matches a write.");
  return listing("runs", { ...filters, order: "desc" }, runTable, none, { size: 50 });
}
