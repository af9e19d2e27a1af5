// The state of one span editor, and what can be done to it. Nothing here touches the page.

import { check, describe, extent, is, joined, overlap, quote, revised, same, sameSpans, toggleStruck } from "./spans-mention.js";
import { beyond } from "./spans-passage.js";
import { plural } from "./words.js";

const LABEL_KEYS = 9;

export class Marking {
  passage = null;
  mentions = [];
  /** The index of the selected mention. */
  selected = null;
  /** Words being marked or mended: {span, edge: the end that moves (0 or 1), others: further spans, mending, isSeparate}. */
  draft = null;
  /**
   * An open question: {about: "word" or "label", query, choices, choice}, or
   * {about: "overlap", choices: the indices of the mentions under the marked words, label}.
   */
  prompt = null;
  /** The span from which the word cursor sets out. */
  cursor = [0, 0];
  /** The last edit, until the page has been told. */
  change = null;
  message = "";

  constructor({ labels, discontiguous, flat }) {
    Object.assign(this, { labels, discontiguous, flat, listsLabels: labels.length > LABEL_KEYS });
  }

  get mention() {
    return this.mentions[this.selected] ?? null;
  }

  get busy() {
    return Boolean(this.draft || this.prompt);
  }

  get typing() {
    return this.prompt?.about === "word" || (this.prompt?.about === "label" && this.listsLabels);
  }

  /** Whether the question is open whether the marked words replace the mentions that they overlap. */
  get asksOverlap() {
    return this.prompt?.about === "overlap";
  }

  /** Whether a digit gives a label just now. */
  get numbersLabels() {
    return this.labels.length > 0 && !this.listsLabels && (this.prompt ? !this.typing : this.labels.length > 1 && this.draft?.mending === false);
  }

  load(mentions, passage = this.passage) {
    for (const mention of mentions) check(passage, mention);
    if (passage !== this.passage) this.cursor = [0, 0];
    Object.assign(this, { passage, mentions: [...mentions] });
    this.select(null);
    this.message = plural(this.order().length, mentions.some(({ fixed }) => fixed) ? this.labels[0].toLowerCase() : "mention");
  }

  /** The mentions' indices in reading order, the outer before the inner. */
  order() {
    const extents = this.mentions.map(extent);
    return [...extents.keys()].filter((index) => !this.mentions[index].fixed).sort((a, b) => extents[a][0] - extents[b][0] || extents[b][1] - extents[a][1]);
  }

  select(index) {
    this.draft = this.prompt = null;
    this.selected = this.mentions[index] && !this.mentions[index].fixed ? index : null;
    this.message = "";
    if (!this.mention) return;
    this.cursor = extent(this.mention);
    this.message = `${describe(this.passage, this.mention)} (${this.order().indexOf(index) + 1} of ${this.order().length})`;
  }

  step(step) {
    const order = this.order(), ahead = order.findIndex((index) => extent(this.mentions[index])[0] >= this.cursor[0]);
    const from = this.mention ? order.indexOf(this.selected) : Math.max(ahead, 0) - (step > 0 ? 1 : 0);
    this.select(order.at((from + step) % order.length));
  }

  /** Begin a mention on a span, or move the unfinished one there. */
  mark(span) {
    if (!span) return;
    const others = this.draft?.mending === false ? this.draft.others : [];
    if (Math.min(span[0], ...others.map(([start]) => start)) >= this.passage.limit) return void (this.message = "A mention must start inside the passage.");
    this.selected = this.prompt = null;
    this.draft = { others, mending: false };
    this.#shape(span, 1);
  }

  moveCursor(step) {
    const { words, limit } = this.passage, [start, end] = this.draft?.span ?? this.cursor;
    const word = step > 0 ? beyond(words, 1, end, 1) : beyond(words, 0, start, -1);
    const wrapped = step > 0 ? words[0] : beyond(words, 0, limit, -1);
    this.mark(word && (word[0] < limit || this.draft?.others.length) ? word : wrapped);
  }

  /** Make a draft of the selected mention, unless there is one. */
  mend() {
    this.prompt = null;
    if (this.draft) return;
    const others = this.mention.spans.map((span) => this.passage.widen(span));
    this.draft = { others, mending: true };
    this.#shape(others.pop(), 1);
  }

