// The span editor's keys. One table serves the keyboard, the hint line and the help dialog.

import { is } from "./spans-mention.js";

const SHOWN = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", " ": "Space" };
const ARROWS = ["ArrowLeft", "ArrowRight"], LINES = ["ArrowUp", "ArrowDown"];

const idle = (m) => !m.busy;
const marking = (m) => m.draft?.mending === false && !m.typing;
const drafting = (m) => m.draft && !m.typing;
const editing = (m) => idle(m) && m.mention;
const mendable = (m) => editing(m) && !is(m.mention, "struck");
const finding = (m) => m.draft && m.prompt?.about === "word";
const strikeName = ({ mention }) => (is(mention, "added") ? "Delete" : is(mention, "struck") ? "Restore" : "Not a mention");

function finishName(m) {
  if (m.asksOverlap) return "Replace";
  if (m.draft?.mending) return "Done";
  return m.labels.length > 1 ? "Label" : "Mark";
}

// Two `keys` are a pair, back and forth, and `run` gets -1 or 1. `also` are other keys for the same.
// An action is in the hint line `when` it applies, or as `hint` says. `sideways` follows the text's direction.
export const ACTIONS = [
  { keys: ["Enter"], also: [" "], name: finishName, primary: true, when: (m) => m.busy, hint: (m) => m.asksOverlap || (m.busy && !m.numbersLabels), run: (m) => m.finish(), help: "Finish marking or mending" },
  { keys: ["A"], name: "Keep both", primary: true, when: (m) => m.asksOverlap, run: (m) => m.keepBoth(), help: "After marking over a mention: add another, instead of replacing it" },
  { keys: LINES, name: "Match", when: (m) => m.typing, run: (m, step) => m.choose(step), help: "While typing: the previous or next match" },
  { keys: LINES, name: "Pick a mention", when: (m) => !m.busy && m.order().length > 0, run: (m, step) => m.step(step), help: "Pick the previous or next mention" },
  { keys: LINES, when: marking, hint: () => false, run: (m, step, view) => m.mark(view.wordOnNextLine(m.draft.span, step)), help: "While marking: a line up or down" },
  { keys: ARROWS, sideways: true, name: (m) => (m.draft ? "Move" : "Mark a word"), when: (m) => idle(m) || marking(m) || finding(m), hint: (m) => idle(m) || marking(m), run: (m, step) => m.moveCursor(step), help: "Move the word cursor, to mark a mention" },
  { keys: ARROWS, sideways: true, name: "By word", when: (m) => m.draft?.mending, run: (m, step) => m.moveEdge("words", step), help: "While mending: move the end by a word" },
  { keys: ARROWS.map((key) => `Shift+${key}`), sideways: true, name: "Extend", when: (m) => drafting(m) || finding(m) || mendable(m), hint: (m) => marking(m) || finding(m), run: (m, step) => m.moveEdge("words", step), help: "Extend or shorten by a word" },
  { keys: [",", "."], sideways: true, name: "By letter", when: (m) => drafting(m) || mendable(m), hint: drafting, run: (m, step) => m.moveEdge("characters", step), help: "Extend or shorten by a character" },
  { keys: ["O"], name: "Other end", when: (m) => drafting(m) || mendable(m), hint: drafting, run: (m) => m.switchEdge(), help: "Switch to the span's other end" },
  { keys: ["P"], name: "Add a piece", when: (m) => m.discontiguous && marking(m), run: (m) => m.addSpan(), help: "Add a separate piece to the mention being marked" },
  { keys: ["F"], also: ["/"], name: "Find a word", when: (m) => idle(m) || marking(m), hint: idle, run: (m) => m.ask("word"), help: "Jump to words by typing their first letters" },
  { keys: ["M"], name: "Mend span", when: mendable, run: (m) => m.mend(), help: "Mend the picked mention's span" },
  { keys: ["L"], name: "Relabel", when: (m) => mendable(m) && m.labels.some((label) => label !== m.mention.label), run: (m) => m.ask("label"), help: "Change the picked mention's label" },
  { keys: ["X"], also: ["Delete", "Backspace"], name: strikeName, when: editing, run: (m) => m.strike(), help: "Strike out or restore the picked mention, or delete an added one" },
  { keys: ["Escape"], name: "Cancel", when: (m) => m.busy || m.mention, hint: (m) => m.busy, run: (m) => m.cancel(), help: "Cancel, or let go of the picked mention" },
];

export const labelActions = (labels) => labels.map((label, at) => ({ keys: [String(at + 1)], name: label, label, when: (m) => m.numbersLabels, hint: (m) => m.numbersLabels && !m.asksOverlap, run: (m) => m.label(label) }));

export const shown = (key) => key.replace(/[^+]+$/, (name) => SHOWN[name] ?? name);

/** For a help dialog: [{keys, help}]. */
export const KEYS = [
  ...ACTIONS.map(({ keys, also = [], help }) => ({ keys: [...keys, ...also].map(shown), help })),
  { keys: ["1–9"], help: "While marking or relabelling: give that label" },
];
