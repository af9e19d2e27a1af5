// The desk of an audit of recall: mend a passage's mentions, and finish it with one key.

import { drawAlternatives } from "./alternatives.js";
import { action, onPress } from "./desk.js";
import { $, fill, h, showAlert } from "./dom.js";
import { editingDesk, UNFINISHED } from "./editing.js";
import { own } from "./hand.js";
import { showDifferences } from "./passage-differences.js";
import { LINKED, linkOf, resetList, showList } from "./passage-list.js";
import { alike, changes, toEditor, toVersion } from "./passage-mentions.js";
import * as route from "./route.js";
import { chooseConcept } from "./search.js";
import { isAllSeen, requireRowsSeen } from "./sight.js";
import { isError, LETTERS, plural } from "./words.js";

const FIRST_VERSION_KEY = 5;
const labels = JSON.parse($("desk").dataset.labels), isDecision = Boolean($("versions"));
const buttons = [...$("verdicts").querySelectorAll("[data-verdict]")];
let listed = null, drawnVotes = null;

const picked = () => editor.mentions()[editor.selected()];
const votes = (passage = route.link) => own(passage.link_id).votes ?? [];

/** What stands for this person. The lead sets out from the first annotator's version. */
function standing(passage) {
  const { verdict, mentions } = own(passage.link_id);
  return toEditor(passage, verdict ? mentions : votes(passage)[0]?.mentions ?? null);
}

/** An action on the picked mention. */
const onPicked = (task) => action(() => {
  if (editor.busy()) return showAlert(UNFINISHED);
  if (!route.link || !picked()) return showAlert("Pick a mention first, with ↑ ↓. Enter finishes the whole passage.");
  if (picked().struck) return showAlert("This is struck out. X restores it.");
  task(picked(), editor.selected());
});

const judge = (verdict) => onPicked(({ added, replacement, name }, index) => {
  if (added && isError(verdict)) return showAlert("You added this mention, so it has no link to be wrong. X deletes it.");
  edit(() => editor.update(index, { state: verdict, ...(added || isError(verdict) ? { replacement, name } : { replacement: "", name: "" }) }));
});

const nameConcept = onPicked(async (mention, index) => {
  const passage = route.link, state = mention.added || isError(mention.state) ? mention.state : "wrong";
  await chooseConcept(linkOf(passage, mention), mention.state === "too_general" ? "too_general" : "wrong", {
    current: mention.replacement,
    chosen: ({ id, name }) => route.shown === passage.link_id && edit(() => editor.update(index, { state, replacement: id, name })),
  });
});

const finish = action((event) => {
  if (!desk.mayFinish(event)) return;
  const mentions = toVersion(editor.mentions());
  if (isDecision && mentions.some(({ verdict }) => verdict === "unsure")) return showAlert("A decision leaves no mention unsure. Pick it and judge it.");
  desk.finish((seconds) => ({ verdict: changes(editor.mentions()).length ? "wrong" : "correct", mentions, seconds }));
});

const startFrom = (index) => action(() => {
  if (route.link && votes()[index]) edit(() => editor.setMentions(toEditor(route.link, votes()[index].mentions)));
});

/** The annotators' versions, as the editor holds mentions. */
const versionsOf = (passage) => votes(passage).map(({ annotator, mentions }) => ({ name: annotator, mentions: toEditor(passage, mentions) }));

function drawVersions(passage) {
  const versions = versionsOf(passage), decision = { mentions: editor.mentions(), selected: editor.selected() };
  if (drawnVotes === (drawnVotes = JSON.stringify([passage.link_id, versions, decision]))) return;
  $("versions").hidden = versions.length === 0;
  fill($("start-from"), versions.map(({ name, mentions }, index) => h(
    "button",
    { type: "button", class: "quiet", "aria-pressed": String(alike(mentions, decision.mentions)), click: startFrom(index) },
    index + FIRST_VERSION_KEY <= 9 && h("kbd", {}, index + FIRST_VERSION_KEY),
    ` ${name}`,
  )));
  showDifferences(passage, versions, decision, editor.select);
}

/** What Enter would do now. */
function finishName(passage, mentions) {
  if (!isAllSeen()) return "Show the rest";
  const followed = isDecision && versionsOf(passage).find((version) => alike(version.mentions, mentions));
  if (followed) return `Decide as ${followed.name} did`;
  const count = changes(mentions).length;
  if (count > 0) return `Finish, with ${plural(count, "change")}`;
  return mentions.length > 0 ? "All right, none missed" : "Nothing missed";
}

function arrive() {
  resetList();
  if (isDecision) $("differences").scrollTop = 0;
}

function draw(passage) {
  if (isDecision) drawVersions(passage);
  const mentions = editor.mentions(), mention = picked(), state = JSON.stringify([passage.link_id, passage.catalogue, mentions, editor.selected()]);
  if (listed !== (listed = state)) showList(passage, mentions, editor.selected(), editor.select);
  if (mention && passage.mentions[mention.given]?.concepts.length) drawAlternatives([linkOf(passage, mention)]);
  for (const button of buttons) {
    button.ariaPressed = String(button.dataset.verdict === mention?.state);
    button.ariaDisabled = String(!mention);
  }
  if (LINKED) $("name-concept").hidden = !mention;
  const name = finishName(passage, mentions);
  if ($("finish-name").textContent !== name) $("finish-name").textContent = name;
}

const keys = LINKED ? { r: nameConcept } : {};
for (const button of buttons) {
  const { verdict } = button.dataset;
  onPress(button, (keys[button.querySelector("kbd").textContent] = keys[LETTERS[verdict]] = judge(verdict)));
}
if (isDecision) for (let key = FIRST_VERSION_KEY; key <= 9; key++) keys[key] = startFrom(key - FIRST_VERSION_KEY);
if (isDecision) requireRowsSeen($("differences"));
if (LINKED) onPress($("name-concept"), nameConcept);

const desk = editingDesk({ options: { labels, discontiguous: true }, standing, alike, finish, keys, draw, arrive });
const { editor, edit } = desk;
