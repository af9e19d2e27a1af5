// What the review and adjudication pages share: notes, moves, undoing, and the receipt.
// Each noun's own desk furnishes the rest. Here, as in the hand and the route, a passage or a sentence is a link.

import { $, fill, h, onKeys, showAlert } from "./dom.js";
import { change, own } from "./hand.js";
import { withoutTags } from "./markup.js";
import * as route from "./route.js";
import { areRulingsCurrent, followRulings, markRead, showRules } from "./rules.js";
import { isAllSeen, noteSeen, revealUnseen } from "./sight.js";
import { NOUN } from "./words.js";

const NOTE_PAUSE_MS = 2_000;

let subject, drawn, drawMore, standing, noteTimer = null, afterNote = null;
let receipt = null; // {link, heading} of the last change, or {text}, until the person moves.
let last = null;

/**
 * Say what is judged here. `own` has
 *   keys, draw(isNew)                 its keys, which come before the page's, and its part of the page
 *   describe(said), details(said)     what a receipt says before the link's words, and after them
 *   amended                           the fields that a verdict replaces and undoing restores
 *   remember(before, links), undone(step)   further fields for a step of undoing, and what to do with them
 * and perhaps first(), the link to begin with; screen(), how it is shown among its repeats; refused(link);
 * canUndoEdit() and undoEdit().
 */
export const furnish = (own) => (subject = own);

const amended = (said) => Object.fromEntries(subject.amended.map((name) => [name, said[name]]));

/** Have a button do something, and return it. */
export function onPress(button, act) {
  button.addEventListener("click", act);
  return button;
}

/** A control that was clicked or tapped gives up the focus, or the next Space or Enter would press it again. */
function releaseFocus({ target, detail }) {
  if (detail > 0) target.closest("button, summary, a")?.blur();
}

export function begin() {
  const linkId = subject.first?.();
  if (linkId) route.visit(linkId);
  else route.onward();
}

/** The link whose verdict was given or amended last, until the person moves. */
export const justJudged = () => (own(last?.link_id).verdict ? last : null);

/** Amend each of these links, under one receipt. */
export function saveAll(all, fields, done) {
  for (const link of all) save(link, typeof fields === "function" ? fields(link) : fields, done);
  [receipt.count, receipt.link] = [all.length, all[0]];
  if (own(all[0].link_id).verdict) last = all[0];
  draw();
}

export function report(text) {
  receipt = { text };
}

function save(link, fields, done = "Saved: ") {
  const mine = (receipt = { link, heading: "Saving… " });
  change(link.link_id, fields).then(() => (mine.heading = done), (error) => {
    mine.heading = "Refused: ";
    subject.refused?.(link);
    showAlert(`Your change to “${link.mention}” was refused. ${error.message}`, "refused");
  }).then(draw);
  if (own(link.link_id).verdict) last = link;
  draw();
}

function saveNote() {
  if (noteTimer === null) return;
  clearTimeout(noteTimer);
  noteTimer = null;
  const note = $("note").value.trim(), link = route.link;
  if (note !== own(link.link_id).note) save(link, { note: note.toWellFormed?.() ?? note }, "Note saved: ");
}

/** Make an action of a function: the note in the field is saved first, and old remarks go. */
export const action = (task) => (event) => {
  saveNote();
  $("note").blur();
  showAlert(null);
  task(event);
};

export const move = (task) => action((event) => {
  receipt = last = null;
  task(event);
});

/** Replace the verdicts on links in a way that one step undoes. */
export function give(all, fields, done) {
  const before = all.map(({ link_id, mention }) => ({ linkId: link_id, mention, ...amended(own(link_id)) }));
  route.place.undo.push({ ...before[0], screen: subject.screen?.(), ...subject.remember(before, all) });
  saveAll(all, fields, done);
  route.keepPlace();
}

/** Why a key or a click cannot be meant for what is on show, or null if it can. */
function objection(event) {
  if (!route.shown) return `No ${NOUN} is on show, so no verdict was given.`;
  if (route.goal?.isOnward) return `The next ${NOUN} has not come yet, so no verdict was given. U takes the last one back.`;
  if (route.goal) return `The ${NOUN} that you asked for has not come yet, so no verdict was given.`;
  if (!areRulingsCurrent()) return "The page is looking for new rulings, so no verdict was given. Try again in a moment.";
  if (event.timeStamp < route.seenFrom) return "What is on show has only just appeared, so no verdict was given.";
  if (event.detail > 1) return "A double click gives only one verdict.";
  return null;
}

/** Whether a key or a click may give a verdict. If not, it says why, and scrolls to what has not been seen. */
export function mayGive(event) {
  const why = objection(event);
  if (why) {
    showAlert(why);
    return false;
  }
  if (isAllSeen()) return true;
  // First, since the alert takes room from the page.
  showAlert("This was out of sight, so no verdict was given. Read it, and then press again.");
  revealUnseen();
  route.awaitGlance();
  draw();
  return false;
}

