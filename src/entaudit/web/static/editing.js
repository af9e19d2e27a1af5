// What the desks for passages and for sentences share: edits in the span editor, which stay a draft
// that can be undone until one key finishes them all.

import { draw, furnish, give, mayGive, move, next, onPress, previous } from "./desk.js";
import { $, fill, h, isIn, showAlert } from "./dom.js";
import { draftOf, drafted, keepDraft, onDraft } from "./drafts.js";
import * as route from "./route.js";
import { requireSeen } from "./sight.js";
import { joined } from "./spans-mention.js";
import { KEYS, spanEditor } from "./spans.js";
import * as stopwatch from "./stopwatch.js";
import { NOUN } from "./words.js";

const MOST_UNDONE = 30;
export const UNFINISHED = "Finish marking with Enter, or cancel with Esc.";

/**
 * The passage's text, as something that must be seen before it is finished.
 * @param {() => ?string} passageId  Of the passage on show.
 * @param {() => object} editor      The editor that shows it.
 * @returns {import("./sight.js").Required}
 */
function passageText(passageId, editor) {
  const seenIn = new Map(); // For each passage, the spans that have been in sight.
  const seen = () => seenIn.get(passageId()) ?? [];
  const firstUnseen = () => (passageId() ? editor().firstOutside(seen()) : null);
  const note = (span) => span && seenIn.set(passageId(), joined([...seen(), span]));
  return {
    note: () => firstUnseen() && note(editor().inSight()),
    isSeen: () => !firstUnseen(),
    // The line counts even in a window that is too small for it, or the passage could never be finished.
    reveal: () => note(editor().scrollToLine(firstUnseen())),
  };
}

/**
 * Furnish the desk. `own` has
 *   options                  the editor's
 *   standing(passage)        the mentions that stand, as the editor holds them
 *   alike(one, other)        whether two such lists say the same
 *   finish, keys             what Enter does, and its other keys
 *   draw(passage)            its part of the page
 * and perhaps arrive(passage); settle(index), after a person has edited that mention; undone(before);
 * active(), the editor that has the keys; and clocks, with clock(), the index of the one that runs.
 */
