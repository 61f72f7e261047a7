// Why a fact exists: events as nodes, and subscriptions on the edges. An event has one cause, so this is a forest.

import { h } from "../../core/dom.js";
import { eventLink, remember } from "../../core/links.js";
import { viewState } from "../../core/view.js";
import { counted, empty } from "../../parts/basics.js";
import { field } from "../../parts/forms.js";
import { PROBLEMS } from "../../parts/statuses.js";
import { forest } from "../../parts/tree.js";
import { eventPanel } from "./event-panel.js";
import { graphNodes } from "./graph-nodes.js";

const wentWrong = (run) => PROBLEMS.includes(run.status) && run.reason !== "debounced";

/**
 * `runs` is null if they are not known, and `isWhole` says that all that they wrote is among the `events`.
 * `linkFields` go into the link with a chosen event, for sharing.
 */
export function graph({ events, runs, isWhole, namespace, chosen, linkFields }) {
  const problems = [...new Set([
    ...events.filter((event) => event.unreadable).map((event) => event.id),
    ...(runs ?? []).filter(wentWrong).map((run) => run.eventId),
  ])];
  const [missed, setMissed] = viewState("text that no event matched", null);
  async function choose(id) {
    setMissed(null);
    await remember({ ...linkFields, event: id });
    revealPanel();
  }
  async function chooseNext(ids) {
    await choose(ids[(ids.indexOf(chosen) + 1) % ids.length]);
    revealNode(document.querySelector(".canvas"));
  }
  function onsubmit(submission) {
    submission.preventDefault();
    const text = submission.currentTarget.elements.find.value;
    const found = events.filter((event) => `${event.path} ${event.actor}`.toLowerCase().includes(text.toLowerCase()));
    return found.length ? chooseNext(found.map((event) => event.id)) : setMissed(text);
  }
  const tools = h("form.filters", { onsubmit },
    field("Find", h("input", { type: "search", name: "find", placeholder: "path or actor", size: 16 })),
    problems.length > 0 &&
      h("button", { type: "button", onclick: () => chooseNext(problems) }, `Next problem (${problems.length})`),
    h("span.muted", `${counted(events.length, "event")}, ${runs ? counted(runs.length, "run") : "without their runs"}`),
    missed !== null && h("span.warning", { role: "status" }, `No event here matches ${missed}.`));
  const nodes = graphNodes({ events, runs: runs ?? [], isWhole, namespace, chosen, problems, choose });
  return h("div.split",
    h("section.card.graph", tools, h("div.canvas", { onplaced: revealNode }, forest(nodes, "The causation graph"))),
    h("aside.card.panel", { key: chosen, "aria-label": "The chosen event" }, panel(events, chosen)));
}

function panel(events, chosen) {
  const hint = "You will see its value, what its run had read, and why each rule did or did not fire.";
  if (!chosen) return empty("Choose an event.", hint);
  const event = events.find((it) => it.id === chosen);
  if (event) return eventPanel(event);
  return empty("The chosen event is not among those drawn.", eventLink(chosen, "Open its own page"));
}

/** On a narrow screen the panel is below the graph. */
function revealPanel() {
  const [canvas, aside] = [".canvas", ".panel"].map((selector) => document.querySelector(selector));
  if (canvas && aside.offsetTop > canvas.offsetTop + canvas.offsetHeight) aside.scrollIntoView({ block: "nearest" });
}

function revealNode(canvas) {
  const node = canvas?.querySelector("[aria-current=true]")?.getBoundingClientRect();
  if (!node) return;
  const box = canvas.getBoundingClientRect();
  const toSee = (start, end) => Math.max(node[end] + 60 - box[end], 0) || Math.min(node[start] - 60 - box[start], 0);
  canvas.scrollBy(toSee("left", "right"), toSee("top", "bottom"));
}
