// Fields, filters and buttons.

import { actNamed, carryOut, readinessOf } from "../core/acts.js";
import { h } from "../core/dom.js";
import { go } from "../core/links.js";
import { failure } from "./basics.js";

export const field = (label, control) => h("label.field", { key: label }, h("span", label), control);

/** `options` are pairs of a value and its text. */
export const select = (name, options, chosen, onchange) =>
  h("select", { name, onchange, value: String(chosen ?? options[0]?.[0]) },
    options.map(([value, text]) => h("option", { key: value, value: String(value) }, text)));

export const valuesOf = (form) => Object.fromEntries(form ? new FormData(form) : []);

const trimmed = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, text]) => [name, text.trim()]));

/**
 * A form that puts its fields into the link, once they are trimmed and `adjust` has seen them. Draw what it filters in
 * a `part` beside it, so that the form stays when a filter is refused.
 */
export function filterForm(controls, { label = "Filter", adjust = (fields) => fields } = {}) {
  function onsubmit(event) {
    event.preventDefault();
    go(adjust(trimmed(valuesOf(event.currentTarget))));
  }
  return h("form.filters", { onsubmit, "data-from-link": true }, controls, h("button", label));
}

/**
 * A button that does something, once. What `perform` returns or throws is shown wherever the page puts `outcome(name)`.
 *
 * - `perform` is given `{idempotencyKey, values, report}`: `values` are the fields of the button's form, if any,
 *   and `report` shows progress. It must act on what the page showed, such as "pause", and never toggle.
 * - Buttons of one `name` are busy together, as the options of a question are.
 * - `about` is whatever else the button's meaning depends on, such as a version or an attempt.
 * - `confirm` is a question to ask first. `submits` makes it the button that Enter presses in its form.
 * - `changes: false` is for a button that only reads, such as a download.
 */
export function action(label, perform, options = {}) {
  const { name = label, about = "", kind = "", confirm, submits, changes = true } = options;
  const act = actNamed(name), meaning = `${label} ${about}`;
  const isReady = changes ? readinessOf(`${name} ${label}`, meaning) : () => true;
  function onclick(event) {
    const { form } = event.currentTarget;
    event.preventDefault();
    if (act.isBusy || event.detail > 1 || !isReady()) return;
    if ((submits && !form.reportValidity()) || (confirm && !window.confirm(confirm))) return;
    const values = valuesOf(form);
    carryOut(act, meaning, (given) => perform({ ...given, values }), changes);
  }
  const states = { "aria-busy": act.isBusy && "true", "aria-disabled": (act.isBusy || !isReady()) && "true" };
  return h(`button.${kind}`, { key: name, type: submits ? "submit" : "button", onclick, ...states }, label);
}

export function outcome(name) {
  const { result, error, unanswered } = actNamed(name);
  const doubt = error && unanswered && h("p.muted", "It may have been done all the same. Look before you try again.");
  return h("div.outcome", { key: `outcome of ${name}` }, error ? failure(error) : result, doubt);
}

// A key that is held down presses a button once.
addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) event.preventDefault();
});
