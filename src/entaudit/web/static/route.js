// Which link is on show. It changes only when the person asks: at once if the next is in hand.

import { annotator, auditId } from "./api.js";
import { showAlert } from "./dom.js";
import { connect, failed, fresh, heardAt, links, offer, outdate, own, refresh } from "./hand.js";
import { letters, trouble } from "./outbox.js";
import { isAway } from "./stopwatch.js";
import { NOUN } from "./words.js";

const TICK_MS = 200;
const REFRESH_MS = { failed: 1_000, resting: 2_000, judging: 20_000 };
const LEASE_TRUSTED_MS = 60_000;
const PATIENCE_MS = 3_000;
const MOST_LINES = 12;
const LONG_WAIT_MS = 1_000;
const GLANCE_MS = 400; // A key that comes this soon after a change was meant for the screen before.

const key = () => `place ${JSON.stringify([auditId, annotator(), location.pathname])}`;
export const showsRepeats = () => localStorage.getItem("repeats") !== "apart";
export const stamp = () => new Event("").timeStamp;

/** The links in the order seen, those passed over, what undoing would restore, and the repeats that are excepted. */
export const place = { sequence: [], skipped: [], undo: [], excepted: [] };
export let shown = null, link = null, goal = null, seenFrom = 0;
/** The link on show with its repeats. It is fixed on arrival, so that no line slips in under a key. */
export let group = [];
/** Whether one of the repeats is shown alone, in its whole text. */
export let isWhole = false;
let render, wantsTrail = true, askedAt = 0, trailed = null;

const unjudged = () => place.sequence.filter((linkId) => !own(linkId).verdict);
const isOpen = (linkId) => !own(linkId).verdict && !offer?.settled.includes(linkId);
const isReady = (linkId) => links.has(linkId) && !own(linkId).verdict;

const isStranded = () => Boolean(failed || trouble()) || stamp() - goal.since > PATIENCE_MS;

/** Whether the links in hand have run out, and the server does not send the next. */
export const hasRunOut = () => Boolean(goal?.isOnward) && isStranded();

/** Links that can be shown without asking. Spare ones are not leased, and so a last resort. */
function inHand() {
  const stranded = isStranded();
  if (!offer || !(stranded || Date.now() - heardAt < LEASE_TRUSTED_MS)) return [];
  const all = [...unjudged().filter(isOpen), ...offer.next, ...(stranded ? offer.spare : [])];
  return all.filter((linkId) => linkId !== shown && !place.skipped.includes(linkId) && isReady(linkId));
}

// A goal's `find` gives a link's id, null if there is none, or undefined until it can tell.
const findOnward = () => (fresh ? rivalFirst(offer.next.filter(isReady)) ?? null : rivalFirst(inHand()));
const rivalFirst = (linkIds) => linkIds.find((linkId) => link?.pair.includes(linkId)) ?? linkIds[0];

export const onward = (afterAll = false) => go({ find: findOnward, isOnward: true, afterAll });

/**
 * A screen, as `visit` can bring it back.
 * @typedef {object} Screen
 * @property {string[]} lines     The repeats on it, in order, or its one link.
 * @property {string[]} excepted  Those of them that are unticked.
 * @property {boolean} isWhole    Whether the link is shown alone, in place of the lines.
 */

/**
 * Go to a link.
 * @param {Screen} [screen]  By default it comes with the repeats that now await a verdict.
 */
export function visit(linkId, screen) {
  go({ linkId, screen, find() {
    const isInHand = fresh ? links.has(linkId) : [linkId, ...(screen?.lines ?? [])].every((each) => links.has(each));
    if (isInHand) return linkId;
    if (!fresh) return undefined;
    showAlert(`${NOUN[0].toUpperCase()}${NOUN.slice(1)} “${linkId}” is not in this audit's sample.`);
    return shown ?? findOnward();
  } });
}

/** Go to the link with this number, counted from 1. Links that are passed over come back. */
export function jump(index) {
  const further = Math.min(index - place.sequence.length, 1000);
  if (index > position()) skip(group.filter((linkId) => !own(linkId).verdict));
  if (further <= 0) return visit(place.sequence[index - 1]);
  go({ further, find() {
    const held = further === 1 ? inHand().find((linkId) => !place.sequence.includes(linkId)) : undefined;
    if (held || !fresh) return held;
    const passed = offer.further.slice(0, -1);
    see(passed);
    skip(passed);
    const found = offer.further.at(-1) ?? findOnward();
    if (found && found === shown) showAlert(`This is the only ${NOUN} left just now.`);
    return found;
  } });
}

/** Move among the repeats on show. */
export function focus(linkId) {
  [shown, link] = [linkId, links.get(linkId) ?? link];
}

/** Switch between the lines and the whole text of one of them. */
export function toggleWhole() {
  isWhole = !isWhole;
}

/** Take no verdict for a moment, since the screen has just changed. */
export function awaitGlance() {
  seenFrom = stamp() + GLANCE_MS;
  setTimeout(render, GLANCE_MS + 1);
}

