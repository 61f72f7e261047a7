// The one way in which the console does something. An act cannot fire twice:
//
// - It is busy from the press until the page shows its effect, however often the page is drawn meanwhile.
// - A press changes nothing for half a second after a button appears or changes its meaning, nor from any act's reply
//   until a second after the page shows its effect. So it cannot land on a button that has just taken another's place.
// - If no answer comes, the next press sends the same idempotency key.

import { isOutage } from "./api.js";
import { refresh } from "./loading.js";
import { redraw, viewName, viewState } from "./view.js";

const REST = 500, REST_AFTER_ACT = 1000, LONGEST_REFRESH = 5000;
const acts = new Map();
let restsUntil = 0, effectsAwaited = 0;

/** Returns the act of this name in this view: `{isBusy, result, error}`. */
export function actNamed(name) {
  const view = viewName(), key = `${view} ${name}`;
  if (!acts.has(key)) acts.set(key, { view, isBusy: false, result: null, error: null, unanswered: null });
  return acts.get(key);
}

/** For a view that is being left. An act that is under way or unanswered is kept, to show its end on the next visit. */
export function forgetFinishedActs(view) {
  for (const [key, act] of acts) if (act.view === view && !act.isBusy && !act.unanswered) acts.delete(key);
}

/** Returns a function that says whether a button has been there long enough, with this meaning, to be pressed. */
export function readinessOf(button, meaning) {
  const [seen] = viewState(`button ${button}`, {});
  if (seen.meaning !== meaning) {
    Object.assign(seen, { meaning, since: performance.now() });
    setTimeout(redraw, REST + 10);
  }
  return () => effectsAwaited === 0 && performance.now() >= Math.max(seen.since + REST, restsUntil);
}

/** Runs `perform({idempotencyKey, report})`, and keeps what it reports, returns or throws for the page to show. */
export async function carryOut(act, meaning, perform, changes) {
  const idempotencyKey = act.unanswered?.meaning === meaning ? act.unanswered.key : newKey();
  const update = (fields) => Object.assign(act, fields) && redraw();
  update({ isBusy: true, result: null, error: null });
  let ending;
  try {
    ending = { result: await perform({ idempotencyKey, report: (result) => update({ result }) }), error: null };
  } catch (error) {
    ending = { result: null, error };
  }
  const unanswered = changes && isOutage(ending.error) ? { meaning, key: idempotencyKey } : null;
  update({ ...ending, unanswered });
  if (changes) {
    effectsAwaited++;
    await Promise.race([refresh(), new Promise((resolve) => setTimeout(resolve, LONGEST_REFRESH))]);
    effectsAwaited--;
    // The second half of a slow double click can come most of a second after the first.
    restsUntil = performance.now() + REST_AFTER_ACT;
    setTimeout(redraw, REST_AFTER_ACT + 10);
  }
  await update({ isBusy: false });
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
