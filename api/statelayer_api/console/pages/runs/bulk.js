// Offers a bulk retry or cancel, and leads from its preview through its progress to what it did.

import { actNamed, readinessOf } from "../../core/acts.js";
import { queryOf, send, viewer } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { load } from "../../core/loading.js";
import { lastingState, viewState } from "../../core/view.js";
import { counted, failure, part } from "../../parts/basics.js";
import { action } from "../../parts/forms.js";
import { CALLED } from "../../parts/runs.js";
import { FAILED, UNFINISHED } from "../../parts/statuses.js";
import { statusesAmong } from "./filters.js";
import { previewOf, progressOf, WORDS } from "./repair-report.js";
import { findRuns, goOn, newRepair } from "./repair.js";

const PREVIEW = "preview", REPAIR = "repair";
const previewState = () => viewState(PREVIEW, null), repairState = () => lastingState(REPAIR, null);

/** The buttons for the runs that the page's filters match. As in the API, there must be at least one filter. */
export function bulkOffers(filters) {
  if (!Object.keys(filters).length) return null;
  const offers = () => h("div.actions.bulk-offers", retryOffer(filters), cancelOffer(filters));
  return part(offers, { tag: "section", key: queryOf(filters) });
}

/** `cause` tells this button from the others on the page, for somebody who hears it read out. */
export function retryOffer(filters, cause) {
  const statuses = filters.status ? statusesAmong([...FAILED, "cancelled", "suppressed"], filters) : FAILED;
  // A run that another has called is retried only along with its caller.
  if (!viewer.isAdmin || !statuses.length || filters.subscriptionId?.startsWith(CALLED)) return null;
  const label = cause ? ["Retry", h("span.unseen", ` ${cause}`), "…"] : "Retry many…";
  return offer("retry", { ...filters, status: statuses.join() }, label, cause ? "quiet" : "");
}

function cancelOffer(filters) {
  const wanted = { ...filters, status: statusesAmong(UNFINISHED, filters).join() };
  if (!wanted.status || filters.endedSince || !(viewer.isAdmin || operatesSome(wanted))) return null;
  return offer("cancel", wanted, "Cancel many…");
}

/** Only an admin may read who a subscription's operators are, but a dry run counts only the viewer's own runs. */
function operatesSome(filters) {
  const dryRun = ({ signal }) => send("POST", "runs/cancel", { ...filters, dryRun: true }, signal);
  return load(`operated ${queryOf(filters)}`, dryRun).matched > 0;
}

function offer(kind, filters, label, look) {
  // A repair that is under way, or that has runs left, stays on the page until the viewer has dealt with it.
  if (repairState()[0]?.remaining.length) return null;
  const [, setPreview] = previewState(), [, setRepair] = repairState(), link = location.hash;
  async function preview({ idempotencyKey, report }) {
    const at = new Date().toISOString();
    setPreview(null);
    setRepair(null);
    const onFound = (count) => report(`${counted(count, "run")} so far.`);
    const found = await findRuns(kind, filters, onFound).catch((error) => ({ error }));
    setPreview({ ...found, kind, filters, link, at, idempotencyKey });
  }
  const button = action(label, preview, { name: PREVIEW, kind: look, changes: false });
  return h("span", { key: `${kind} ${queryOf(filters)}` }, button);
}

export function bulkPanel() {
  const [preview] = previewState(), [repair] = repairState(), { isBusy, result } = actNamed(PREVIEW);
  if (repair) return repairPanel(repair);
  if (isBusy) return panel("finding", "Finding the runs", h("p", { role: "status" }, result ?? "Looking…"));
  // A preview belongs to the filters that it was made under.
  return preview?.link === location.hash && previewPanel(preview);
}

/** The panel takes the focus, which brings it into sight and lets the keyboard go on from it. */
const panel = (key, title, ...body) =>
  h("section.card.bulk", { key, "aria-label": "Bulk action", tabindex: -1, onplaced: (it) => it.focus() },
    h("h2", title), body);

/** Like an action, this ignores a press that was meant for the button that stood in its place. */
function exitButton(label, perform, about) {
  const isReady = readinessOf("bulk exit", `${label} ${about}`);
  const onclick = (event) => event.detail < 2 && isReady() && perform();
  return h("button", { type: "button", key: "exit", onclick, "aria-disabled": !isReady() && "true" }, label);
}

function previewPanel(preview) {
  const [, setPreview] = previewState(), { kind, runs, error, idempotencyKey: key } = preview;
  const close = exitButton("Close", () => setPreview(null), `preview ${key}`);
  const buttons = (confirm) => h("div.actions", confirm, close);
  if (error) return panel(key, "There is no preview", failure(error), h("p", "Nothing was changed."), buttons());
  if (!runs.length) return panel(key, `No run to ${kind}`, previewOf(preview), buttons());
  const label = `${WORDS[kind].verb} ${counted(runs.length, "run")}`;
  return panel(key, `${label}?`, previewOf(preview), buttons(repairButton(label, newRepair(preview))));
}

function repairButton(label, repair) {
  const [, setPreview] = previewState(), [, setRepair] = repairState();
  async function perform() {
    const control = new AbortController(), begun = { ...repair, control };
    setPreview(null);
    setRepair(begun);
    await goOn(begun, control.signal, setRepair);
  }
  return action(label, perform, { name: REPAIR, kind: "primary", about: repair.idempotencyKey });
}

function repairPanel(repair) {
  const [, setRepair] = repairState(), { isBusy, error } = actNamed(REPAIR), { length } = repair.remaining;
  const title = `Bulk ${repair.kind} of ${counted(repair.runs.length, "run")}`;
  const key = `repair ${repair.idempotencyKey}`, isUnderWay = isBusy && length > 0;
  const exit = isUnderWay
    ? exitButton("Stop", () => repair.control.abort(), key)
    : exitButton(length ? "Leave the rest" : "Close", () => setRepair(null), key);
  const buttons = h("div.actions", !isUnderWay && length > 0 && repairButton("Go on", repair), exit);
  return panel(key, title, error && failure(error), progressOf(repair, isUnderWay), buttons);
}
