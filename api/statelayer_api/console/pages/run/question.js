// One question of a run, with a form for as long as it takes an answer.
//
// The form, its typed text and its act all belong to the question's id, which the answer names too. So a run's next
// question can take over none of them.

import { actNamed } from "../../core/acts.js";
import { isOutage, parse, Problem, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { viewState } from "../../core/view.js";
import { time } from "../../parts/basics.js";
import { action, field, outcome, select } from "../../parts/forms.js";
import { closingOf, labelsOf, partsOf, promptOf } from "./prompt.js";

const actNameOf = (id) => `answer ${id}`;

/** What the viewer has typed for this question. It is changed in place, because typing need not draw the page again. */
export const draftOf = (id) => viewState(`draft of ${id}`, { text: "" })[0];

/** Returns the fields of a question that the run's interventions give, or null if none of them answered it. */
export function answerIn(run, id) {
  const act = run.interventions.find((it) => it.questionId === id);
  return act ? { outcome: "answered", answer: act.value, answeredBy: act.actor, answeredAt: act.at } : null;
}

/** The reply to an answer can know that the question is closed for good before the page's next refresh does. */
function withReply(asked) {
  const { result, error } = actNamed(actNameOf(asked.id));
  if (asked.outcome !== "open") return asked;
  if (result) return { ...asked, ...answerIn(result, asked.id) };
  if (!["answered", "timed_out"].includes(error?.outcome)) return asked;
  const { answeredBy, answeredAt } = error;
  return { ...asked, outcome: error.outcome, answer: undefined, answeredBy, answeredAt };
}

/**
 * `known` is one of the `questions` of a run's story. `place` must change whenever the form may have moved on the page,
 * so that a press that was aimed at something else does not answer it.
 */
export function question(run, known, place = "") {
  const asked = withReply(known), name = actNameOf(asked.id), { error } = actNamed(name), draft = draftOf(asked.id);
  const isOpen = asked.outcome === "open", takesAnswer = isOpen && run.questionId === asked.id;
  const { options } = partsOf(asked.prompt);
  function button(label, valueFrom, kind) {
    const perform = ({ values, idempotencyKey }) => answer(run, asked.id, valueFrom(values), idempotencyKey);
    return action(label, perform, { name, about: place, kind });
  }
  const option = (label, i) => button(label, () => options[i]);
  const box = h("textarea", {
    name: "answer", rows: 2, readonly: !isOpen,
    onplaced: (element) => (element.value = draft.text),
    oninput: (event) => (draft.text = event.target.value),
  });
  return h("form.stack.asked", { key: asked.id, onsubmit: (event) => event.preventDefault() },
    h("div.stack", promptOf(asked)),
    timesOf(asked),
    takesAnswer && options.length > 0 && h("div.actions", labelsOf(options).map(option)),
    !isOpen && closingOf(asked),
    isOpen && !takesAnswer && h("p.muted", { key: "later" }, "The run takes no answer to this just now."),
    (takesAnswer || draft.text !== "") && field(options.length ? "Another answer" : "Answer", box),
    h("div.filters", { hidden: !takesAnswer },
      field("Send it as", select("form", [["text", "text"], ["json", "JSON"]])),
      takesAnswer && button("Send answer", typedValue, "primary")),
    isOpen ? error && outcome(name) : fateOfOwnAnswer(error, draft));
}

async function answer(run, questionId, value, idempotencyKey) {
  const draft = draftOf(questionId);
  const reply = await send("POST", `runs/${run.id}/resume`, { value, questionId, idempotencyKey });
  draft.text = "";
  return reply;
}

function typedValue({ answer: text, form }) {
  if (!text.trim()) throw new Problem({ title: "There is no answer", detail: "Type one first." });
  try {
    return form === "json" ? parse(text) : text;
  } catch (error) {
    throw error instanceof Problem ? error : new Problem({ title: "The answer is not JSON", detail: error.message });
  }
}

function timesOf({ askedAt, deadline, outcome }) {
  const due = deadline && [outcome === "open" ? "Answer by " : "It was due by ", time(deadline), "."];
  return (askedAt || due) && h("p.muted", { key: "times" }, askedAt && ["Asked at ", time(askedAt), ". "], due);
}

function fateOfOwnAnswer(error, draft) {
  if (error?.code === "stale_question") return h("p.warning", { role: "alert" }, "Your answer was not taken.");
  if (isOutage(error)) return h("p.muted", "Your own answer got no reply. The above is what counted.");
  return draft.text !== "" && h("p.muted", "What you typed is kept above. It was not taken as the answer.");
}
