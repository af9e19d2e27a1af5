// What the worklist's two views share: loading, drafts, lines in context, and the fixes made.

import { auditId, call } from "./api.js";
import { $, fill, h, showAlert } from "./dom.js";
import { marked } from "./markup.js";
import { letters, send } from "./outbox.js";
import { NO_CONCEPT, chooseConcept } from "./search.js";
import { count, plural, verdictTag } from "./words.js";

export const FIX = "/api/lead/fix", FIX_CONCEPT = "/api/lead/fix-concept";
const UNFIX = "/api/lead/unfix";
const STAGES = { fixed: "correct", proposed: "too_general", doubtful: "wrong", lapsed: "wrong", left: "unsure" };

export const named = ({ id, name }) => (id === NO_CONCEPT ? "no concept" : name ? `${name} (${id})` : id);
const stageTag = (stage, text) => h("span", { class: "tag", "data-verdict": STAGES[stage] }, text);
export const stageTags = (stages) => Object.keys(STAGES).filter((stage) => stages[stage]).map((stage) => stageTag(stage, `${count(stages[stage])} ${stage}`));
export const get = (path, query) => call(`/api/lead/${path}?${new URLSearchParams(query)}`);
export const queued = () => letters().filter(({ path }) => [FIX, FIX_CONCEPT, UNFIX].includes(path));

/** The tab keeps what is ticked and chosen but not yet fixed. */
export function draftOf(name) {
  const key = `worklist ${auditId} ${name}`;
  return {
    read: () => JSON.parse(sessionStorage.getItem(key)),
    keep: (draft) => sessionStorage.setItem(key, JSON.stringify(draft)),
    drop: () => sessionStorage.removeItem(key),
  };
}

let loading = 0, turn = 0, shown = null;

/** Run a task that reads from the server. Only the latest one's answer is wanted. */
export async function load(task) {
  const own = ++turn;
  loading += 1;
  showBusy();
  try {
    await task(() => own === turn);
    showAlert(null);
  } catch (failure) {
    showAlert(failure.message);
  }
  loading -= 1;
  showBusy();
}

export const showBusy = () => ($("detail").ariaBusy = String(loading > 0 || queued().length > 0));

// The second click of a double click would store the same choice twice.
export const button = (id, label, act, kind) => h("button", { id, type: "button", class: kind, click: (event) => event.detail > 1 || act() }, label);

/** Draw the error's view, and keep the focus and the place in its list. */
export function showView(error, ...content) {
  const focused = document.activeElement.id, scrolled = shown?.link_id === error.link_id ? $("alike")?.scrollTop : 0;
  shown = error;
  fill($("detail"), content, h("div", { id: "fixes" }));
  showFixes();
  $("alike").scrollTop = scrolled ?? 0;
  if (focused) ($(focused) ?? $("choose")).focus({ preventScroll: true });
}

export const replacementRow = (replacement, choose) => [
  h("div", { class: "row" },
    h("p", { id: "replacement" }, h("span", { class: "muted" }, "Replace with "), replacement ? h("b", {}, named(replacement)) : "…"),
    button("choose", replacement ? "Choose another" : "Choose the right concept", choose)),
  replacement?.doubtful && h("p", { id: "doubtful", class: "banner bad" },
    "This is not in the catalogue, and not shaped like the corpus's ids. A fix writes it into the corpus as it is."),
];

/** `take` hears of the choice at once, and `doubt` if it then proves to be unlike any id. */
export async function chooseReplacement(error, take, doubt) {
  const chosen = await chooseConcept(error, error.verdict ?? "wrong");
  if (!chosen) return;
  take(chosen);
  const { vetted } = chosen.name ? { vetted: true } : await get("vetted", { replacement: chosen.id, label: error.label }).catch(() => ({}));
  chosen.doubtful = !vetted;
  if (!vetted && shown === error) doubt();
}

export function showFixes() {
  // Every retry is news, and a button that is drawn again loses its focus and its click.
  const requests = queued().map(({ body }) => body.request).join();
  if (!$("fixes") || $("fixes").dataset.queued === requests) return;
  $("fixes").dataset.queued = requests;
  const undone = new Set(queued().map(({ body }) => body.id));
  const row = (id, text, detail) => !undone.has(id) && h("div", { class: "row" },
    h("p", {}, text, h("span", { class: "muted" }, ` · ${detail}`)), button(`undo-${id}`, "Undo", () => act(UNFIX, { id })));
  const waiting = queued().map(({ body }) => body).filter((body) => body.link_id === shown.link_id);
  fill(
    $("fixes"),
    shown.fixes.map((done) => row(done.id, outcome(done), done.author)),
    waiting.map((body) => row(body.request, intent(body), "not saved yet")),
  );
  $("fixes").scrollTop = $("fixes").scrollHeight;
}

function intent({ forms = [], link_ids, replacement }) {
  if (link_ids?.length === 0 && forms.length === 0) return "Fix none";
  const what = link_ids ? [forms.length && plural(forms.length, "form"), link_ids.length && plural(link_ids.length, "link")] : ["all"];
  return `Fix ${what.filter(Boolean).join(" and ")} to ${named({ id: replacement })}`;
}

function outcome({ replacement, forms, fixed, lapsed, left }) {
  const parts = [
    fixed > 0 && `Fixed ${plural(fixed, "link")}${forms > 1 ? ` of ${count(forms)} forms` : ""} to ${named(replacement)}`,
    lapsed > 0 && `Lapsed for ${plural(lapsed, "link")}, since ${fixed ? "" : "its error or "}${lapsed === 1 ? "it was" : "they were"} ruled correct`,
    left > 0 && `Left ${plural(left, "link")} unchanged`,
  ];
  return parts.filter(Boolean).join(". ") || "Replaced by a later choice";
}

export function linkItem({ link_id, review_id, mention, pieces, verdict, notes, stage, to }, ticked, tick) {
  const target = to?.id && stage !== "lapsed" ? ` → ${to.id === NO_CONCEPT ? "no concept" : to.name || to.id}` : "";
  return h("li", {}, h(
    "label",
    {},
    h("input", { type: "checkbox", value: link_id, checked: ticked ? "" : null, change: ({ target }) => tick(target.checked) }),
    h("span", { class: "context" }, pieces.length ? marked(pieces) : `${mention} (link ${link_id}, no text)`,
      notes.map((note) => h("small", { class: "muted" }, " ", h("q", {}, note)))),
    h("span", { class: "tags" },
      verdict && h("a", { href: `/adjudication?${new URLSearchParams({ link_id: review_id })}`, title: "Review this verdict" }, verdictTag(verdict)),
      stage && stageTag(stage, stage + target)),
  ));
}

export function act(path, fields) {
  showAlert(null, "refused");
  send(path, fields).catch((refusal) => showAlert(`That was refused. ${refusal.message}`, "refused"));
}
