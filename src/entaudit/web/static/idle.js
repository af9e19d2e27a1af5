// What the review page shows when there is no link to judge.

import { h } from "./dom.js";
import { NOUN, plural, scoreTable, strataTable } from "./words.js";

export function rest({ state, result, undecided, lead, rest: told }) {
  if (told) return [h("h1", {}, told[0]), h("p", {}, told[1])];
  if (result) return finished(result, lead);
  if (state === "undecided") {
    return [
      h("h1", {}, `${plural(undecided, `undecided ${NOUN}`)} to settle`),
      h("p", {}, `Enough ${NOUN}s are judged, but unsure or tied verdicts keep the target out of reach.`),
      h("p", {}, lead ? h("a", { href: "/adjudication" }, "Decide them now") : `The lead will decide them. This page carries on if more ${NOUN}s are needed.`),
    ];
  }
  return [
    h("h1", {}, "Nothing for you just now"),
    h("p", {}, `The ${NOUN}s of this round are with other annotators, or await a second opinion. This page carries on as soon as there is more.`),
  ];
}

function finished(result, lead) {
  return [
    h("h1", {}, `${result.progress} Thank you.`),
    h("p", { class: "headline" }, result.answer),
    h("p", { id: "result" }, `${result.figure_line} ${result.basis}`),
    result.forgiving && h("p", {}, result.forgiving),
    result.caveat && h("p", { class: "banner warn" }, result.caveat),
    result.strata ? strataTable(result) : scoreTable(result),
    lead && h("p", {}, h("a", { href: "/report" }, "Read the report"), result.strata && [" · ", h("a", { href: "/worklist" }, "Fix the errors found")]),
  ];
}
