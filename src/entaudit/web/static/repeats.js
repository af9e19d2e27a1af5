// Links of one form and concept, as lines in context. One key judges those that are ticked and in sight.

import { directionOfPieces } from "./direction.js";
import { $, fill, h, isIn } from "./dom.js";
import { links, own } from "./hand.js";
import { centreMention } from "./link.js";
import { marked } from "./markup.js";
import * as route from "./route.js";
import { isInSight } from "./sight.js";
import * as stopwatch from "./stopwatch.js";
import { verdictTag } from "./words.js";

let drawn = null, fitting = [], windowSize = null, timed = null, act, redraw;

const isExcepted = (linkId) => route.place.excepted.includes(linkId);
export const isListed = () => route.group.length > 1 && !route.isWhole;

/** The links that the person can see. */
export const inSight = () => (isListed() ? fitting : route.shown ? [route.shown] : []);

const fits = (row) => isInSight(row, $("lines"));

/** @returns {import("./route.js").Screen} What is on show, without the lines that found no room. */
export function screen() {
  const lines = isListed() ? fitting : route.group;
  return { lines, excepted: lines.filter(isExcepted), isWhole: route.isWhole };
}

/** The links that a verdict is for: as last drawn, and in sight at this very moment too. */
export function ticked() {
  if (!isListed()) return inSight();
  return [...$("lines").children].filter(fits).map((row) => row.dataset.id).filter((linkId) => fitting.includes(linkId) && !isExcepted(linkId));
}

function toggle(linkId) {
  const { place } = route;
  place.excepted = isExcepted(linkId) ? place.excepted.filter((each) => each !== linkId) : [...place.excepted, linkId];
  route.keepPlace();
}

/** An action on one line, which becomes the link on show. A move that still waits is given up. */
const on = (linkId, task) => act(() => {
  if (route.group.length < 2) return;
  route.stay();
  route.focus(linkId());
  task?.(route.shown);
  redraw();
});

const turn = route.toggleWhole;

/** A ticked box gives up the focus, so that the keys go on working. */
function onTick(event, linkId) {
  on(() => linkId, toggle)(event);
  event.target.blur();
}

function line({ link_id, mention, doc_id, line }) {
  return h(
    "li",
    { "data-id": link_id },
    h("label", {}, h("input", { type: "checkbox", tabindex: -1, change: (event) => onTick(event, link_id) }),
      h("span", { dir: directionOfPieces(line) }, line.length ? marked(line) : [marked([[mention, true]]), h("small", { class: "muted" }, ` No text${doc_id ? ` · ${doc_id}` : ""}`)])),
    h("span", { class: "said" }),
    h("button", { type: "button", class: "quiet", tabindex: -1, title: "The whole text (T)", click: on(() => link_id, turn) }, "Text"),
  );
}

export function showRepeats() {
  const { group } = route;
  if (group !== drawn) {
    [drawn, fitting] = [group, []];
    if ($("lines")) fill($("lines"), group.length > 1 && group.map((linkId) => line(links.get(linkId))));
  }
  if ($("lines")) drawLines(group);
  if (timed !== (timed = JSON.stringify(inSight()))) stopwatch.watch(inSight());
}

function drawLines(group) {
  const listed = isListed(), wasHidden = $("text").hidden, rows = [...$("lines").children];
  $("repeats").hidden = group.length < 2;
  $("lines").hidden = !listed;
  $("text").hidden = $("doc-id").hidden = listed;
  if (wasHidden && !listed) centreMention();
  if (group.length < 2) return;
  if ($("whole").dataset.listed !== String(listed)) fill($("whole"), h("kbd", {}, "T"), listed ? " Whole text" : " Back to the lines");
  $("whole").dataset.listed = listed;
  // The list does not scroll. Lines that find no room wait for the next screen, even if an alert makes way,
  // since they would slip in under a key. Only the person's own resizing brings them in.
  const withRoom = listed ? rows.filter(fits).map((row) => row.dataset.id) : [];
  const staying = withRoom.filter((linkId) => fitting.includes(linkId));
  const isResized = windowSize !== (windowSize = `${innerWidth} ${innerHeight}`);
  fitting = isResized || staying.length === 0 ? withRoom : staying;
  for (const row of rows) {
    const linkId = row.dataset.id, { verdict } = own(linkId), said = row.querySelector(".said");
    row.classList.toggle("beyond", !fitting.includes(linkId));
    row.ariaCurrent = String(linkId === route.shown);
    row.querySelector("input").checked = !isExcepted(linkId);
    if (said.firstChild?.dataset.verdict !== (verdict ?? undefined)) fill(said, verdict && verdictTag(verdict));
  }
  const count = fitting.filter((linkId) => !isExcepted(linkId)).length, beyond = group.length - fitting.length;
  const about = !listed ? "A verdict here is for this link alone."
    : `One key judges ${count === fitting.length ? `all ${count}` : `${count} of ${fitting.length}`}.${beyond ? " More follow." : ""} Untick exceptions: ↑ ↓ Space.`;
  if ($("repeats-about").textContent !== about) $("repeats-about").textContent = about;
}

/** `action` wraps whatever a person does, and `draw` draws the page. Returns the keys. */
export function openRepeats(action, draw) {
  [act, redraw] = [action, draw];
  const current = () => route.shown, whole = on(current, turn), except = (event) => fitting.includes(route.shown) && on(current, toggle)(event);
  const step = (by) => (event) => {
    if (!isListed() || fitting.length === 0) return $("text").scrollBy(0, 80 * by);
    on(() => fitting[Math.min(Math.max(fitting.indexOf(route.shown) + by, 0), fitting.length - 1)])(event);
  };
  const arrows = { arrowup: step(-1), arrowdown: step(1) };
  if (!$("lines")) return arrows;
  $("whole").addEventListener("click", whole);
  new ResizeObserver(() => draw()).observe($("lines"));
  addEventListener("keydown", (event) => {
    // Space keeps its own meaning on a button, in a field and in a dialog.
    if (event.key !== " " || event.repeat || !isListed() || isIn(event.target, "button, input, summary, dialog")) return;
    event.preventDefault();
    except(event);
  });
  return { ...arrows, x: except, t: whole, escape: (event) => route.isWhole && whole(event) };
}
