// The text, mention and concept panels.

import { directionOf } from "./direction.js";
import { $, fill, h } from "./dom.js";
import { formatted, marked } from "./markup.js";
import { isInSight, requireRowsSeen } from "./sight.js";
import { verdictTag } from "./words.js";

const SYNONYMS_SHOWN = 8;
const DEFINITIONS_SHOWN = 2;
const NEARBY_CHARACTERS = 300;

/** The text around the first piece of the mention. A document may change its language further off. */
function nearby(pieces) {
  const at = Math.max(pieces.findIndex(([, isMention]) => isMention), 0);
  const joined = (some) => some.map(([text]) => text).join("");
  return joined(pieces.slice(0, at)).slice(-NEARBY_CHARACTERS) + joined(pieces.slice(at)).slice(0, NEARBY_CHARACTERS);
}

/** `rivals` are the two links on its span, if two outputs link that differently. */
export function showLink(link, rivals, pick) {
  $("link").hidden = $("verdicts").hidden = !link;
  $("rest").hidden = Boolean(link);
  $("link").dataset.id = link?.link_id ?? "";
  if (!link) return;
  $("doc-id").textContent = link.doc_id ? `· ${link.doc_id}` : "";
  fill($("text"), link.pieces.length ? marked(link.pieces) : h("p", { class: "muted" }, link.no_text));
  $("text").querySelector("mark")?.setAttribute("data-must-see", link.link_id);
  $("text").dir = directionOf(nearby(link.pieces));
  fill($("mention"), formatted(link.mention));
  $("mention").dir = directionOf(link.mention);
  const facts = Object.entries(link.facts).filter(([, value]) => value);
  fill($("mention-facts"), facts.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))));
  showConcepts(link, rivals, pick);
  $("concepts").parentElement.scrollTop = 0;
  centreMention();
}

export function showConcepts(link, rivals, pick) {
  $("link").classList.toggle("paired", rivals.length > 0);
  $("concept-title").textContent = rivals.length ? "Judge each concept. Both may be right, or neither" : "Linked concept";
  fill($("concepts"), rivals.length ? rivals.map((rival, index) => card(rival, ["first", "second"][index], rival.link_id === link.link_id, pick)) : evidence(link));
  const judged = $("concepts").querySelector('.rival[aria-current="true"]') ?? $("concepts");
  judged.querySelector(".overview, .headline")?.setAttribute("data-must-see", link.link_id);
}

export const evidence = ({ link_id, concepts }) => [overview(concepts), concepts.map(concept), h("div", { class: "alternatives", "data-link": link_id })];

/** A link to several concepts names them all first, since a long definition may push the later ones out of sight. */
function overview(concepts) {
  if (concepts.length < 2) return null;
  return h("p", { class: "banner overview" }, `${concepts.length} concepts together: `, h("b", {}, concepts.map(({ id, name }) => name || id).join(" + ")));
}

/** `of` gives a link's narrower concepts and better matches, once they have come. */
export function showAlternatives(of) {
  for (const box of $("concepts").querySelectorAll(".alternatives")) {
    const found = of(box.dataset.link);
    if (!found || box.found === found) continue;
    box.found = found;
    const names = (pairs) => pairs.map(([id, name]) => h("span", { title: id }, name || id));
    fill(box, section("Better matches for the mention", names(found.better)), section("Narrower concepts", [...names(found.narrower), ...(found.more_narrower ? ["…"] : [])]));
  }
}

/** Put this person's verdicts on the two concepts. */
export function showRivalVerdicts(own) {
  for (const tag of $("concepts").querySelectorAll("[data-rival]")) {
    const { verdict } = own(tag.dataset.rival);
    if (tag.firstChild?.dataset.verdict !== (verdict ?? undefined)) fill(tag, verdict && verdictTag(verdict));
  }
}

function card(link, which, isShown, pick) {
  const { link_id } = link;
  const title = isShown ? h("b", {}, `Judging the ${which}`) : h("button", { type: "button", class: "quiet", click: () => pick(link_id) }, `The ${which}`);
  return h("section", { class: "rival", "aria-current": String(isShown) }, h("header", {}, title, h("span", { "data-rival": link_id })), evidence(link));
}

export function centreMention() {
  const box = $("text"), mark = box.querySelector("mark");
  box.scrollTop = 0;
  if (mark) box.scrollTop = mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}

/** Require the mention and the concept's name to be seen before a verdict. A low window has no room for both. */
export function guardLink() {
  requireRowsSeen($("text"));
  requireRowsSeen($("concepts").parentElement);
  keepMentionInSight();
}

/** Bring the mention back when a change in the size of its panel hides it, unless the person had scrolled away from it. */
function keepMentionInSight() {
  const box = $("text"), size = () => `${box.clientWidth} ${box.clientHeight}`;
  const isHidden = () => [...box.querySelectorAll("mark")].some((mark) => !isInSight(mark, box));
  let lastSize = size(), scrolledAwayFrom = null;
  box.addEventListener("scroll", () => {
    // A change of size scrolls too.
    if (size() === lastSize) scrolledAwayFrom = isHidden() ? box.querySelector("mark") : null;
  });
  new ResizeObserver(() => {
    lastSize = size();
    if (isHidden() && scrolledAwayFrom !== box.querySelector("mark")) centreMention();
  }).observe(box);
}

const named = (pairs) => pairs.map(([id, name]) => (name ? `${name} (${id})` : id));
const section = (title, items) => items.length > 0 && [h("h3", {}, title), h("p", { class: "minor" }, items.map((item, index) => [index > 0 && " · ", item]))];

function concept({ id, url, known, name, synonyms, matching, definitions, parents, obsolete, replaced_by, vocabulary }) {
  const cut = Math.max(SYNONYMS_SHOWN, matching);
  const more = (title, ...body) => h("details", {}, h("summary", {}, title), body);
  const paragraphs = (texts) => texts.map((text) => h("p", {}, text));
  const hyperlink = /^https?:\/\//i.test(url ?? "") && h("a", { href: url, target: "_blank", rel: "noreferrer" }, id);
  return h(
    "article",
    { class: "concept" },
    name && h("p", { class: "headline" }, name),
    h("p", { class: name ? "id" : "headline" }, hyperlink || id, vocabulary && h("small", { class: "muted" }, ` read as ${vocabulary}`)),
    !known && h("p", { class: "muted" }, "The catalogue has no entry for this concept."),
    obsolete && h("p", { class: "banner warn" }, "Obsolete.", replaced_by.length > 0 && ` Replaced by ${named(replaced_by).join(", ")}.`),
    section("Also called", synonyms.slice(0, cut).map((synonym, index) => (index < matching ? h("b", {}, synonym) : synonym))),
    paragraphs(definitions.slice(0, DEFINITIONS_SHOWN)),
    section("A kind of", named(parents)),
    definitions.length > DEFINITIONS_SHOWN && more("More definitions", paragraphs(definitions.slice(DEFINITIONS_SHOWN))),
    synonyms.length > cut && more("More names", h("p", { class: "minor" }, synonyms.slice(cut).join(" · "))),
  );
}
