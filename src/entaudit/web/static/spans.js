// The span editor: a passage in its context, with mentions to pick, mark and mend. It needs spans.css.
//
// A mention is {spans: [[start, end], ...], label, state}, and whatever else the page attaches.
// Offsets are code points from the start of `text`, and may run on into `after`. `state` is one of
// STATES, and is the page's to set. The editor records its own edits, and styles them, as
//   added: true                  the mention was marked here
//   struck: true                 it is not a mention
//   original: {spans, label}     what was given, for as long as the mention differs from it
// One that the page makes `fixed` is only shown, and cannot be picked.
// Edits make new objects, so an earlier list of mentions can be kept for undoing.

import { fill, h, isIn, nameOf } from "./dom.js";
import { withoutTags } from "./markup.js";
import { hintLine } from "./spans-hints.js";
import { ACTIONS, labelActions } from "./spans-keys.js";
import { Marking } from "./spans-marking.js";
import { check } from "./spans-mention.js";
import { Passage } from "./spans-passage.js";
import { followPointer } from "./spans-pointer.js";
import { View } from "./spans-view.js";

export { KEYS } from "./spans-keys.js";
export { STATES, statesOf } from "./spans-mention.js";

const FIELD_KEYS = /^(Enter|Escape|(Shift\+)?Arrow\w+)$/;

/**
 * Fill `element` with an editor. It scrolls within whatever height the page gives the element.
 *
 * labels          the labels in scope
 * discontiguous   new mentions may have several spans
 * contained       no span may run on into `after`
 * flat            mentions cannot overlap, and the page removes what a new one covers, so the editor does not ask
 * onChange(mentions, {kind, index, previous})   after a person's edit. `kind` is add, mend, relabel,
 *                 strike, restore or delete, and `previous` is the list before it
 * onSelect(mention, index)   when another mention is picked or the picked one changes; nulls for none
 * actions         the page's own keys, for the hint line: [{key, name, run(mention, index), when(mention)}].
 *                 They apply while no action is unfinished
 */
export function spanEditor(element, { labels = [], discontiguous = false, contained = false, flat = false, onChange, onSelect, actions: pageActions = [] } = {}) {
  const marking = new Marking({ labels, discontiguous, flat }), view = new View(marking);
  const actions = [
    ...labelActions(marking.listsLabels ? [] : labels),
    ...ACTIONS,
    ...pageActions.map(({ key, name, run, when = () => true }) => ({
      keys: [key.length === 1 ? key.toUpperCase() : key], name, when: (m) => !m.busy && when(m.mention), run: (m) => run(m.mention, m.selected),
    })),
  ];
  const hints = hintLine(marking, actions, { perform, act });
  const status = h("p", { class: "spans-status", "aria-live": "polite", "aria-atomic": true });
  let told = [null, null];

  function refresh() {
    const hadField = document.activeElement === hints.field;
    hints.draw();
    view.draw();
    if (status.textContent !== marking.message) status.textContent = marking.message;
    if (hadField && !marking.typing) focus();
    const { change } = marking;
    marking.change = null;
    if (change) onChange?.([...marking.mentions], change);
    if (told[0] === marking.mention && told[1] === marking.selected) return;
    told = [marking.mention, marking.selected];
    onSelect?.(...told);
  }

  function focus() {
    (marking.typing ? hints.field : view.box).focus({ preventScroll: true });
  }

  function run(task) {
    task();
    refresh();
    view.reveal();
  }

  /** What a person does. The focus comes first, since the page may then want it for a dialog. */
  function act(task) {
    focus();
    run(task);
    if (marking.typing) focus();
  }

  function perform(action, side) {
    act(() => action.run(marking, (side === 1) !== Boolean(action.sideways && view.rightToLeft) ? 1 : -1, view));
  }

  function handleKey(event) {
    const { target } = event, key = nameOf(event), inField = target === hints.field;
    if (!marking.passage || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector(".shut-out") || [...document.querySelectorAll("dialog[open]")].some((dialog) => !dialog.contains(element))) return;
    if (inField ? !FIELD_KEYS.test(key) : !element.contains(target) && isIn(target, ".spans, input, select, textarea")) return;
    if (!marking.busy && [" ", "Enter"].includes(key) && isIn(target, "button, a, summary")) return;
    const action = actions.find(({ keys, also = [], when }) => [...keys, ...also].includes(key) && when(marking));
    // A digit that misses the labels must not reach the page as a verdict.
    if (!action && !(marking.numbersLabels && /^\d$/.test(key))) return;
    event.preventDefault();
    event.stopPropagation();
    if (action && (!event.repeat || action.keys.length === 2)) perform(action, action.keys.indexOf(key));
  }

  element.classList.add("spans");
  element.addEventListener("keydown", handleKey);
  fill(element, view.box, status, hints.element);
  hints.field.hidden = true;
  followPointer(marking, view, act);

  return {
    /** Show another passage. Nothing is picked. `words` are the spans of its tokens, if it has its own. */
    show({ before = "", text, after = "", mentions = [], words }) {
      marking.load(mentions, new Passage(text, contained ? "" : after, words, mentions));
      view.show(before, contained ? after : "");
      refresh();
      status.append(h("span", { class: "spans-spoken" }, `. ${withoutTags(text)}`));
    },
    /** In the order given, with added ones last. */
    mentions: () => [...marking.mentions],
    /** Replace them all, as for undoing, and pick the one at `index`. */
    setMentions: (mentions, index = null) => run(() => {
      marking.load(mentions);
      if (index !== null) marking.select(index);
    }),
    /** Set fields of one mention, such as its `state`. */
    update: (index, fields) => run(() => {
      const mention = { ...marking.mentions[index], ...fields };
      check(marking.passage, mention);
      marking.mentions = marking.mentions.with(index, mention);
      if (index === marking.selected && !marking.busy) marking.select(index);
    }),
    /** The index of the picked mention, or null. */
    selected: () => marking.selected,
    select: (index) => run(() => marking.select(index)),
    /** Pick the next (1) or previous (-1) mention in reading order. */
    step: (step) => run(() => marking.step(step)),
    /** Whether an action is unfinished, so that accepting the passage would lose it. */
    busy: () => marking.busy,
    focus,
    /** The span of the lines that are in sight with their tags, or null. */
    inSight: () => view.inSight(),
    /** The first character of the passage, or of a mention that runs on after it, that lies in none of these spans. */
    firstOutside: (spans) => view.firstOutside(spans),
    /** Scroll a character's line to the top, and return the line's span. */
    scrollToLine: (character) => view.scrollToLine(character),
    /** Scroll a page forward (1) or back (-1). */
    turnPage: (step) => view.turnPage(step),
    /**
     * An editor hears keys while it has the focus, and those that it uses go no further. For it to
     * hear them anywhere: document.addEventListener("keydown", editor.handleKey).
     */
    handleKey,
  };
}
