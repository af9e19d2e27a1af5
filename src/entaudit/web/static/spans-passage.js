// A passage and the text after it, cut into characters and words. Spans are [start, end) in code points.

import { Markup, withoutTags } from "./markup.js";

const GRAPHEMES = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const BRACKETS = ["()", "[]", "（）"];
/** Stands in for each character of a hidden tag. Words are not broken at it. */
const WORD_JOINER = "\u2060";
/** What people leave out when they type: accents, Hebrew points, Arabic vowel marks and tatweel, and hidden tags. */
const UNTYPED = /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u2060]/g;
/** The end of a sentence or a line, with the space after it. The full stop in "E. coli" is none. */
const SENTENCE_END = /(?:(?<!(?<!\p{L})\p{Lu}(?=\.\s\p{Ll}))[.!?؟।]["'”’)\]\u2060]*\s|[。！？\n])[\s\u2060]*/gu;
/** A drag that goes no further than this many characters into another sentence has only slipped. */
const SLIP = 3;

const fold = (text) => text.normalize("NFKD").toUpperCase().replace(UNTYPED, "").replace(/\s+/g, " ");

/** The index of the first item that passes a test which all later ones pass too. */
export function bisect(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The pieces (words or characters) that a span touches, as one span. Null if it touches none. */
export function snap(pieces, [start, end]) {
  const first = bisect(pieces, (piece) => piece[1] > start), last = bisect(pieces, (piece) => piece[0] >= end) - 1;
  return first <= last ? [pieces[first][0], pieces[last][1]] : null;
}

/** The nearest piece whose start (edge 0) or end (edge 1) lies beyond an offset, in the direction of `step`. */
export function beyond(pieces, edge, offset, step) {
  return pieces[step > 0 ? bisect(pieces, (piece) => piece[edge] > offset) : bisect(pieces, (piece) => piece[edge] >= offset) - 1];
}

export const hull = (a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])];

export class Passage {
  /** The text as it is read, with its hidden tags masked. */
  #legible;
  /** The spans of each pair of hidden tags: [{open, close}]. */
  #tags;
  /** The offsets at which a sentence begins after another. */
  #sentenceStarts;

  /** `tokens` are its own words, if it has any. No tag is hidden that one of the `mentions` cuts into. */
  constructor(text, after, tokens, mentions = []) {
    this.whole = text + after;
    /** A mention starts before this. */
    this.limit = [...text].length;
    /** The UTF-16 index of each code point, and of the end. */
    this.units = [0];
    for (const point of this.whole) this.units.push(this.units.at(-1) + point.length);
    this.length = this.units.length - 1;
    this.markup = new Markup(this.whole, mentions.flatMap(({ spans }) => spans).map((span) => span.map((offset) => this.units[offset])));
    this.#legible = this.markup.masked(WORD_JOINER);
    const inPoints = (span) => span.map((unit) => this.pointAt(unit));
    this.#tags = this.markup.pairs.map(({ open, close }) => ({ open: inPoints(open), close: inPoints(close) }));
    this.#sentenceStarts = [...this.#legible.matchAll(SENTENCE_END)].map((match) => this.pointAt(match.index + match[0].length));
    /** Graphemes, without white space, since no span should begin or end on it. */
    this.characters = this.#cut(GRAPHEMES, ({ segment }) => /[^\s\u200b\u200e\u200f\u2060]/.test(segment));
    /** A symbol counts as a word, for the sake of "Ca2+". */
    const isWord = (piece) => /[\p{L}\p{N}\p{S}]/u.test(piece);
    const words = tokens?.filter((token) => isWord(this.#slice(token))) ?? this.#cut(WORDS, ({ segment, isWordLike }) => isWordLike || isWord(segment));
    this.words = words.map((word) => this.widen(word));
  }

  /** The offset in code points of a UTF-16 index. */
  pointAt(index) {
    return bisect(this.units, (unit) => unit >= index);
  }

  #cut(segmenter, keep) {
    const spans = [];
    for (const piece of segmenter.segment(this.#legible)) {
      if (keep(piece)) spans.push([this.pointAt(piece.index), this.pointAt(piece.index + piece.segment.length)]);
    }
    return spans;
  }

  #slice([start, end]) {
    return this.#legible.slice(this.units[start], this.units[Math.min(end, this.length)]);
  }

  /** A span's text as it is read. */
  wordsIn([start, end]) {
    return withoutTags(this.whole.slice(this.units[start], this.units[end]));
  }

  /** A span without the hidden tags at its ends. Spans that differ only in those look the same. */
  insideTags([start, end]) {
    for (const { open, close } of this.#tags.toReversed()) {
      if (start === open[0]) start = open[1];
      if (end === close[1]) end = close[0];
    }
    return [start, end];
  }

  /** A span with the hidden tag at either end whose partner is inside it, as in "CO<sub>2</sub>". */
  withTags([start, end]) {
    for (const { open, close } of this.#tags) {
      if (start <= open[0] && end === close[0]) end = close[1];
      if (start === open[1] && end >= close[1]) start = open[0];
    }
    return [start, end];
  }

  /** A dragged span without what its moving `edge` took of another sentence by slipping past a full stop. */
  withoutSlip([start, end], edge) {
    const crossed = this.#sentenceStarts.filter((offset) => start < offset && offset < end);
    if (edge === 1) return [start, crossed.find((offset) => end - offset <= SLIP) ?? end];
    return [crossed.findLast((offset) => offset - start <= SLIP + 1) ?? start, end];
  }

  /** What a drag from one character to another covers. It never runs on into the sentences after the passage. */
  swept(from, to) {
    const [start, end] = hull(from, to), isForward = to[0] >= from[0];
    // A drag backwards may set out from just past the full stop.
    const isStop = (offset) => offset >= this.limit || (!isForward && offset === from[0]);
    const stop = this.#sentenceStarts.find((offset) => start < offset && offset < end && isStop(offset));
    return this.withoutSlip([start, stop ?? end], isForward ? 1 : 0);
  }

  /** To whole characters. */
  widen(span) {
    return snap(this.characters, span) ?? span;
  }

  /** To whole words, with the bracket that closes one left open, as in "poly(A)". */
  toWords(span) {
    const words = snap(this.words, span);
    if (!words) return null;
    const text = this.#slice(words), next = this.#slice([words[1], words[1] + 1]);
    const closes = BRACKETS.some(([open, close]) => next === close && text.lastIndexOf(open) > text.lastIndexOf(close));
    return closes ? this.widen([words[0], words[1] + 1]) : words;
  }

  /** The runs of words that begin with what was typed. Failing those, the same letters inside words. */
  find(typed) {
    const query = fold(typed).trim(), reach = 4 * query.length + 40;
    const search = (pieces) => pieces.flatMap(([start]) => {
      if (start >= this.limit || !fold(this.#slice([start, start + reach])).startsWith(query)) return [];
      let end = start + 1;
      while (!fold(this.#slice([start, end])).startsWith(query)) end++;
      return [this.widen(hull([start, end], snap(pieces, [start, end])))];
    });
    if (!query) return [];
    const found = search(this.words);
    return found.length > 0 ? found : search(this.characters);
  }
}
