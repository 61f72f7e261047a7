// The nodes of the causation graph. A wide fan shows its first few, and what leads to the chosen event or a problem.

import { h } from "../../core/dom.js";
import { href, isRunError, within } from "../../core/links.js";
import { viewState } from "../../core/view.js";
import { badge, time, toneOf } from "../../parts/basics.js";

const FIRST_ROOTS = 24, FIRST_EFFECTS = 4, MORE = 50, MOST_PROBLEMS = 50;

/** Returns the roots, as `forest` takes them. */
export function graphNodes({ events, runs, isWhole, namespace, chosen, problems, choose }) {
  const eventsById = new Map(events.map((event) => [event.id, event]));
  const runsById = new Map(runs.map((run) => [run.id, run]));
  const below = whatEachLedTo(eventsById, runs);
  const unfolded = withCauses([chosen, ...problems.slice(0, MOST_PROBLEMS)], eventsById);
  const [counts, setCounts] = viewState("unfolded effects", {});
  const top = {}, pending = [[null, top]];
  for (const [id, parent] of pending) {
    const all = below.get(id) ?? [], count = counts[id] ?? (id ? FIRST_EFFECTS : FIRST_ROOTS);
    const shown = all.filter((it, i) => i < count || all.length === count + 1 || unfolded.has(it.id));
    parent.children = shown.map((it) => {
      if (it.eventId) return runNode(it, isWhole);
      const node = eventNode(it, { run: runsById.get(it.trigger?.runId), namespace, chosen, choose });
      pending.push([it.id, node]);
      return node;
    });
    const unfold = () => setCounts({ ...counts, [id]: count + MORE });
    if (shown.length < all.length) parent.children.push(moreNode(id, all.length - shown.length, unfold));
  }
  return top.children;
}

/** Maps an event's id to its effects and runs. Under null are the roots, and first those that led to something. */
function whatEachLedTo(eventsById, runs) {
  const events = [...eventsById.values()], writers = new Set(events.map((event) => event.trigger?.runId));
  // A run shows as the edge to what it wrote. One that wrote nothing, or is not done, needs a node of its own.
  const loose = runs.filter((run) => !writers.has(run.id) || run.endedAt === null);
  const parentOf = (it) => it.eventId ?? (eventsById.has(it.causedBy) ? it.causedBy : null);
  const below = Map.groupBy([...events, ...loose], parentOf);
  below.get(null)?.sort((one, other) => below.has(other.id) - below.has(one.id));
  return below;
}

function withCauses(ids, eventsById) {
  const found = new Set();
  for (let id of ids) {
    for (; eventsById.has(id) && !found.has(id); id = eventsById.get(id).causedBy) found.add(id);
  }
  return found;
}

function markOf(event, run) {
  if (event.unreadable) return "unreadable";
  if (!event.trigger || !isRunError(event.path)) return null;
  return run?.status === "suppressed" ? "suppressed" : "failed";
}

function eventNode(event, { run, namespace, chosen, choose }) {
  const { id, path } = event, mark = markOf(event, run);
  const name = within(path, namespace).replace(/\/(results|errors)\/[0-9a-f-]{36}$/, "/$1");
  const attributes = { key: id, "aria-current": id === chosen && "true", title: path, onclick: () => choose(id) };
  const word = mark ?? (event.op === "set" ? null : event.op);
  const element = h("button.node", attributes,
    h("strong.mono", name), h("span", event.actor),
    h("span", time(event.at, { date: false }), ` · v${event.version} `, word && badge(word)));
  return { element, label: event.trigger?.subscriptionId, tone: toneOf(mark), children: [] };
}

function runNode(run, isWhole) {
  const noWrites = isWhole ? "wrote nothing" : "no write is drawn";
  const said = run.reason ?? (run.status === "completed" ? noWrites : `attempt ${run.attempt}`);
  const element = h("a.node.faint", { key: run.id, href: href("run", { id: run.id }) },
    h("strong.mono", run.action.agentId ?? run.action.workflowId), h("span", said), h("span", badge(run.status)));
  const tone = run.status === "completed" ? "plain" : toneOf(run.status);
  return { element, label: run.subscriptionId, tone, children: [] };
}

function moreNode(id, hidden, onclick) {
  const element = h("button.node.faint", { key: `more below ${id}`, onclick },
    h("strong", `${hidden.toLocaleString("en")} more`), h("span", "Show the next"));
  return { element, children: [] };
}
