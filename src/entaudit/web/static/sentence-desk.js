// The desk for tagging sentences: first a sentence's mentions, and then perhaps each one's triggers.

import { action, draw as drawDesk, onPress } from "./desk.js";
import { $, fill, h, showAlert } from "./dom.js";
import { draftOf } from "./drafts.js";
import { editingDesk } from "./editing.js";
import { offer, own } from "./hand.js";
import { wordsOf } from "./passage-mentions.js";
import * as route from "./route.js";
import { isAllSeen } from "./sight.js";
import { extent, is, overlap } from "./spans-mention.js";
import { spanEditor } from "./spans.js";
import { plural } from "./words.js";

const TRIGGER = "Trigger";
const labels = JSON.parse($("desk").dataset.labels);
// `suggested` is fixed on arrival, so that no newer model changes a sentence under the person's eyes.
// `step` counts the mentions whose triggers are done, and is null while mentions are marked.
let suggested = [], step = null, asked = null, listed = null;

const toVersion = (mentions) => mentions.filter((mention) => !is(mention, "struck"))
  .map(({ spans, label, triggers = [] }) => ({ spans, label, triggers })).sort((a, b) => extent(a)[0] - extent(b)[0]);
const alike = (one, other) => JSON.stringify(toVersion(one)) === JSON.stringify(toVersion(other));
const outline = (mentions) => String(toVersion(mentions).map(({ spans, label }) => [spans, label]));

/** The indices of the mentions that stand, in reading order. */
function order() {
  const mentions = editor.mentions();
  return [...mentions.keys()].filter((index) => !is(mentions[index], "struck")).sort((a, b) => extent(mentions[a])[0] - extent(mentions[b])[0]);
}

function standing({ link_id }) {
  const { verdict, mentions } = own(link_id);
  return verdict ? mentions : suggested;
}

const isOutside = ([[first, last]]) => (spans) => spans.some(([start, end]) => start < first || end > last);

/** Tags cannot nest, so what was just marked takes the place of whatever it overlaps, and its triggers. */
function settle(within, index) {
  const mentions = within.mentions(), newest = mentions[index];
  const replaced = mentions.filter((other) => other !== newest && !other.fixed && !is(newest, "struck") && overlap(other.spans, newest.spans) > 0);
  const kept = mentions.filter((other) => !replaced.includes(other)), at = kept.indexOf(newest);
  if (replaced.length > 0) within.setMentions(kept, at);
  const triggers = [newest, ...replaced].find((each) => each.triggers?.length)?.triggers;
  if (triggers) within.update(at, { triggers: triggers.filter(isOutside(newest.spans)) });
}

const triggerEditor = spanEditor($("trigger-editor"), {
  labels: [TRIGGER],
  discontiguous: true,
  contained: true,
  flat: true,
  onChange(_, { index, kind }) {
    if (kind !== "delete") settle(triggerEditor, index);
    const [mention, ...marked] = triggerEditor.mentions();
    const triggers = marked.map(({ spans }) => spans).filter(isOutside(mention.spans));
    edit(() => editor.update(order()[step], { triggers }));
    if (triggers.length === marked.length) return;
    showAlert("A trigger lies outside its mention: which other words tell you the type?");
    asked = null;
    drawDesk();
  },
});

function go(to) {
  step = to;
  drawDesk();
  active().focus();
}

const active = () => (step === null ? editor : triggerEditor);
const nextStep = () => (route.link.explain && (step ?? -1) + 1 < order().length ? (step ?? -1) + 1 : null);
const back = action(() => step !== null && go(step ? step - 1 : null));

const finish = action((event) => {
  if (!desk.mayFinish(event)) return;
  if (nextStep() !== null) return go(nextStep());
  const { link_id, explain } = route.link, mentions = toVersion(editor.mentions()), helped = suggested.length > 0 && !own(link_id).verdict;
  step = null;
  desk.finish((seconds, more) => ({ verdict: "correct", mentions, seconds, trigger_seconds: explain ? more : null, suggested: helped }));
});

