// Erasing values for good: a dry run first, then the choice of copies, and only then the act.

import { actNamed } from "../core/acts.js";
import { Problem, viewer } from "../core/api.js";
import { h } from "../core/dom.js";
import { load, NotYet } from "../core/loading.js";
import { viewState } from "../core/view.js";
import { card, empty, failure, heading, notice, part, time } from "../parts/basics.js";
import { action, field, outcome, select } from "../parts/forms.js";
import { copiesTable, erasedParts, leftParts, totals } from "./erase/erased.js";
import { countBeyond, sendErasure } from "./erase/erasure.js";

const MODES = [
  ["redact", "Redact the values of one path or pattern"],
  ["erase", "Redact these paths and delete their facts"],
];
const ERASE = "Erase for good", DRY_RUN = "Dry run";
let draftsMade = 0;

/**
 * The draft is what is being tried out: `{number, series, request, chosen, listedAfter}`, or null. Each tick makes
 * another draft of the same `series`, and each press of Dry run begins a new series, with no box ticked. For each copy,
 * `listedAfter` has the ids of those that were chosen when it was first listed, since it may be a copy of them.
 */
const currentDraft = () => viewState("draft", null);
const lastActIsShown = () => viewState("the last erasure is shown", true);
const numbered = (draft, dryRun = null) => ({ ...draft, dryRun, number: ++draftsMade });

export function erasePage({ path }) {
  if (!viewer.isAdmin) return [heading("", "Erase"), card("", empty("Only an admin may erase values."))];
  const [draft] = currentDraft(), [showsAct] = lastActIsShown();
  // Nothing can be changed while the erasure is under way, so its result is never shown beside another request.
  return [heading("", "Erase"), h("fieldset.frame", { disabled: actNamed(ERASE).isBusy },
    card("", requestForm(path)), showsAct && outcome(ERASE),
    draft && [part(() => planOf(draft), { key: draft.series }), eraseButton(draft)])];
}

function requestForm(path) {
  const [, setDraft] = currentDraft(), [, showAct] = lastActIsShown();
  function tryOut({ values }) {
    showAct(false);
    setDraft(numbered({ series: draftsMade, request: requestOf(values), chosen: [], listedAfter: new Map() }));
  }
  // What is confirmed must be what the form shows, so any edit takes the plan away.
  return h("form.stack", { oninput: () => setDraft(null) },
    field("What to do", select("mode", MODES)),
    field("Pattern, or paths on a line each",
      h("textarea.mono", { name: "targets", rows: 2, required: true, spellcheck: "false", value: path })),
    field("Only this version", h("input", { name: "version", type: "number", min: 1, placeholder: "all" })),
    field("Reason", h("input", { name: "reason", required: true, autocomplete: "off" })),
    h("p.muted", "The reason stays in the log, so it must not repeat the value."),
    h("div.actions", action(DRY_RUN, tryOut, { submits: true, changes: false })), outcome(DRY_RUN));
}

function requestOf({ mode, targets, version, reason }) {
  const paths = targets.split("\n").map((line) => line.trim()).filter(Boolean);
  const mistake = (detail) => new Problem({ title: "This cannot be done", detail });
  if (mode === "redact" && paths.length !== 1) {
    throw mistake("Give one path or one pattern. Several paths can be erased and deleted together.");
  }
  if (mode === "erase" && version) throw mistake("Deleting erases every version. Leave the version empty.");
  return { mode, paths, reason, version: version ? Number(version) : undefined };
}

/** Returns `{plan, at}` or `{error}`. A dry run is heavy, so each draft gets one, even if that has no answer. */
const dryRunOf = (draft) =>
  draft.dryRun ??
  load(`dry run ${draft.number}`, () => makeDryRun(draft).catch((error) => ({ error })), { once: true });

const makeDryRun = async ({ request, chosen }) =>
  ({ plan: await sendErasure(request, chosen, true), at: new Date().toISOString() });

function planOf(draft) {
  const { plan, at, error } = dryRunOf(draft), chosenIds = draft.chosen.map((event) => event.id);
  if (error) return failure(error);
  const box = (event) => h("input", {
    type: "checkbox", "aria-label": `Erase ${event.path} v${event.version} too`, checked: chosenIds.includes(event.id),
    onchange: ({ target }) => choose(event, target.checked, plan.derived, chosenIds),
  });
  const copies = [...draft.chosen, ...plan.derived].sort((a, b) => a.id.localeCompare(b.id));
  const hint =
    "Tick those that hold the value. A redacted fact reads as null to conditions, so leave those that do not.";
  return [
    notice("warn", h("strong", plan.events.length ? `This would erase ${totals(plan)}` : "Nothing matches"),
      h("p", "Nothing has been erased yet. This dry run was made at ", time(at),
        ", and does not follow later writes.")),
    erasedParts(plan),
    copies.length > 0 && card("Later events that may hold copies", h("p.muted", hint), copiesTable(copies, box)),
    leftParts(plan),
  ];
}

/** Letting go of a copy also lets go of those that were first listed while it was chosen. */
function choose(event, isChosen, listed, chosenWhenListed) {
  const [draft, setDraft] = currentDraft();
  const listedAfter = new Map([...listed.map(({ id }) => [id, chosenWhenListed]), ...draft.listedAfter]);
  const staysChosen = ({ id }) => id !== event.id && !listedAfter.get(id).includes(event.id);
  const chosen = isChosen ? [...draft.chosen, event] : draft.chosen.filter(staysChosen);
  setDraft(numbered({ ...draft, chosen, listedAfter }));
}

/** There is no button while the page still shows the plan of an earlier draft. */
function eraseButton(draft) {
  try {
    const { plan } = dryRunOf(draft);
    if (!plan?.events.length) return null;
    const confirm = `Erase ${totals(plan)}? This cannot be undone.`;
    return h("div.actions", action(ERASE, () => erase(draft, plan), { about: draft.number, kind: "primary", confirm }));
  } catch (error) {
    if (error instanceof NotYet) return null;
    throw error;
  }
}

async function erase(draft, shown) {
  const [, setDraft] = currentDraft(), [, showAct] = lastActIsShown();
  showAct(true);
  const latest = await makeDryRun(draft);
  if (countBeyond(latest.plan, shown) > 0) {
    setDraft(numbered(draft, latest));
    return focused(notice("warn", h("strong", "Nothing was erased"),
      h("p", "More matches now than the dry run showed. Look at the new one below.")));
  }
  // Whatever happens from here on, the plan no longer says what is in the log.
  const done = await sendErasure(draft.request, draft.chosen, false).finally(() => setDraft(null));
  const unseen = countBeyond(done, shown);
  return [
    focused(notice("good", h("strong", `Erased ${totals(done)}`),
      h("p", "Backups, exports and what was sent to other systems are untouched."))),
    unseen > 0 &&
      notice("warn", h("strong", `${unseen} of these came while it was erasing, and were not in the dry run`)),
    erasedParts(done),
    done.derived.length > 0 && card("Later events that may still hold copies", copiesTable(done.derived)),
    leftParts(done),
  ];
}

const focused = (content) => h("div", { tabindex: -1, onplaced: (element) => element.focus() }, content);
