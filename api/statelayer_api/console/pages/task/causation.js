// Loads the events and runs of a graph: those around one event, or a stretch of a namespace's log.

import { get, queryOf, viewer } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { here } from "../../core/links.js";
import { load } from "../../core/loading.js";
import { viewState } from "../../core/view.js";
import { card, counted, empty, notice } from "../../parts/basics.js";
import { graph } from "./graph.js";
import { wholeNumber } from "./slider.js";
import { pageLink } from "./timeline.js";

const PAGE = 1000, PAGES_OF_AN_EVENT = 5, PAGES_OF_A_NAMESPACE = 2, STRETCH = PAGE * PAGES_OF_A_NAMESPACE, STEP = 500;

const loadTrace = (query, pages) => load(`trace ${queryOf(query)}`, ({ signal }) => fetchTrace(query, pages, signal));

async function fetchTrace(query, pages, signal) {
  const replies = [];
  do replies.push(await get("trace", { ...query, cursor: replies.at(-1)?.next, limit: PAGE }, signal));
  while (replies.at(-1).next && replies.length < pages);
  const { next, archived } = replies.at(-1);
  const events = replies.flatMap((reply) => reply.events), runs = replies.flatMap((reply) => reply.runs);
  return { events, runs, isCut: next !== null, archived };
}

/** This graph is never whole: it has the other runs of the event's causes, but not what they wrote. */
export function causationOfEvent(event) {
  const { events, runs, isCut, archived } = loadTrace({ eventId: event.id }, PAGES_OF_AN_EVENT);
  const all = events.some((it) => it.id === event.id) ? events : [...events, event];
  return [
    isCut && notice("warn", h("p", `Only the first ${counted(events.length, "event")} of this chain are drawn.`)),
    graph({ events: all, runs, namespace: event.namespace, chosen: here().fields.event ?? event.id }),
    archivedHint(archived),
  ];
}

/** Runs keep no past, so they are left out of a graph at an earlier seq. */
export function causationOfNamespace({ namespace, seq, lastSeq }) {
  const end = seq ?? lastSeq, after = startOfStretch(seq, end);
  const trace = loadTrace({ namespace, afterSeq: after }, PAGES_OF_A_NAMESPACE);
  const events = seq ? eventsUpTo(seq, namespace, trace.events) : trace.events;
  const reached = trace.events.findLast((event) => event.namespace === namespace)?.seq ?? after + STRETCH;
  const hasLater = trace.isCut && reached <= end;
  const stretch = (after > 0 || hasLater) && h("p.pager",
    `Only seq ${after + 1} to ${hasLater ? reached : end} is drawn.`,
    // The last event is drawn again, since the trace may have been cut among its effects.
    hasLater && pageLink("Later events", { after: Math.max(reached - 1, after + 1), event: null }),
    after > 0 && pageLink("Earlier events", { after: Math.max(after - STRETCH, 0), event: null }));
  const runs = seq ? null : trace.runs, isWhole = viewer.isAdmin && !trace.isCut && !trace.archived;
  const drawn = events.length
    ? graph({ events, runs, isWhole, namespace, chosen: here().fields.event, linkFields: stretch && { after } })
    : card("", empty("There are no events here."));
  return [stretch, drawn, archivedHint(trace.archived)];
}

/** A long log is drawn from a little before its end. That start then stays, so that no node leaves as events arrive. */
function startOfStretch(seq, end) {
  const asked = wholeNumber(here().fields.after);
  const nearEnd = end <= STRETCH - STEP ? 0 : (Math.floor(end / STEP) - 1) * STEP;
  const [first] = viewState(`start of the graph at ${seq}`, nearEnd);
  return asked !== null && asked < end ? asked : first;
}

function eventsUpTo(seq, namespace, events) {
  const isOwn = (event) => event.namespace === namespace;
  const until = events.findLast((event) => isOwn(event) && event.seq <= seq && event.at)?.at ?? "";
  return events.filter((event) => (isOwn(event) ? event.seq <= seq : (event.at ?? "") <= until));
}

const archivedHint = (count) =>
  count > 0 && h("p.muted", `Causes and effects in ${counted(count, "archived namespace")} cannot be drawn.`);
