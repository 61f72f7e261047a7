// One run as a story: how it stands, what it asked, what fired it, what it did, and what a person may do to it.

import { Problem, send, viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { eventLink, factLink, ruleLink, runLink, taskLink, within } from "../core/links.js";
import { read } from "../core/loading.js";
import {
  badge, card, counted, details, empty, glance, heading, json, notice, part, table, time,
} from "../parts/basics.js";
import { action, outcome } from "../parts/forms.js";
import { actionOf, lasted, statusOf, whyHeld } from "../parts/runs.js";
import { PROBLEMS } from "../parts/statuses.js";
import { usageOf } from "./run/decisions.js";
import { outputOf } from "./run/output.js";
import { question } from "./run/question.js";
import { errorOf, standingOf } from "./run/standing.js";
import { stepsOf } from "./run/steps.js";
import { writtenBy } from "./run/written.js";

export function runPage({ id = "" }) {
  if (!/^[\w-]+$/.test(id)) throw new Problem({ title: "No such run", detail: "This link does not hold a run's id." });
  const story = storyOf(id), { run, operator } = story;
  return [
    heading(["Run in ", taskLink(run.namespace)], run.subscriptionId, statusOf(run), operator && actsOn(run)),
    outcome("cancel"),
    outcome("retry"),
    standingOf(story),
    story.cutShort && h("p.aside.muted", "This run is long, so only its latest questions and sub-agents are listed."),
    story.questions.length > 0 && card("Questions", questionsOf(story)),
    h("div.columns", card("What fired it", part(() => causeOf(story))), card("The run", summaryOf(story))),
    operator ? recordOf(story) : card("Steps", noAccess()),
    part(() => writtenBy(run), { key: "written" }),
  ];
}

/** The server does not tell a run that is hidden from one that is not there. */
function storyOf(id) {
  try {
    return read(`runs/${id}/story`);
  } catch (error) {
    if (error.status !== 404 || viewer.isAdmin) throw error;
    throw new Problem({ title: "Not found", detail: `There is no run that you may read with the id '${id}'.` });
  }
}

const noAccess = () => empty("No access",
  "Only an admin or one of its subscription's operators may see a run's questions, steps, errors, output and result.");

function actsOn(run) {
  const post = (verb, idempotencyKey) => send("POST", `runs/${run.id}/${verb}`, { idempotencyKey });
  async function cancel({ idempotencyKey }) {
    await post("cancel", idempotencyKey);
  }
  async function retry({ idempotencyKey }) {
    return (await post("retry", idempotencyKey)).warnings.map((warning) => notice("warn", warning.message));
  }
  const confirm = "Cancel this run? It will write nothing more.";
  if (!run.endedAt) return action("Cancel", cancel, { name: "cancel", about: run.interventions.length, confirm });
  const mayRetry = viewer.isAdmin && run.status !== "completed" && run.reason !== "debounced";
  return mayRetry && action("Retry", retry, { name: "retry", about: run.attempt, kind: "primary" });
}

const questionsOf = ({ run, questions }) => questions.map((asked) => question(run, asked));

function causeOf({ run, callerId }) {
  const event = read(`events/${run.eventId}`), rule = `${run.subscriptionId} v${run.subscriptionVersion}`;
  return details({
    "Called by": callerId && runLink(callerId, "its calling run"),
    Fact: factLink(event.path, within(event.path, run.namespace)),
    Event: eventLink(event.id, `version ${event.version}, seq ${event.seq}`),
    Value: glance(event),
    Written: [time(event.at), " by ", h("span", event.actor)],
    Rule: viewer.isAdmin ? ruleLink(run.subscriptionId, rule) : rule,
  });
}

const summaryOf = ({ run, usage, calls }) => details({
  Action: `${actionOf(run)}${run.actionVersion ? ` v${run.actionVersion}` : ""}`,
  Attempt: String(run.attempt),
  Thread: run.thread,
  Created: time(run.createdAt),
  Started: time(run.startedAt),
  Used: usage && [usageOf(usage), calls.length > 0 && h("span.muted", " (with its sub-agents)")],
  Id: h("code", run.id),
});

function recordOf({ run, calls, questions }) {
  const pruned = empty("This run was pruned.",
    "Its steps and its result are no longer kept. The events that it wrote are.");
  const acts = run.interventions.map((it) => [it.kind, it.actor, time(it.at), valueGivenIn(it, questions)]);
  return [
    run.attempt > 1 && card("Earlier attempts", earlierAttemptsOf(run)),
    !run.pruned && part(() => outputOf(run), { key: "output" }),
    card("Steps", run.pruned ? pruned : stepsOf(run)),
    calls.length > 0 && card("Sub-agents", table(["Agent", "Status", "Called", "Took", "Why"], calls.map(callRow))),
    run.result !== null && card("Result", json(run.result)),
    acts.length > 0 && card("What people did", table(["Act", "By", "When", "Value"], acts)),
  ];
}

function valueGivenIn({ value, questionId }, questions) {
  const asked = questions.find((it) => it.id === questionId);
  if (asked?.answerErased) return badge("erased");
  return (value !== null || asked !== undefined) && json(value);
}

function callRow(run) {
  const why = whyHeld(run) ?? (run.error && `${run.error.code}: ${run.error.message}`);
  const cells = [runLink(run.id, run.action.agentId), statusOf(run), time(run.createdAt), lasted(run), why];
  return { key: run.id, cells };
}

/** Errors do not say whose they are, so they are numbered only if every earlier attempt has one. */
function earlierAttemptsOf({ attempt, earlierErrors, error, status }) {
  // Release 0.1 kept only the latest error.
  const isErrorEarlier = error && !earlierErrors.length && !PROBLEMS.includes(status);
  const errors = isErrorEarlier ? [error] : earlierErrors, isWhole = errors.length === attempt - 1;
  const rows = errors.map((it, i) => [isWhole ? String(i + 1) : "earlier", errorOf(it)]);
  return [
    rows.length > 0 && table(["Attempt", "Error"], rows),
    !isWhole && h("p.muted", `${counted(attempt - 1 - errors.length, "earlier attempt")} left no error here. `,
      "One that is cancelled, is handed back or loses its worker has none, and only twenty errors are kept."),
  ];
}
