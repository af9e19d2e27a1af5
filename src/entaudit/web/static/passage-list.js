// Beside a passage: each mention with its concept's name, and the evidence for the picked one.

import { directionOf } from "./direction.js";
import { $, fill, h } from "./dom.js";
import { evidence } from "./link.js";
import { wordsOf } from "./passage-mentions.js";
import { NO_CONCEPT } from "./search.js";
import { requireRowsSeen } from "./sight.js";
import { extent, STATES, statesOf } from "./spans-mention.js";

export const LINKED = Boolean($("desk").dataset.linked);
const TONES = { correct: "correct", too_general: "too_general", wrong: "wrong", struck: "wrong", unsure: "unsure" };
const box = $("mentions");

const conceptsOf = (passage, { given }) => passage.mentions[given]?.concepts ?? [];

/** The mention as a link, for the search and for alternatives. */
export const linkOf = (passage, mention) => ({
  link_id: JSON.stringify([passage.link_id, ...extent(mention), mention.label ?? "", mention.given ?? null]),
  mention: wordsOf(passage, mention),
  facts: { Label: mention.label },
  concepts: conceptsOf(passage, mention),
});

function concept(passage, mention) {
  const { added, struck, state, replacement, name } = mention;
  const given = conceptsOf(passage, mention).map((part) => `${part.name || part.id}${part.obsolete ? " (obsolete)" : ""}`).join(" + ") || (state || struck ? "No concept" : "No concept. If one fits, it is wrong");
  const named = replacement && (replacement === NO_CONCEPT ? "No concept" : name || replacement);
  if (added) return named || h("span", { class: "muted" }, "Not named");
  return [h(struck || state === "wrong" || state === "too_general" ? "s" : "span", {}, given), named && ` ${named}`];
}

/** Only the list shows a link's concept, so its row must be seen before the link is accepted. */
function sightKey(passage, { added, struck, given }) {
  return LINKED && !added && !struck ? `${passage.link_id} ${given}` : null;
}

export function showList(passage, mentions, selected, pick) {
  const order = [...mentions.keys()].sort((a, b) => extent(mentions[a])[0] - extent(mentions[b])[0] || extent(mentions[b])[1] - extent(mentions[a])[1]);
  const row = (mention, index) => h(
    "li",
    { "aria-current": String(index === selected), "data-must-see": sightKey(passage, mention), click: () => pick(index) },
    h("div", {}, h(mention.struck ? "s" : "span", { class: "words", dir: directionOf(wordsOf(passage, mention)) }, wordsOf(passage, mention)), " ", h("small", { class: "muted" }, mention.label),
      statesOf(mention).map((state) => [" ", h("span", { class: "tag", "data-verdict": TONES[state] }, STATES[state].name)])),
    LINKED && h("b", { dir: "auto" }, concept(passage, mention)),
  );
  fill(box, order.length ? order.map((index) => row(mentions[index], index)) : h("li", { class: "muted" }, "Nothing is marked here. Mark whatever was missed."));
  const mention = mentions[selected], link = mention && linkOf(passage, mention);
  $("evidence").hidden = !(LINKED && mention);
  if (mention) fill($("concepts"), link.concepts.length ? evidence(link) : h("p", { class: "muted" }, mention.added ? "Naming its concept is optional: press R." : "It has no concept. If one fits, that is Wrong."));
  $("evidence").scrollTop = 0;
  box.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

export function resetList() {
  box.scrollTop = 0;
}

requireRowsSeen(box);
