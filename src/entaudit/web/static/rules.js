// The guidelines beside the link, and the lead's rulings, which stand out until they are read.

import { annotator, auditId, call } from "./api.js";
import { directionOf } from "./direction.js";
import { $, fill, h } from "./dom.js";
import { offer } from "./hand.js";
import { requireRowsSeen } from "./sight.js";

const ASK_EVERY_MS = 5_000, TIMEOUT_MS = 3_000;
// A longer silence means that the browser has held the page still, in a hidden tab or on a sleeping tablet.
const TRUSTED_MS = 30_000;

const key = () => `rulings ${JSON.stringify([auditId, annotator().toLowerCase()])}`;
let known = [], read = null, drawn = null, checkedAt = Date.now();

/** Rulings are only ever added or withdrawn, so of two lists the one with more of both is the later. */
function learn(rulings) {
  const changes = (list) => list.length + list.filter((ruling) => ruling.withdrawn).length;
  if (changes(rulings) > changes(known)) known = rulings;
}

/** Whether the server was asked for rulings a moment ago. In an outage, asking is enough. */
export const areRulingsCurrent = () => Date.now() - checkedAt < TRUSTED_MS;

/** Keep asking for rulings, at once when the person comes back, and call `draw` after each reply. */
export function followRulings(draw) {
  async function check() {
    try {
      learn((await call("/api/review/rulings", undefined, { timeout: TIMEOUT_MS })).rulings);
    } catch {
      // The requests for links report the outage.
    }
    checkedAt = Date.now();
    draw();
  }
  checkedAt = Date.now();
  setInterval(check, ASK_EVERY_MS);
  addEventListener("focus", check);
  document.addEventListener("visibilitychange", check);
}

/** Draw the rulings. Returns whether that has put news on the screen. */
export function showRules() {
  learn(offer?.rulings ?? []);
  read ??= JSON.parse(localStorage.getItem(key())) ?? [];
  const isNews = ({ number, withdrawn }) => read.includes(number) === Boolean(withdrawn);
  const rulings = known.filter((ruling) => !ruling.withdrawn || isNews(ruling)).reverse();
  if (drawn === (drawn = JSON.stringify([rulings, read]))) return false;
  const news = rulings.filter(isNews);
  fill($("rulings"), [...news, ...rulings.filter((ruling) => !isNews(ruling))].map((ruling) => row(ruling, isNews(ruling))));
  $("rules").hidden = !$("rules-text") && rulings.length === 0;
  $("rules").classList.toggle("news", news.length > 0);
  $("rules-news").textContent = news.length ? "· changed by the lead" : "";
  $("rules-read").hidden = news.length === 0;
  $("rules-body").scrollTop = 0;
  return news.length > 0;
}

function row({ number, text, withdrawn }, isNews) {
  const title = withdrawn ? "Withdrawn" : isNews ? "New ruling" : `Ruling ${number}`;
  return h(
    "li",
    { dir: directionOf(text), "data-must-see": isNews ? `${title} ${number}` : null },
    h("span", { class: "tag", "data-verdict": isNews ? "too_general" : null }, title),
    " ",
    h(withdrawn ? "s" : "span", {}, text),
  );
}

export function markRead() {
  if (!offer) return;
  read = known.filter((ruling) => !ruling.withdrawn).map((ruling) => ruling.number);
  showRules();
  localStorage.setItem(key(), JSON.stringify(read));
}

$("rules-read").addEventListener("click", markRead);
requireRowsSeen($("rules-body"));
for (const guidelines of [$("rules-text"), $("guidelines")]) guidelines?.setAttribute("dir", directionOf(guidelines.textContent));