function gather(lines) {
  if (!link?.repeat || !showsRepeats()) return shown ? [shown] : [];
  if (lines?.includes(shown)) return lines.filter((linkId) => linkId === shown || links.has(linkId));
  const isSkipped = (linkId) => place.skipped.includes(linkId);
  const awaiting = own(shown).verdict ? [] : [...unjudged().filter(isOpen), ...offer.next].filter(isReady);
  const mates = awaiting.filter((linkId) => isSkipped(linkId) === isSkipped(shown));
  return [...new Set([shown, ...mates])].filter((linkId) => links.get(linkId)?.repeat === link.repeat).slice(0, MOST_LINES);
}

/** Give up a move that is still waiting for the server. */
export function stay() {
  goal = null;
}

export function toFirstOpen() {
  const first = unjudged().find(isOpen);
  if (first) visit(first);
  else onward();
}

/** The numbers of the links just before and just after all that is on show. */
export function neighbours() {
  const numbers = goal || !shown ? [position()] : group.map((linkId) => 1 + place.sequence.indexOf(linkId));
  return [Math.min(...numbers) - 1, Math.max(...numbers) + 1];
}

/** The number of the link on show, or on its way. */
export const position = () => 1 + place.sequence.indexOf(goal?.linkId ?? shown) || place.sequence.length + 1;

function see(linkIds) {
  place.sequence = [...new Set([...place.sequence, ...linkIds])];
}

function skip(linkIds) {
  place.skipped = [...place.skipped.filter((linkId) => !linkIds.includes(linkId)), ...linkIds];
}

export function keepPlace() {
  place.skipped = place.skipped.filter((linkId) => !own(linkId).verdict);
  place.excepted = place.excepted.filter((linkId) => !own(linkId).verdict || group.includes(linkId));
  place.undo = place.undo.slice(-100);
  sessionStorage.setItem(key(), JSON.stringify(place));
}

/** Ask again for all of this person's verdicts, and go on from there. */
export function retrace() {
  wantsTrail = true;
  go({ find: () => (fresh ? findOnward() : undefined) });
}

function go(wish) {
  goal = { ...wish, since: stamp() };
  outdate();
  update(true);
  // The delivery of a change brings a refresh of its own.
  if (goal || letters().length === 0) refresh();
}

function update(asked = false) {
  if (offer && offer !== trailed) {
    see(offer.trail);
    trailed = offer;
    if (fresh) wantsTrail = false;
  }
  if (!goal && !shown && fresh && findOnward()) goal = { find: findOnward, since: stamp() };
  const isOccupied = shown && !asked && document.querySelector("dialog[open]");
  const found = goal && !isOccupied ? goal.find() : undefined;
  if (found !== undefined) arrive(found, asked);
  link = links.get(shown) ?? link;
  render();
}

function arrive(linkId, asked) {
  const isLate = shown && stamp() - goal.since > LONG_WAIT_MS;
  const { screen, afterAll } = goal, before = [shown, ...group].join();
  [shown, link, goal] = [linkId, links.get(linkId) ?? (linkId === shown ? link : null), null];
  group = gather(screen?.lines);
  isWhole = screen?.isWhole ?? false;
  // After one key for all, the exceptions come alone, or the next key would go to the lines that had no room.
  if (afterAll && place.excepted.includes(shown)) group = group.filter((each) => place.excepted.includes(each));
  if ([shown, ...group].join() !== before) seenFrom = stamp();
  if (isLate) awaitGlance();
  const exceptedElsewhere = place.excepted.filter((each) => !group.includes(each));
  if (screen) place.excepted = [...exceptedElsewhere, ...screen.excepted];
  // The exceptions' own turn has come.
  else if (group.every((each) => place.excepted.includes(each))) place.excepted = exceptedElsewhere;
  see(group);
  keepPlace();
  if (!shown) return;
  for (const each of group) {
    const held = links.get(each) ?? link;
    links.delete(each); // The oldest links in hand are dropped first.
    links.set(each, held);
  }
  if (!asked && !offer.next.includes(shown)) refresh(); // to lease it
}

export const isBusy = () => Boolean(goal) || !fresh || letters().length > 0 || stamp() < seenFrom;

function request() {
  askedAt = stamp();
  const at = position() - 1, around = place.sequence.slice(Math.max(at - 3, 0), at + 3);
  return {
    showing: goal ? goal.linkId : shown,
    nearby: [...around, ...(goal?.screen?.lines ?? group), ...place.undo.slice(-2).flatMap((step) => step.screen?.lines ?? step.linkId)],
    unjudged: unjudged(),
    skipped: place.skipped,
    further: goal?.further,
    first: wantsTrail,
  };
}

/** `listen` is called in place of a refresh while nobody is here, so that no work is taken. */
export function start(listener, listen) {
  Object.assign(place, JSON.parse(sessionStorage.getItem(key())));
  render = listener;
  connect(request, () => update());
  setInterval(() => {
    update();
    if (stamp() - askedAt < REFRESH_MS[failed ? "failed" : shown ? "judging" : "resting"]) return;
    askedAt = stamp();
    if (isAway() && !failed && listen) listen();
    else refresh();
  }, TICK_MS);
}
