// For the lead: the mentions on which a passage's versions differ, and what each annotator said, in words.

import { directionOfPieces } from "./direction.js";
import { $, fill, h } from "./dom.js";
import { marked } from "./markup.js";
import { wordsOf } from "./passage-mentions.js";
import { NO_CONCEPT } from "./search.js";
import { extent, is, STATES, statesOf } from "./spans-mention.js";
import { plural } from "./words.js";

const CONTEXT_CHARACTERS = 24;

/** What makes mentions of two versions the same one: its number among the corpus's, or else its words. */
const identity = ({ given, spans }) => (given === undefined ? `added ${spans}` : `given ${given}`);

/** What was said of a mention, as in “mended to “breast cancer”, wrong”. */
function opinion(passage, mention) {
  if (is(mention, "struck")) return "not a mention";
  const { label, replacement, name } = mention;
  const phrases = {
    added: label ? `added as ${label}` : "added",
    mended: `mended to “${wordsOf(passage, mention)}”`,
    relabelled: `relabelled ${label}`,
  };
  const said = statesOf(mention).filter((state) => state !== "correct").map((state) => phrases[state] ?? STATES[state].name.toLowerCase());
  if (replacement) said.push(replacement === NO_CONCEPT ? "no concept fits" : `should be ${name || replacement}`);
  return said.join(", ") || "accepted";
}

function opinionIn(passage, mentions, id) {
  return mentions.filter((mention) => identity(mention) === id).map((mention) => opinion(passage, mention)).join("; ") || "not marked";
}

/** The mentions that the versions do not agree on, or are unsure of, in reading order: [{id, spans, opinions}]. */
function differences(passage, versions) {
  const all = versions.flatMap(({ mentions }) => mentions);
  const spansOf = new Map(all.map((mention) => [identity(mention), (mention.original ?? mention).spans]));
  const unsure = new Set(all.filter((mention) => is(mention, "unsure")).map(identity));
  // Two spans may read alike, so the words alone do not show that two mends agree.
  const placeIn = (mentions, id) => String(mentions.filter((mention) => identity(mention) === id).map(({ spans }) => spans));
  return [...spansOf]
    .map(([id, spans]) => ({ id, spans, opinions: versions.map(({ mentions }) => opinionIn(passage, mentions, id)) }))
    .filter(({ id, opinions }) => unsure.has(id) || new Set(opinions).size > 1 || new Set(versions.map(({ mentions }) => placeIn(mentions, id))).size > 1)
    .sort((a, b) => extent(a)[0] - extent(b)[0]);
}

function inContext({ text, after }, mention) {
  const points = [...(text + after)], [start, end] = extent(mention);
  const from = Math.max(start - CONTEXT_CHARACTERS, 0), to = Math.min(end + CONTEXT_CHARACTERS, [...text].length);
  const before = points.slice(from, start).join(""), following = points.slice(end, to).join("");
  const pieces = [
    [from > 0 ? before.replace(/^(\S*\s)?/, "…") : before, false],
    [points.slice(start, end).join(""), true],
    [to < [...text].length ? following.replace(/(\s\S*)?$/, "…") : following, false],
  ];
  return h("div", { class: "words", dir: directionOfPieces(pieces) }, marked(pieces));
}

/**
 * List the differences, each with what the decision now says of it.
 * @param {{name: string, mentions: object[]}[]} versions  The annotators', as the editor holds mentions.
 * @param {{mentions: object[], selected: ?number}} decision
 * @param {(index: ?number) => void} pick  Picks a mention of the decision.
 */
export function showDifferences(passage, versions, decision, pick) {
  const found = differences(passage, versions);
  const said = (name, text) => h("div", {}, h("b", {}, name), " ", text);

  function row(difference) {
    const { id, opinions } = difference;
    const index = decision.mentions.findIndex((mention) => identity(mention) === id);
    return h(
      "li",
      { "data-must-see": JSON.stringify([passage.link_id, id, opinions]), "aria-current": String(index === decision.selected), click: () => pick(index < 0 ? null : index) },
      inContext(passage, difference),
      versions.map(({ name }, at) => said(name, opinions[at])),
      said("Decision", opinionIn(passage, decision.mentions, id)),
    );
  }

  const nothing = versions.length > 1 ? "The versions agree" : "One version, with no doubt in it";
  $("differences-title").textContent = found.length > 0 ? `${plural(found.length, "mention")} to settle` : nothing;
  fill($("differences"), found.map(row));
}
