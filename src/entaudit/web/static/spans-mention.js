// A mention: how it is compared, revised and described. It is never changed in place.

import { VERDICTS } from "./words.js";

/** Each state's sign and name, so that none is told by colour alone. */
export const STATES = {
  given: { sign: "", name: "As given" },
  correct: { sign: "✓", name: VERDICTS.correct },
  too_general: { sign: "↑", name: VERDICTS.too_general },
  wrong: { sign: "✗", name: VERDICTS.wrong },
  unsure: { sign: "?", name: VERDICTS.unsure },
  mended: { sign: "↔", name: "Span mended" },
  relabelled: { sign: "✎", name: "Relabelled" },
  struck: { sign: "⊘", name: "Not a mention" },
  added: { sign: "+", name: "Added" },
};

export const sameSpans = (a, b) => String(a.spans) === String(b.spans);
const sameLabel = (a, b) => (a.label || null) === (b.label || null);

export const same = (a, b) => sameSpans(a, b) && sameLabel(a, b);
export const extent = ({ spans }) => [spans[0][0], spans.at(-1)[1]];
export const size = ({ spans }) => spans.at(-1)[1] - spans[0][0];

/** How many code points two lists of spans have in common. */
export function overlap(one, other) {
  const shared = one.flatMap(([start, end]) => other.map(([first, last]) => Math.min(end, last) - Math.max(start, first)));
  return shared.reduce((sum, length) => sum + Math.max(length, 0), 0);
}

/** The state that the page chose, and those that follow from edits. */
export function statesOf(mention) {
  const { state, added, struck, original = mention } = mention;
  const facts = { added, struck, mended: !sameSpans(mention, original), relabelled: !sameLabel(mention, original) };
  return Object.keys(STATES).filter((name) => name !== "given" && (name === state || facts[name]));
}

export const is = (mention, state) => statesOf(mention).includes(state);

/** With other spans or another label. A given mention has its `original` for as long as it differs. */
export function revised(mention, fields) {
  const { original = { spans: mention.spans, label: mention.label }, ...next } = { ...mention, ...fields };
  return is(mention, "added") || same(next, original) ? next : { ...next, original };
}

export function toggleStruck(mention) {
  const { struck, ...restored } = mention;
  if (restored.state === "struck") restored.state = "given";
  return is(mention, "struck") ? restored : { ...mention, struck: true };
}

/** In order, with those that meet made one. */
export function joined(spans) {
  const result = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

export const quote = (passage, spans) => `“${spans.map((span) => passage.wordsIn(span)).join(" … ")}”`;

export function describe(passage, mention) {
  const states = statesOf(mention).map((state) => STATES[state].name.toLowerCase());
  return [quote(passage, mention.spans), mention.label, ...states].filter(Boolean).join(", ");
}

export function check(passage, { spans }) {
  const fits = ([start, end], at) => Number.isInteger(start) && Number.isInteger(end) && start >= (spans[at - 1]?.[0] ?? 0) && start < end && end <= passage.length;
  if (spans?.length > 0 && spans.every(fits) && spans[0][0] < passage.limit) return;
  throw new RangeError(`The spans ${JSON.stringify(spans)} are out of order, or do not fit a passage of ${passage.limit} code points.`);
}
