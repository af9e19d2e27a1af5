// Marking, picking and mending by mouse, pen and finger.

import { extent, is, size } from "./spans-mention.js";
import { hull, snap } from "./spans-passage.js";

/** How many pixels a click or a tap may slip. */
const SLOP = { mouse: 4, finger: 10 };
const isExact = (event) => event.altKey || event.ctrlKey || event.metaKey;

/** `act(task)` makes a change and shows it. */
export function followPointer(marking, view, act) {
  const { sheet } = view;
  // The last press: where it was (passage, x, y, hit, tag), what came of it (isDown, moved, dragged, isClick),
  // and the `grip`, if it took hold of a mention's end.
  let press = null;

  const wordAt = (span) => snap(marking.passage.words, span);

  /** The mention after the selected one among those on a character, from the inside out. */
  function nextAt([start, end], wraps) {
    const here = [...marking.mentions.keys()].filter((index) => marking.mentions[index].spans.some((span) => span[0] < end && start < span[1]));
    here.sort((a, b) => size(marking.mentions[a]) - size(marking.mentions[b]));
    return here[here.indexOf(marking.selected) + 1] ?? (wraps ? here[0] : undefined);
  }

  /** Bring the nearer end of the draft, or of the selected mention, to a word. If it is there already, the other. */
  function reach(span) {
    marking.mend();
    const [start, end] = marking.draft.span, nearer = span[0] + span[1] < start + end ? 0 : 1;
    const edge = marking.draft.span[nearer] === span[nearer] ? 1 - nearer : nearer;
    marking.placeEdge(edge, span[edge]);
  }

  function click(event, { span, near }) {
    const { draft, mention } = marking;
    if (event.shiftKey && near && (draft || (mention && !is(mention, "struck")))) {
      reach((!isExact(event) && wordAt(span)) || span);
      if (!draft) marking.finish();
    } else if (near && draft?.mending) reach(wordAt(span) ?? span);
    else if (near && draft?.others.length) marking.mark(wordAt(span));
    else {
      marking.select(near ? nextAt(span, true) : null);
      if (near && !marking.mention) marking.cursor = [span[0], span[0]];
    }
  }

  /** Taps go through the mentions on a word, and then to the word itself. */
  function tap({ span, near }) {
    const { draft } = marking, word = wordAt(span) ?? span;
    if (!near) return marking.select(null);
    if (draft?.mending) return reach(word);
    if (draft?.anchor) {
      const words = hull(draft.anchor, word);
      return markAndFinish(marking.passage.toWords(words) ?? words);
    }
    const next = draft ? undefined : nextAt(span, false);
    if (next !== undefined) return marking.select(next);
    marking.mark(word);
    if (marking.draft?.span !== word) return;
    marking.draft.anchor = word;
    marking.message += ". Tap the last word.";
  }

  function markAndFinish(span) {
    marking.mark(span);
    if (span && marking.draft?.span === span) marking.finish();
  }

  /**
   * The end of a mention, or of the draft, that a press takes hold of, or null.
   * @returns {?{index: ?number, edge: number, ends: number[], by: "knob" | "bar" | "outline", drop: number, hadDraft: boolean}}
   *   A knob and a bar make up the handle of what is picked, and every mention has an outline.
   *   `drop` is how far below the pointer the line is.
   */
  function gripAt({ clientX, clientY, target, pointerType }) {
    const { draft, mention, selected, mentions } = marking, handle = target.closest(".spans-handle");
    if (handle) {
      const { top, height } = handle.getBoundingClientRect(), by = target.closest(".spans-bar") ? "bar" : "knob";
      return { index: selected, edge: Number(handle.dataset.edge), ends: draft?.span ?? extent(mention), by, drop: top + height / 2 - clientY, hadDraft: Boolean(draft) };
    }
    const found = pointerType === "mouse" && !marking.busy && view.edgeAt(clientX, clientY);
    return found ? { ...found, ends: extent(mentions[found.index]), by: "outline", drop: 0, hadDraft: false } : null;
  }

  /** Whether a drag that began on a mention's end turns out to go over its words instead. */
  function isSweep({ edge, ends, by, hadDraft }, span) {
    if (by === "knob" || hadDraft) return false;
    if (edge === 1) return span[1] <= ends[0];
    return by === "outline" ? span[0] > ends[0] : span[0] >= ends[1];
  }

  function sweep(event, span) {
    const { passage, draft } = marking, from = press.hit.span;
    const addsPiece = draft?.mending === false && draft.others.length > 0;
    if (!addsPiece) marking.select(null);
    marking.mark(isExact(event) ? hull(from, span) : passage.toWords(passage.swept(from, span)));
  }

  function moveEnd(event, span) {
    const { passage } = marking, { index, edge, ends, hadDraft } = press.grip;
    if (!marking.draft) marking.select(index);
    marking.mend();
    // The first handle of a mention in pieces belongs to its first piece.
    while (edge === 0 && !hadDraft && marking.draft.others.some(([start]) => start < marking.draft.span[0])) marking.switchEdge();
    // An end goes by characters inside the word where it began, and by words beyond it.
    const home = wordAt([ends[edge] - edge, ends[edge] - edge + 1]);
    const byCharacter = isExact(event) || (home && String(wordAt(span)) === String(home));
    const to = byCharacter ? span : passage.toWords(passage.withoutSlip(marking.draft.span.with(edge, span[edge]), edge));
    if (to) marking.placeEdge(edge, to[edge]);
  }

  function drag(event, { span }) {
    const { grip } = press;
    if (grip && isSweep(grip, span)) {
      const first = grip.ends[grip.edge] - grip.edge;
      press.hit = { span: [first, first + 1] };
      press.grip = null;
    }
    if (press.grip) moveEnd(event, span);
    else sweep(event, span);
  }

  /** Whether a press is under way on the passage that is on show now. */
  const isPressing = (event) => press?.isDown && press.passage === marking.passage && event.isPrimary;

  sheet.addEventListener("pointerdown", (event) => {
    const { passage } = marking, { clientX: x, clientY: y, target } = event;
    if (event.button !== 0 || !event.isPrimary || !passage) return;
    press = { passage, x, y, isDown: true, hit: view.characterAt(x, y), tag: target.closest(".spans-mark")?.dataset.index, grip: gripAt(event) };
    sheet.setPointerCapture(event.pointerId);
  });

  // A finger that sets out up or down scrolls, and the browser cancels its press.
  sheet.addEventListener("pointermove", (event) => {
    if (!isPressing(event) || !press.hit || (press.tag && !press.grip)) return;
    // Esc has cancelled the drag.
    if (press.dragged && !marking.draft) return;
    const hit = view.characterAt(event.clientX, event.clientY + (press.grip?.drop ?? 0));
    // A click that slips a little is still a click.
    const across = Math.abs(event.clientX - press.x), down = Math.abs(event.clientY - press.y);
    const isFingerSweep = event.pointerType !== "mouse" && !press.grip;
    const isTooShort = isFingerSweep ? across <= Math.max(SLOP.finger, down) : Math.hypot(across, down) <= SLOP.mouse;
    const isOnOneCharacter = hit.span === press.hit.span && !press.grip && !isExact(event);
    if (!press.dragged && (isTooShort || isOnOneCharacter)) return;
    act(() => {
      drag(event, hit);
      press.dragged = Boolean(marking.draft);
      press.moved = true;
    });
  });

  sheet.addEventListener("pointerup", (event) => {
    if (!isPressing(event)) return;
    press.isDown = false;
    const { moved, grip, tag, hit } = press, isMouse = event.pointerType === "mouse";
    const isOnText = !moved && !tag && grip?.by !== "knob";
    // An outline is easily caught by mistake, so that mend waits for Enter, as a draft's own does.
    const isFinal = !grip || !(grip.hadDraft || grip.by === "outline");
    act(() => {
      if (moved) return marking.draft && isFinal && marking.finish();
      if (tag && (isMouse || !marking.draft)) marking.select(Number(tag));
      else if (hit && !isMouse) tap(hit);
      else if (hit && isOnText) click(event, hit);
    });
    press.isClick = isMouse && isOnText;
  });

  sheet.addEventListener("pointercancel", () => {
    if (press?.dragged && !press.grip?.hadDraft) act(() => marking.cancel());
    press = null;
  });

  sheet.addEventListener("dblclick", (event) => {
    if (!press?.isClick || !press.hit?.near || marking.draft?.mending || event.shiftKey) return;
    const span = isExact(event) ? press.hit.span : wordAt(press.hit.span);
    const isPicked = marking.mention && !is(marking.mention, "struck") && String(marking.mention.spans) === String(span);
    if (!isPicked) act(() => markAndFinish(span));
  });

  // The browser's own selection would hide the draft.
  sheet.addEventListener("mousedown", (event) => event.preventDefault());
}
