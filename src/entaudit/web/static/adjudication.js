// The lead decides ties and unsure verdicts, and overrules any other.

import { call } from "./api.js";
import { action, begin, give, move, openDesk } from "./desk.js";
import { $, fill, h, showAlert } from "./dom.js";
import { offer, own } from "./hand.js";
import { formatted } from "./markup.js";
import * as route from "./route.js";
import { NOUN, count, plural, verdictTag } from "./words.js";

const OUTCOMES = { correct: "Accepted", wrong: "Changed", unsure: "Undecided" };
let drawn = null;

function show() {
  const { votes = [], verdict } = own(route.shown), state = JSON.stringify([votes, offer?.news]);
  $("withdraw").hidden = !verdict;
  if (!offer || state === drawn) return;
  drawn = state;
  $("progress").textContent = `${plural(offer.news.waiting, NOUN)} to decide`;
  // A passage's versions stand beside it, so only their notes come here.
  fill($("votes"), votes.filter(({ note }) => note || NOUN === "link").map(({ annotator, verdict, note, replacement, reason }) => h(
    "li", {}, h("b", {}, annotator), " ", NOUN === "link" && verdictTag(verdict), reason && ` ${reason.replaceAll("_", " ")}`, replacement && ` → ${replacement}`, note && [" ", h("q", {}, note)],
  )));
}

const withdraw = action(() => {
  if (!own(route.shown).verdict) return showAlert(`This ${NOUN} has no decision to withdraw.`);
  give([route.link], { verdict: null }, "Withdrawn: ");
  route.visit(route.shown);
});

const visit = move((linkId) => {
  $("found-dialog").close();
  $("find").blur();
  route.visit(linkId);
});

const foundItem = ({ link_id, mention, doc_id, concept, verdict, by }) => h("li", {}, h(
  "button",
  { type: "button", click: () => visit(link_id) },
  h("b", {}, formatted(mention)), concept ? [" → ", concept.name || concept.id, " ", verdictTag(verdict)] : [" ", h("span", { class: "tag", "data-verdict": verdict }, OUTCOMES[verdict])],
  h("small", {}, [by.join(", "), doc_id, `${NOUN} ${link_id}`].filter(Boolean).join(" · ")),
));

const find = action(async (event) => {
  event.preventDefault();
  const query = $("find").value.trim();
  try {
    const { links, total } = await call(`/api/lead/judged?${new URLSearchParams({ query })}`);
    if (total === 0) return showAlert(query ? `No judged ${NOUN} matches “${query}”.` : `No ${NOUN} has been judged yet.`);
    // A number may be meant as a word, so an id opens its link only if it stands out.
    if (links[0].link_id === query && (total === 1 || /\D/.test(query))) return visit(query);
    $("found-title").textContent = `${total > links.length ? `The latest ${count(links.length)} of ` : ""}${plural(total, `judged ${NOUN}`)}`;
    fill($("found"), links.map(foundItem));
    $("found-dialog").showModal();
  } catch (error) {
    showAlert(error.message);
  }
});

$("withdraw").addEventListener("click", withdraw);
$("find-form").addEventListener("submit", find);
$("find").addEventListener("keydown", (event) => event.key === "Escape" && $("find").blur());
const unsure = () => showAlert(`A decision is correct, too general or wrong. To leave the ${NOUN} open, press ${NOUN === "link" ? "→" : "]"}.`);
openDesk({ keys: { x: withdraw, d: withdraw, f: () => $("find").select(), 4: unsure, s: unsure }, show, heading: "Decision: " });

const asked = new URLSearchParams(location.search).get("link_id");
if (asked) route.visit(asked);
else begin();
