// Drawing a passage. Marks are laid over the text, which is not cut at them, so any script keeps its shaping.

import { directionOf } from "./direction.js";
import { fill, h } from "./dom.js";
import { formatted } from "./markup.js";
import { scrollToTop, sightOf } from "./sight.js";
import { stack } from "./spans-lanes.js";
import { describe, extent, is, STATES, statesOf } from "./spans-mention.js";
import { beyond, bisect } from "./spans-passage.js";

const HUES = 6, TAG_PADDING = 12, NEAR = 14, ON_EDGE = 2;
const ruler = document.createElement("canvas").getContext("2d");

/** The content security policy forbids the style attribute, but not its properties. */
function place(element, box) {
  for (const [name, value] of Object.entries(box)) element.style[name] = `${value}px`;
  return element;
}

/** Browsers cut a line's rectangle where the direction changes, and before a space that ends it. */
function seamless(boxes) {
  const result = [];
  for (const box of boxes.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left)) {
    const last = result.at(-1);
    if (last && Math.abs(last.top - box.top) < 1 && box.left < last.left + last.width + 1) last.width = box.left + box.width - last.left;
    else result.push(box);
  }
  return result;
}

/** The rectangle of formatted text with the top and height of its line, which a superscript's lacks. */
function levelled({ left, width, top, height }, element) {
  if (element instanceof Text) return { left, width, top, height };
  const middle = top + height / 2, off = (line) => Math.abs(line.top + line.height / 2 - middle);
  const line = [...element.getClientRects()].reduce((a, b) => (off(b) < off(a) ? b : a));
  return { left, width, top: line.top, height: line.height };
}

const tagOf = (mention) => [...statesOf(mention).map((state) => STATES[state].sign), mention.label].filter(Boolean).join(" ") || "•";

export class View {
  #marking;
  #before = h("p", { class: "spans-before" });
  /** The passage, as much of what follows as mentions reach, and the rest. */
  #parts = [h("span", { class: "spans-passage" }), h("span"), h("span")];
  /** What follows and cannot be marked. */
  #beyond = h("span");
  /** The visible text in runs of one style, as markup.js cuts it. */
  #runs = [];
  /** The offset at which the passage, or the last mention that runs on after it, ends. */
  #reach = null;
  #text;
  #marks = h("div", { class: "spans-marks", "aria-hidden": true });
  #selection = h("div", { class: "spans-selection" });
  #handles = [0, 1].map((edge) => h("div", { class: "spans-handle", "data-edge": edge, hidden: "" }, h("div", { class: "spans-bar" })));
  #lanes = 1;
  #drawn = null;