export function editingDesk(own) {
  const { alike, clocks = [""], clock = () => 0, active = () => editor } = own;
  const sent = new Map(); // The drafts that were finished, in case the server refuses one.
  let passage = null, loaded = null, timed = null;

  const editor = spanEditor($("editor"), {
    ...own.options,
    onChange(_, { previous, index, kind }) {
      if (kind !== "delete") own.settle?.(index);
      edited(previous);
    },
    onSelect: () => passage && queueMicrotask(draw),
  });
  const standing = () => own.standing(passage);
  const isEdited = () => !alike(editor.mentions(), standing());

  function keep(history) {
    const { link_id } = passage, seconds = clocks.map((name) => stopwatch.peek(link_id + name));
    keepDraft(link_id, history.length > 0 || isEdited() ? { mentions: editor.mentions(), history: history.slice(-MOST_UNDONE), seconds } : null);
  }

  function edited(previous) {
    showAlert(null);
    route.stay(); // A late passage must not take the place of one that is being edited.
    keep([...(draftOf(passage.link_id)?.history ?? []), previous]);
    queueMicrotask(draw);
  }

  /** Change the mentions for the person, in a step that they can undo. */
  function edit(task) {
    const previous = editor.mentions();
    task();
    if (JSON.stringify(previous) !== JSON.stringify(editor.mentions())) edited(previous);
  }

  function mayFinish(event) {
    if (!active().busy()) return mayGive(event);
    showAlert(UNFINISHED);
    return false;
  }

  /** The mentions on the screen, with their history, as a draft that undoing can bring back. */
  function onScreen() {
    return { mentions: editor.mentions(), history: draftOf(passage.link_id)?.history ?? [], seconds: [] };
  }

  /** Save what `fields` makes of each clock's seconds, and move on. */
  function finish(fields) {
    const { link_id } = passage;
    sent.set(link_id, draftOf(link_id));
    timed = null;
    give([passage], fields(...clocks.map((name) => stopwatch.take(link_id + name))));
    keepDraft(link_id, null);
    route.onward();
  }

  function load(isNew) {
    const { link_id } = passage, draft = draftOf(link_id);
    if (isNew) own.arrive?.(passage);
    // With a draft, news from the server must not disturb the person's edits.
    const source = JSON.stringify([link_id, draft ? null : standing()]);
    if (!isNew && (source === loaded || (loaded && (draft || active().busy())))) return void (draft && (loaded = source));
    loaded = source;
    const mentions = draft?.mentions ?? standing();
    if (draft) clocks.forEach((name, at) => stopwatch.resume(link_id + name, draft.seconds[at] ?? 0));
    if (!isNew) return alike(mentions, editor.mentions()) || editor.setMentions(mentions);
    $("doc-id").textContent = passage.doc_id ? `· ${passage.doc_id}` : "";
    editor.show({ ...passage, mentions });
    route.awaitGlance();
    if (!isIn(document.activeElement, "input, dialog")) editor.focus();
  }

  function drawPassage(isNew) {
    passage = route.link;
    $("link").hidden = $("verdicts").hidden = !passage;
    $("link").dataset.id = passage?.link_id ?? "";
    const elsewhere = drafted().filter((passageId) => passageId !== route.shown);
    $("drafts").hidden = elsewhere.length === 0;
    if ($("drafts").dataset.count !== String(elsewhere.length)) fill($("drafts"), h("kbd", {}, "B"), ` Back to unfinished edits (${elsewhere.length})`);
    $("drafts").dataset.count = elsewhere.length;
    if (passage) {
      load(isNew);
      own.draw(passage);
      $("unfinished").hidden = !isEdited();
    }
    const running = route.shown && route.shown + clocks[clock()];
    if (timed !== running) stopwatch.watch((timed = running));
  }

  const toDraft = move(() => {
    const passageId = drafted().find((each) => each !== route.shown);
    if (passageId) route.visit(passageId);
  });

  function leave() {
    const draft = passage && draftOf(passage.link_id);
    // Edits that have come back to what stands leave nothing to finish.
    if (draft) keep(isEdited() ? draft.history : []);
  }

  const pickFirst = () => showAlert("Pick a mention first, with ↑ ↓.");
  onPress($("finish"), own.finish);
  onPress($("drafts"), toDraft);
  if ($("editor-keys")) fill($("editor-keys"), KEYS.map(({ keys, help }) => [h("dt", {}, keys.map((key) => [h("kbd", {}, key), " "])), h("dd", {}, help)]));
  document.addEventListener("keydown", (event) => passage && active().handleKey(event));
  addEventListener("pagehide", leave);
  requireSeen(passageText(() => passage?.link_id, active));
  onDraft((passageId) => {
    if (passageId !== route.shown) return;
    loaded = null;
    draw();
  });

  furnish({
    keys: {
      enter: own.finish, "[": previous, "]": next, b: toDraft,
      pageup: () => active().turnPage(-1), pagedown: () => active().turnPage(1),
      // These are the editor's, and reach the page only when it has no use for them.
      arrowleft: null, arrowright: null, f: null, l: pickFirst, m: pickFirst, x: pickFirst,
      ...own.keys,
    },
    draw(isNew) {
      if (isNew) leave();
      drawPassage(isNew);
    },
    first: () => drafted()[0],
    describe: (said) => said.verdict && h("span", { class: "tag", "data-verdict": "correct" }, "Finished"),
    details: () => [],
    amended: ["verdict", "mentions"],
    remember: () => ({ draft: onScreen() }),
    undone({ linkId, draft }) {
      keepDraft(linkId, draft);
      loaded = null;
    },
    refused: ({ link_id }) => sent.get(link_id) && keepDraft(link_id, sent.get(link_id)),
    canUndoEdit: () => Boolean(passage && (active().busy() || draftOf(passage.link_id)?.history.length || isEdited() || clock() > 0)),
    undoEdit() {
      if (active().busy()) return active().select(null);
      const before = editor.mentions(), history = draftOf(passage.link_id)?.history ?? [];
      editor.setMentions(history.pop() ?? standing());
      keep(history);
      own.undone?.(before);
    },
  });

  return { editor, edit, mayFinish, finish };
}
