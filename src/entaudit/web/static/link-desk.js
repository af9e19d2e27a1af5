// The desk of an audit of links: one key gives a verdict and moves on.

import { drawAlternatives } from "./alternatives.js";
import { action, draw, furnish, give, justJudged, mayGive, move, onPress, saveAll } from "./desk.js";
import { $, showAlert } from "./dom.js";
import { links, offer, own } from "./hand.js";
import { guardLink, showConcepts, showLink, showRivalVerdicts } from "./link.js";
import { withoutTags } from "./markup.js";
import { inSight, isListed, openRepeats, screen, showRepeats, ticked } from "./repeats.js";
import * as route from "./route.js";
import { chooseConcept } from "./search.js";
import * as stopwatch from "./stopwatch.js";
import { isError, LETTERS, verdictTag } from "./words.js";

const buttons = [...$("verdicts").querySelectorAll("button")];
const reasons = [...$("reasons").querySelectorAll("button")];

let drawnConcepts, together = []; // The repeats that got the last verdict with one key.

/** The link that a reason or a replacement is for, with the repeats that were judged with it. */
function inQuestion() {
  const link = justJudged() ?? route.link, { verdict } = own(link?.link_id);
  const repeats = justJudged() && together.some((each) => each.link_id === link.link_id) ? together : [];
  return link ? [link, ...repeats.filter((each) => each.link_id !== link.link_id && own(each.link_id).verdict === verdict)] : [];
}

const judge = (verdict) => action((event) => {
  if (!mayGive(event)) return;
  const linkIds = ticked();
  if (linkIds.length === 0) return showAlert("No line in sight is ticked, so no verdict was given.");
  give(linkIds.map((linkId) => links.get(linkId) ?? route.link), ({ link_id }) => ({ verdict, seconds: stopwatch.take(link_id) }));
  if (!linkIds.includes(route.shown)) route.focus(linkIds[0]);
  route.onward(isListed());
});

const explain = (reason) => action(() => {
  const all = inQuestion(), said = own(all[0]?.link_id);
  if (said.verdict !== "wrong") return showAlert("5 to 8 say why, for a link that you judged wrong.");
  saveAll(all, { reason: said.reason === reason ? "" : reason });
});

/** The link that R applies to: the one just judged or else the one on show, if it is an error. */
function errorInHand() {
  const [link] = inQuestion();
  return isError(own(link?.link_id).verdict) ? link : null;
}

const nameConcept = action(async () => {
  const link = errorInHand();
  if (!link) return showAlert("R names the right concept for a link that you judged wrong or too general.");
  if (!link.patchable) return showAlert("This link is no longer in the corpus, so it needs no replacement.");
  stopwatch.watch(null); // Searching is not judging, so it stays out of the cost model.
  const { verdict, replacement } = own(link.link_id), all = inQuestion();
  await chooseConcept(link, verdict, { current: replacement, chosen: ({ id }) => saveAll(all, { replacement: id }) });
  stopwatch.watch(inSight());
});

function drawLink(isNew) {
  const { link } = route, { verdict } = own(route.shown);
  const pair = (link?.pair ?? []).map((linkId) => links.get(linkId)), rivals = pair.every(Boolean) ? pair : [];
  const concepts = JSON.stringify([link, ...rivals].map((each) => each?.concepts));
  if (isNew) showLink(link, rivals, move(route.visit));
  else if (concepts !== drawnConcepts) showConcepts(link, rivals, move(route.visit));
  drawnConcepts = concepts;
  showRepeats();
  const coming = link ? [route.shown, ...link.pair, ...offer.next.filter((linkId) => !own(linkId).verdict)] : [];
  drawAlternatives(coming.map((linkId) => links.get(linkId)).filter(Boolean));
  showRivalVerdicts(own);
  for (const button of buttons) button.ariaPressed = String(button.dataset.verdict === verdict);
  const [asked] = inQuestion(), why = own(asked?.link_id), question = `What is wrong with “${withoutTags(asked?.mention ?? "")}”?`;
  $("reasons").hidden = why.verdict !== "wrong";
  if ($("reasons-for").textContent !== question) $("reasons-for").textContent = question;
  for (const button of reasons) button.ariaPressed = String(button.dataset.reason === why.reason);
  if ($("replace")) $("replace").hidden = !errorInHand()?.patchable;
}

guardLink();
const keys = openRepeats(action, draw);
buttons.forEach((button, index) => onPress(button, (keys[index + 1] = keys[LETTERS[button.dataset.verdict]] = judge(button.dataset.verdict))));
reasons.forEach((button, index) => onPress(button, (keys[index + 5] = explain(button.dataset.reason))));
if ($("replace")) $("replace").addEventListener("click", (keys.r = nameConcept));

furnish({
  keys,
  draw: drawLink,
  describe: ({ verdict }) => verdict && verdictTag(verdict),
  details: ({ reason, replacement }) => [reason && `, ${reason.replaceAll("_", " ")}`, replacement && ` → ${replacement}`],
  amended: ["verdict", "replacement", "reason"],
  screen,
  remember([, ...others], all) {
    together = all;
    return { others };
  },
  undone() {
    together = [];
  },
});