function drawTriggers(sentence) {
  const { spans, label, triggers = [] } = editor.mentions()[order()[step]];
  const state = JSON.stringify([sentence.link_id, spans, label]);
  const mentions = [{ spans, label, fixed: true }, ...triggers.map((pieces) => ({ spans: pieces, label: TRIGGER, added: true }))];
  const held = () => JSON.stringify(triggerEditor.mentions().slice(1).map((trigger) => trigger.spans));
  if (asked !== (asked = state)) triggerEditor.show({ ...sentence, mentions });
  else if (held() !== JSON.stringify(triggers)) triggerEditor.setMentions(mentions);
  return ["Which words tell you that ", h("q", { dir: "auto" }, wordsOf(sentence, { spans })), " is ", h("b", {}, label), `? (${step + 1} of ${order().length})`];
}

function drawList(sentence) {
  const row = (index, at) => {
    const mention = editor.mentions()[index], isCurrent = step === null ? index === editor.selected() : at === step;
    return h(
      "li",
      { "aria-current": String(isCurrent), click: () => (step === null ? editor.select(index) : go(at)) },
      h("div", {}, h("span", { class: "words", dir: "auto" }, wordsOf(sentence, mention)), " ", h("small", { class: "muted" }, mention.label)),
      sentence.explain && h("div", { class: "muted", dir: "auto" }, (mention.triggers ?? []).map((spans) => wordsOf(sentence, { spans })).join("; ")),
    );
  };
  fill($("mentions"), order().length ? order().map(row) : h("li", { class: "muted" }, "Nothing is marked yet."));
}

function advice({ link_id, held_out }) {
  if (own(link_id).verdict) return "You have finished this sentence. A change counts once you finish it again.";
  if (held_out) return "This one will measure the tagger, so nothing is suggested.";
  return suggested.length > 0 ? "A model suggested these, and may be wrong. Look for what it missed, too." : "Mark every mention.";
}

function draw(sentence) {
  // The server was started again with other types. Drafts and the outbox outlast a reload.
  if (offer && String(offer.news.labels) !== String(labels) && !active().busy()) location.reload();
  if (step >= order().length || !sentence.explain) step = null;
  $("editor").hidden = step !== null;
  $("trigger-editor").hidden = $("back").hidden = step === null;
  $("task").classList.toggle("asking", step !== null);
  if (step === null) asked = null;
  const state = JSON.stringify([sentence.link_id, sentence.explain, editor.mentions(), editor.selected(), step, asked, advice(sentence)]);
  if (listed !== (listed = state)) {
    fill($("task"), step === null ? advice(sentence) : drawTriggers(sentence));
    drawList(sentence);
  }
  if ($("finish-name").textContent !== finishName()) $("finish-name").textContent = finishName();
}

/** What Enter would do now. */
function finishName() {
  if (!isAllSeen()) return "Show the rest";
  if (nextStep() !== null) return step === null ? "On to the triggers" : "Next mention";
  return order().length > 0 ? `Finish, with ${plural(order().length, "mention")}` : "No mention here";
}

onPress($("back"), back);
const desk = editingDesk({
  options: { labels, contained: true, flat: true },
  standing, alike, finish, draw, active,
  keys: { escape: back },
  clocks: ["", " triggers"],
  clock: () => (step === null ? 0 : 1),
  settle: (index) => settle(editor, index),
  arrive(sentence) {
    const draft = draftOf(sentence.link_id), offered = (sentence.suggested ?? []).map((mention) => ({ ...mention, suggested: true }));
    [suggested, step] = [draft ? (draft.history[0] ?? draft.mentions).filter((mention) => mention.suggested) : offered, null];
    $("editor").hidden = false;
  },
  undone(before) {
    // Undoing goes back to where the change was made.
    const changed = order().findIndex((index) => String(editor.mentions()[index].triggers ?? "") !== String(before[index]?.triggers ?? ""));
    go(outline(before) === outline(editor.mentions()) && changed >= 0 ? changed : null);
  },
});
const { editor, edit } = desk;
