// Formatting tags that stand in a corpus's text, such as <i>E. coli</i>.
//
// They are never parsed as HTML. Every character stays in the page as text, so offsets hold. A pair of tags
// takes up no room and styles the words between them, and a tag without its partner is faint.

import { h } from "./dom.js";

const TAG = /<(\/?)(i|em|b|strong|u|sub|sup)>/gi;

/** A text with its tags found. Spans are [start, end) in UTF-16 units. */
export class Markup {
  /** [{name, open, close}] with the spans of the two tags, the inner pairs before the outer. */
  pairs = [];
  #unpaired = [];

  /** A tag that one of the `mentions` cuts into, or consists of, is left as plain text for the expert to judge. */
  constructor(text, mentions = []) {
    this.text = text;
    const opened = [];
    for (const match of text.matchAll(TAG)) {
      const span = [match.index, match.index + match[0].length], name = match[2].toLowerCase();
      if (mentions.some((mention) => cutsInto(mention, span))) continue;
      const partner = opened.findLastIndex((tag) => tag.name === name);
      if (!match[1]) opened.push({ name, open: span });
      else if (partner < 0) this.#unpaired.push(span);
      else this.pairs.push({ ...opened.splice(partner, 1)[0], close: span });
    }
    this.#unpaired.push(...opened.map(({ open }) => open));
  }

  /** The spans of the tags that take up no room. */
  get hidden() {
    return this.pairs.flatMap(({ open, close }) => [open, close]);
  }

  /** The text with each character of a hidden tag replaced by `filler`. */
  masked(filler) {
    const units = this.text.split("");
    for (const [start, end] of this.hidden) units.fill(filler, start, end);
    return units.join("");
  }

  /**
   * Cut a part of the text into runs of one style.
   * @returns {{start: number, end: number, isHidden: boolean, node: Text, element: Node}[]}
   *   `element` goes into the page, and is or holds the text `node`.
   */
  runs(from = 0, to = this.text.length) {
    const { hidden } = this;
    const inner = [...hidden, ...this.#unpaired].flat().filter((cut) => from < cut && cut < to);
    const cuts = [...new Set([from, to, ...inner])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, at) => {
      const start = cuts[at], node = new Text(this.text.slice(start, end));
      const holds = (span) => span[0] <= start && end <= span[1];
      if (hidden.some(holds)) return { start, end, node, isHidden: true, element: h("span", { class: "markup-tag", "aria-hidden": true }, node) };
      const styles = this.pairs.filter(({ open, close }) => holds([open[1], close[0]])).map(({ name }) => name);
      if (this.#unpaired.some(holds)) styles.push("unpaired");
      // The outer span keeps the line's own height, even around a superscript.
      const element = styles.length > 0 ? h("span", {}, h("span", { "data-markup": styles.join(" ") }, node)) : node;
      return { start, end, node, isHidden: false, element };
    });
  }
}

function cutsInto([start, end], tag) {
  const isInside = (offset) => tag[0] < offset && offset < tag[1];
  return isInside(start) || isInside(end) || (start === tag[0] && end === tag[1]);
}

/** The nodes that show a text. */
export const formatted = (text) => new Markup(text).runs().map(({ element }) => element);

/** A text without its tags, for a message. A power is written with a caret, as in 10^9. */
export const withoutTags = (text) => text.replace(/<sup>/gi, "^").replace(TAG, "") || text;

/** The nodes that show [piece, whether it is the mention]. The server cuts the text, since it counts in code points. */
export function marked(pieces) {
  let end = 0;
  const spans = pieces.map(([text]) => [end, (end += text.length)]);
  const markup = new Markup(pieces.map(([text]) => text).join(""), spans.filter((_, at) => pieces[at][1]));
  return pieces.map(([, isMention], at) => {
    const nodes = markup.runs(...spans[at]).map(({ element }) => element);
    return isMention ? h("mark", {}, nodes) : nodes;
  });
}