  #shape(span, edge) {
    Object.assign(this.draft, { span, edge });
    this.cursor = span;
    this.message = `${this.draft.mending ? "Mending" : "Marking"} ${quote(this.passage, this.#spans())}`;
  }

  /** The draft's spans. If they look like a mention's, they are those, whatever hidden tags it takes in. */
  #spans() {
    const { passage } = this, spans = joined([...this.draft.others, this.draft.span]);
    const looksAlike = (known) => String(known.spans.map((span) => passage.insideTags(span))) === String(spans);
    const known = this.mentions.flatMap((mention) => (mention.original ? [mention.original, mention] : [mention]));
    return known.find(looksAlike)?.spans ?? spans.map((span) => passage.withTags(span));
  }

  /** Returns whether the end could go there. */
  placeEdge(edge, offset) {
    const span = this.draft.span.with(edge, offset);
    const fits = span[0] < span[1] && [span, ...this.draft.others].some(([start]) => start < this.passage.limit);
    if (fits) this.#shape(span, edge);
    return fits;
  }

  /** By one of the passage's "words" or "characters". As in any text field, a last word grows at its other end. */
  moveEdge(pieces, step) {
    this.mend();
    const { span, edge } = this.draft;
    const move = (end) => this.placeEdge(end, beyond(this.passage[pieces], end, span[end], step)?.[end]);
    const shrinks = step > 0 !== (edge === 1);
    if (!move(edge) && shrinks && pieces === "words") move(1 - edge);
  }

  /** The end, then the start, then the end of the span before. */
  switchEdge() {
    this.mend();
    const { span, edge, others } = this.draft;
    if (edge === 1) this.#shape(span, 0);
    else {
      others.unshift(span);
      this.#shape(others.pop(), 1);
    }
    this.message = `Moving the ${edge === 1 ? "start" : "end"} of ${quote(this.passage, [this.draft.span])}`;
  }

  /** Keep the words marked so far, and go on to a further span of the same mention. */
  addSpan() {
    const next = beyond(this.passage.words, 0, this.draft.span[1], 1);
    if (!next) return;
    this.draft.others.push(this.draft.span);
    this.draft.anchor = null;
    this.#shape(next, 1);
  }

  ask(about) {
    this.prompt = { about, query: "", choices: about === "label" ? this.labels : [], choice: 0, from: this.draft ? this.cursor[0] : this.cursor[1] };
    this.message = about === "word" ? "Type the first letters of a word, or several words." : `Which label for ${quote(this.passage, this.draft ? this.#spans() : this.mention.spans)}?`;
    if (this.numbersLabels) this.message += ` ${this.labels.map((label, at) => `${at + 1} ${label}`).join(", ")}`;
  }

  type(query) {
    const { prompt } = this, place = (label) => label.toLowerCase().indexOf(query.trim().toLowerCase());
    const isWord = prompt.about === "word";
    const choices = isWord ? this.passage.find(query) : this.labels.filter((label) => place(label) >= 0).sort((a, b) => place(a) - place(b) || (query ? a.length - b.length : 0));
    Object.assign(prompt, { query, choices, choice: isWord ? Math.max(choices.findIndex(([start]) => start >= prompt.from), 0) : 0 });
    this.choose(0);
  }

  choose(step) {
    const { prompt } = this, { about, choices, query } = prompt;
    if (choices.length === 0) return void (this.message = query.trim() && `No ${about} matches “${query}”.`);
    prompt.choice = (prompt.choice + step + choices.length) % choices.length;
    if (about === "word") this.mark(choices[prompt.choice]);
    else this.message = choices[prompt.choice];
    this.prompt = prompt;
    this.message += ` (${prompt.choice + 1} of ${choices.length})`;
  }

  /** Complete the unfinished action, or ask for the label that it lacks. */
  finish() {
    const { prompt, draft, labels } = this;
    if (prompt?.choices.length === 0) return;
    if (this.asksOverlap) return this.#replace();
    if (prompt?.about === "label") return this.typing ? this.label(prompt.choices[prompt.choice]) : this.ask("label");
    if (draft.mending) return this.#put("mend", revised(this.mention, { spans: this.#spans() }));
    if (labels.length < 2) return this.label(labels[0] ?? null);
    const isMarked = this.mentions.some((mention) => sameSpans(mention, { spans: this.#spans() }));
    if (!isMarked && this.#overlapped().length > 0) this.#askOverlap();
    else this.ask("label");
  }

  label(label) {
    if (!this.draft) return this.#put("relabel", revised(this.mention, { label }));
    const mention = { spans: this.#spans(), label, added: true };
    const struck = this.mentions.findIndex((other) => is(other, "struck") && same(other, mention));
    const isMarked = this.mentions.some((other) => !is(other, "struck") && same(other, mention));
    if (isMarked) this.#put("add", mention);
    else if (struck >= 0) this.#commit("restore", this.mentions.with(struck, toggleStruck(this.mentions[struck])), struck);
    else if (this.#overlapped().length > 0) this.#askOverlap(label);
    else this.#put("add", mention);
  }

  /** The indices of the standing mentions that the marked words may be meant to replace, the likeliest first. */
  #overlapped() {
    if (this.flat || this.draft.isSeparate) return [];
    const { mentions } = this, spans = this.#spans();
    const shared = (index) => overlap(mentions[index].spans, spans), isAdded = (index) => is(mentions[index], "added");
    const under = this.order().filter((index) => !is(mentions[index], "struck") && shared(index) > 0);
    return under.sort((a, b) => isAdded(a) - isAdded(b) || shared(b) - shared(a));
  }

  /** Marking over a mention mostly means to mend it. Adding one instead would leave its wrong span accepted. */
  #askOverlap(label) {
    const { passage, mentions } = this, choices = this.#overlapped();
    const old = choices.map((index) => quote(passage, mentions[index].spans)).join(" and ");
    this.prompt = { about: "overlap", choices, label };
    this.message = `Replace ${old} with ${describe(passage, { spans: this.#spans(), label: label ?? mentions[choices[0]].label })}?`;
  }

  /** Mend the likeliest of the overlapped mentions to the marked words, and remove the others. */
  #replace() {
    const { choices: [index, ...others], label } = this.prompt, old = this.mentions[index];
    const mended = revised(old, { spans: this.#spans(), label: label ?? old.label });
    const mentions = this.mentions.with(index, mended).flatMap((mention, at) => {
      if (!others.includes(at)) return [mention];
      return is(mention, "added") ? [] : [toggleStruck(mention)];
    });
    this.#commit("mend", mentions, mentions.indexOf(mended));
  }

  /** Add the marked words as a mention of their own, beside those that they overlap. */
  keepBoth() {
    const { label } = this.prompt;
    this.prompt = null;
    this.draft.isSeparate = true;
    if (label === undefined) this.finish();
    else this.label(label);
  }

  strike() {
    const { mention, selected, mentions } = this;
    if (!is(mention, "added")) return this.#commit(is(mention, "struck") ? "restore" : "strike", mentions.with(selected, toggleStruck(mention)), selected);
    this.#commit("delete", mentions.toSpliced(selected, 1), null);
    this.message = `Deleted ${quote(this.passage, mention.spans)}`;
  }

  cancel() {
    const { busy } = this;
    // The word cursor comes back to the word that it left.
    if (this.draft) this.cursor = [this.cursor[0], this.cursor[0]];
    this.select(busy ? this.selected : null);
    if (busy) this.message = `Cancelled. ${this.message}`;
  }

  #put(kind, mention) {
    const index = this.selected ?? this.mentions.length;
    if (this.mention && same(mention, this.mention)) return this.select(index);
    // A linker may itself give one span twice, so the way back to that stays open.
    const twin = this.mentions.findIndex((other) => !is(other, "struck") && same(other, mention) && (mention.original || is(mention, "added") || is(other, "added")));
    if (twin < 0) return this.#commit(kind, this.mentions.toSpliced(index, 1, mention), index);
    this.select(this.selected ?? twin);
    this.message = `Nothing changed: there is already ${describe(this.passage, this.mentions[twin])}.`;
  }

  #commit(kind, mentions, index) {
    this.change = { kind, index: index ?? this.selected, previous: this.mentions };
    this.mentions = mentions;
    this.select(index);
  }
}