  constructor(marking) {
    this.#marking = marking;
    const [passage, reached, rest] = this.#parts;
    const roomy = h("span", { class: "spans-room" }, h("span", {}, passage, reached));
    this.#text = h("p", { class: "spans-text" }, roomy, rest, this.#beyond);
    this.sheet = h("div", { class: "spans-sheet" }, this.#selection, this.#before, this.#text, this.#marks, this.#handles);
    this.box = h("div", { class: "spans-box", tabindex: 0, role: "application", "aria-label": "Passage" }, this.sheet);
    // A frame later, because more lanes resize the sheet again.
    new ResizeObserver(() => requestAnimationFrame(() => marking.passage && this.draw())).observe(this.sheet);
  }

  get rightToLeft() {
    return getComputedStyle(this.#text).direction === "rtl";
  }

  show(before, after) {
    const { passage } = this.#marking;
    fill(this.#beyond, formatted(after));
    fill(this.#before, formatted(before.trimEnd()));
    this.#before.dir = directionOf(before);
    this.#text.dir = directionOf(passage.wordsIn([0, passage.limit]));
    this.#lanes = 1;
    this.#reach = null;
    this.#drawn = null;
  }

  #centre() {
    const room = this.box.clientHeight - this.#parts[0].getBoundingClientRect().height - this.#tagRoom();
    this.box.scrollTop = this.#text.offsetTop - Math.max(room / 2 - NEAR, 0);
  }

  /** The height under each line that its tags may take. */
  #tagRoom() {
    return this.#lanes * parseFloat(getComputedStyle(this.sheet).getPropertyValue("--lane-height"));
  }

  /** The span of the characters whose lines lie between two heights of the window, or null. */
  #between(top, bottom) {
    const { characters } = this.#marking.passage, corner = this.sheet.getBoundingClientRect().top;
    const first = bisect(characters, (character) => corner + this.#box(character).top >= top);
    const beyondLast = bisect(characters, (character) => {
      const box = this.#box(character);
      return corner + box.top + box.height > bottom;
    });
    return first < beyondLast ? [characters[first][0], characters[beyondLast - 1][1]] : null;
  }

  inSight() {
    if (!this.#drawn || this.sheet.clientWidth === 0) return null;
    const { top, bottom } = sightOf(this.box);
    // A line does not count while one of its tags is cut off.
    const cutOff = [...this.#marks.children].filter((mark) => mark.lastChild.getBoundingClientRect().bottom > bottom);
    return this.#between(top, Math.min(bottom, ...cutOff.map((mark) => mark.getBoundingClientRect().top)));
  }

  /** `spans` must be in order. */
  firstOutside(spans) {
    if (!this.#marking.passage) return null;
    const { characters, limit } = this.#marking.passage;
    let [character] = characters;
    for (const [start, end] of spans) {
      if (character && start <= character[0] && character[0] < end) character = beyond(characters, 1, end, 1);
    }
    return character && character[0] < (this.#reach ?? limit) ? character : null;
  }

  scrollToLine(character) {
    const { top, height } = this.#box(character), topNow = () => this.sheet.getBoundingClientRect().top + top;
    scrollToTop(this.box, () => topNow() - NEAR / 2);
    return this.#between(topNow() - height / 2, topNow() + 1.5 * height);
  }

  /** The first line that was cut off comes to the top, so that none is passed over. */
  turnPage(step) {
    const span = this.#marking.passage && this.inSight();
    const next = span && step > 0 && beyond(this.#marking.passage.characters, 1, span[1], 1);
    if (next) this.scrollToLine(next);
    else this.box.scrollBy(0, (step * this.box.clientHeight) / 2);
  }

  draw() {
    const { mentions, selected, draft, mention } = this.#marking, width = this.sheet.clientWidth;
    if (width === 0) return;
    if (this.#drawn?.mentions !== mentions || this.#drawn.width !== width) this.#drawMentions(width);
    // Here, because a passage may be given while the editor is still hidden.
    if (!this.#drawn) this.#centre();
    this.#drawn = { mentions, width };
    for (const mark of this.#marks.children) mark.classList.toggle("spans-picked", mark.dataset.index === String(selected));
    const spans = draft ? [...draft.others, draft.span] : (mention?.spans ?? []);
    this.#selection.classList.toggle("spans-draft", Boolean(draft));
    fill(this.#selection, spans.flatMap((span) => this.#boxes(span)).map((box) => place(h("div"), box)));
    const ends = draft?.span ?? (mention && !is(mention, "struck") && extent(mention));
    this.#handles.forEach((handle, edge) => this.#drawHandle(handle, edge, ends));
  }

  /** Scroll to what is being worked on. */
  reveal() {
    const { draft, selected } = this.#marking;
    (draft ? this.#handles[draft.edge] : this.#marks.querySelector(`[data-index="${selected}"] .spans-tag`))?.scrollIntoView({ block: "nearest" });
  }

  #drawHandle(handle, edge, ends) {
    const bar = ends && this.#edgeOf(ends, edge);
    handle.hidden = !bar;
    if (bar) place(handle, bar).classList.toggle("spans-moving", this.#marking.draft?.edge === edge);
  }

  /** The standing mention that has an end at a point of the window, as {index, edge}, or null. */
  edgeAt(clientX, clientY) {
    const corner = this.sheet.getBoundingClientRect(), x = clientX - corner.left, y = clientY - corner.top;
    for (const index of this.#marking.order()) {
      const mention = this.#marking.mentions[index];
      const edge = [0, 1].find((end) => {
        const bar = this.#edgeOf(extent(mention), end);
        return bar && Math.abs(x - bar.left) <= ON_EDGE && y >= bar.top && y <= bar.top + bar.height;
      });
      if (edge !== undefined && !is(mention, "struck")) return { index, edge };
    }
    return null;
  }

  /** Where a span starts (edge 0) or ends (edge 1) on the sheet: {left, top, height}, or null. */
  #edgeOf(ends, edge) {
    const { passage } = this.#marking;
    const character = edge ? beyond(passage.characters, 0, ends[1], -1) : beyond(passage.characters, 1, ends[0], 1);
    const [box] = character ? this.#boxes(character) : [];
    if (!box) return null;
    // A word may run against the passage's direction, and its neighbouring character shows that.
    const inner = beyond(passage.characters, 0, character[0], edge ? -1 : 1);
    const [other] = inner && (inner[1] === character[0] || inner[0] === character[1]) ? this.#boxes(inner) : [];
    const onRight = other?.top === box.top ? other.left < box.left : this.rightToLeft !== (edge === 1);
    return { left: box.left + (onRight ? box.width : 0), top: box.top, height: box.height };
  }

  #drawText(reach) {
    const { passage } = this.#marking;
    const cuts = [0, passage.limit, reach, passage.length].map((offset) => passage.units[offset]);
    const runs = this.#parts.map((_, at) => passage.markup.runs(cuts[at], cuts[at + 1]));
    this.#parts.forEach((part, at) => fill(part, runs[at].map(({ element }) => element)));
    this.#runs = runs.flat().filter(({ isHidden }) => !isHidden);
    this.#reach = reach;
  }

  #drawMentions(width) {
    const { passage, mentions, labels } = this.#marking;
    const reach = mentions.reduce((most, mention) => Math.max(most, passage.widen(extent(mention))[1]), passage.limit);
    if (reach !== this.#reach) this.#drawText(reach);
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(this.#marks);
    ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    const measure = () => {
      this.sheet.style.setProperty("--lanes", this.#lanes);
      const boxesOf = ({ spans }) => spans.flatMap((span) => this.#boxes(span));
      return stack(mentions, { boxesOf, tagOf, widthOf: (text) => ruler.measureText(text).width + TAG_PADDING, width, rightToLeft: this.rightToLeft });
    };
    let rows = measure();
    // Lanes are not given back until the next passage, so that the text seldom moves under the pointer.
    const needed = rows.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    if (needed > this.#lanes) {
      this.#lanes = needed;
      rows = measure();
    }
    fill(this.#marks, rows.map(({ index, boxes, left, right, text, tagLeft, tagWidth, lane }) => {
      const mention = mentions[index], { top, height } = boxes[0];
      const pieces = boxes.map((box) => place(h("div", { class: "spans-piece" }), { left: box.left - left, width: box.width }));
      const tag = place(h("div", { class: "spans-tag", title: describe(passage, mention) }, text), { left: tagLeft - left, width: tagWidth });
      const hue = mention.fixed ? 1 : Math.max(labels.indexOf(mention.label), 0) % HUES;
      const mark = h("div", { class: "spans-mark", "data-index": index, "data-hue": hue, "data-states": statesOf(mention).join(" ") }, pieces, tag);
      mark.style.setProperty("--lane", lane);
      return place(mark, { left, top, width: right - left, height });
    }));
  }

  /** The rectangles of a span's text, from the sheet's corner. */
  #boxes(span) {
    const { passage } = this.#marking, corner = this.sheet.getBoundingClientRect(), range = new Range();
    const [start, end] = passage.widen(span).map((offset) => passage.units[offset]);
    const touched = this.#runs.slice(bisect(this.#runs, (run) => run.end > start), bisect(this.#runs, (run) => run.start >= end));
    return seamless(touched.flatMap((run) => {
      range.setStart(run.node, Math.max(start, run.start) - run.start);
      range.setEnd(run.node, Math.min(end, run.end) - run.start);
      const all = [...range.getClientRects()], inked = all.filter((box) => box.width > 0);
      return (inked.length > 0 ? inked : all)
        .map((box) => levelled(box, run.element))
        .map(({ left, top, width, height }) => ({ left: left - corner.left, top: top - corner.top, width, height }));
    }));
  }

  #box(span) {
    return this.#boxes(span)[0] ?? { left: 0, top: 0, width: 0, height: 0 };
  }

  /** Of the pieces on the same line as the one at `index`, the nearest to `x`. */
  #nearest(pieces, index, x) {
    const { top, height } = this.#box(pieces[index]);
    const line = pieces.slice(...[-1, 1].map((side) => bisect(pieces, (piece) => this.#box(piece).top > top + (side * height) / 2)));
    const away = ({ left, width }) => Math.max(left - x, x - left - width);
    return line.map((span) => ({ span, away: away(this.#box(span)) })).reduce((a, b) => (b.away < a.away ? b : a));
  }

  /** The character nearest to a point of the window, and whether the point is on it or close by. */
  characterAt(clientX, clientY) {
    const { characters } = this.#marking.passage, corner = this.sheet.getBoundingClientRect(), y = clientY - corner.top;
    if (characters.length === 0) return null;
    const below = bisect(characters, (character) => this.#box(character).top > y);
    const off = (index) => {
      const { top, height } = this.#box(characters[index]);
      return Math.max(top - y, y - top - height);
    };
    if (below === 0 && off(0) > NEAR) return { span: characters[0], near: false };
    const index = below === characters.length || (below > 0 && off(below - 1) <= off(below)) ? below - 1 : below;
    const { span, away } = this.#nearest(characters, index, clientX - corner.left);
    return { span, near: Math.max(away, off(index)) <= NEAR };
  }

  wordOnNextLine(span, step) {
    const { words } = this.#marking.passage, { left, top, width, height } = this.#box(span);
    const index = bisect(words, (word) => this.#box(word).top > top + (step * height) / 2) - (step < 0 ? 1 : 0);
    return words[index] && this.#nearest(words, index, left + width / 2).span;
  }
}