const undo = action(() => {
  if (subject.canUndoEdit?.()) {
    subject.undoEdit();
    return draw();
  }
  if (route.place.undo.length === 0) return showAlert(`There is nothing to undo in this tab. Go back to a ${NOUN} to change it.`);
  const step = route.place.undo.pop();
  const all = [step, ...(step.others ?? [])].map((each) => ({ link_id: each.linkId, mention: each.mention, before: amended(each) }));
  subject.undone(step);
  saveAll(all, ({ before }) => before, "Undone: ");
  route.keepPlace();
  route.visit(step.linkId, step.screen);
});

const noteOnShown = () => (route.shown ? $("note").focus() : showAlert(`No ${NOUN} is on show. Shift+N is for the last one.`));

const noteOnLast = action(() => {
  const linkId = justJudged()?.link_id ?? route.place.undo.at(-1)?.linkId;
  const from = route.shown, screen = subject.screen?.();
  if (!linkId) return showAlert(`No ${NOUN} has been judged in this tab yet.`);
  route.visit(linkId);
  if (route.shown !== linkId) return showAlert(`That ${NOUN} is on its way. Press N once it is here.`);
  $("note").focus();
  afterNote = from && from !== linkId ? () => route.visit(from, screen) : route.onward;
});

export const previous = move(() => (route.neighbours()[0] > 0 ? route.jump(route.neighbours()[0]) : showAlert(`This is the first ${NOUN}.`)));
export const next = move(() => (route.shown ? route.jump(route.neighbours()[1]) : showAlert(`There is no further ${NOUN} just now.`)));

function receiptParts() {
  const link = receipt ? receipt.link : own(route.shown).verdict && route.link;
  if (!link) return [receipt?.text];
  const said = own(link.link_id);
  return [receipt?.heading ?? standing, subject.describe(said), " ", h("q", {}, withoutTags(link.mention)), receipt?.count > 1 && ` × ${receipt.count}`, subject.details(said)];
}

export function draw() {
  if (!drawMore) return; // The desk opens once the person has given a name.
  const { shown, goal } = route, isNew = shown !== drawn;
  drawn = shown;
  if (isNew) $("note-for").textContent = `Note on “${withoutTags(route.link?.mention ?? "")}”`;
  if (showRules()) route.awaitGlance();
  showAlert(route.hasRunOut() && `No further ${NOUN} is in hand. The next comes as soon as the server answers.`, "run out");
  $("link").classList.toggle("run-out", route.hasRunOut());
  subject.draw(isNew);
  if (isNew || (document.activeElement !== $("note") && noteTimer === null)) $("note").value = own(shown).note;
  const parts = h("span", {}, receiptParts());
  if (parts.textContent !== $("saved").textContent) fill($("saved"), [...parts.childNodes]);
  $("rest").hidden = Boolean(shown || goal);
  $("previous").disabled = route.neighbours()[0] < 1;
  $("next").disabled = !shown;
  $("undo").hidden = route.place.undo.length === 0 && !subject.canUndoEdit?.();
  $("note-last").hidden = !justJudged() || justJudged().link_id === shown;
  $("desk").ariaBusy = String(route.isBusy());
  drawMore();
  requestAnimationFrame(() => {
    const wasAllSeen = isAllSeen();
    noteSeen();
    if (!wasAllSeen && isAllSeen()) draw();
  });
}

/** `show` draws the rest of the page, and `heading` goes before a verdict that stands. */
export function openDesk({ keys, show, listen, heading }) {
  [drawMore, standing] = [show, heading];
  for (const [id, act] of Object.entries({ previous, next, undo, "note-last": noteOnLast })) onPress($(id), act);
  // Leaving the note would change the receipt, and move its buttons in the middle of a click.
  for (const row of [$("saved").parentElement, $("reasons")]) row?.addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  onKeys({
    arrowleft: previous,
    arrowright: next,
    k: markRead,
    end: move(route.toFirstOpen),
    u: undo,
    n: (event) => (event.shiftKey ? noteOnLast() : noteOnShown()),
    ...keys,
    ...subject.keys,
  });
  // The link must not change under a note, so a move that waits is put off until its end.
  $("note").addEventListener("focus", () => {
    if (route.goal?.isOnward) afterNote = route.onward;
    route.stay();
  });
  $("note").addEventListener("input", () => {
    clearTimeout(noteTimer);
    noteTimer = setTimeout(saveNote, NOTE_PAUSE_MS);
  });
  $("note").addEventListener("keydown", (event) => {
    if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
    const then = afterNote;
    $("note").blur();
    then?.();
  });
  $("note").addEventListener("blur", () => {
    afterNote = null;
    saveNote();
  });
  for (const name of ["pagehide", "visibilitychange"]) addEventListener(name, saveNote);
  addEventListener("click", releaseFocus, true);
  followRulings(draw);
  route.start(draw, listen);
}
