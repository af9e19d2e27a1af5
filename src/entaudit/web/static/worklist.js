// The lead looks at the errors, by form or by concept, and confirms which links to fix.

import { $, fill, h } from "./dom.js";
import { formatted } from "./markup.js";
import { onChange } from "./outbox.js";
import { count, plural, verdictTag } from "./words.js";
import { openConcept } from "./worklist-concept.js";
import { openForm } from "./worklist-form.js";
import { button, get, load, queued, showBusy, showFixes, stageTags } from "./worklist-parts.js";

// The address keeps the view, and the error on show.
const place = new URLSearchParams(location.search);
const byConcept = () => place.get("by") === "concept";

const showList = () => load(async (isLatest) => {
  const { errors, total, columns, stages, pool } = await get("worklist", [...place].filter(([name]) => name !== "error"));
  if (!isLatest()) return;
  if ($("rank").length === 1) $("rank").append(...columns.map((name) => h("option", { value: name }, `the sum of “${name}”`)));
  $("rank").value = place.get("rank") ?? "";
  $("by").value = byConcept() ? "concept" : "form";
  const { fixed = 0, proposed = 0, doubtful = 0 } = stages;
  fill($("patch-holds"), pool
    ? `These counts are of a random pool of ${plural(pool, "link")}. The patch changes only links that were judged; the rules take your fixes to the whole corpus.`
    : `The patch changes ${plural(fixed + proposed, "link")}: ${count(fixed)} that you fixed, and ${count(proposed)} that annotators proposed.`,
    doubtful > 0 && ` It leaves out ${plural(doubtful, "doubtful proposal")}, unlike any concept's id, until you confirm them.`);
  $("errors").hidden = errors.length === 0;
  fill($("errors"), errors.map(listItem), errors.length < total && h("li", {},
    button("more-errors", `Show more of the ${count(total)}`, () => set("most", 2 * errors.length), "quiet")));
  if (errors.length === 0) return fill($("detail"), h("p", { class: "muted" }, "No errors have been found so far."));
  // The link that names a group changes when it is ruled correct.
  await open(place.get("error") ?? errors[0].link_id, isLatest).catch(() => open(errors[0].link_id, isLatest));
});

function listItem({ link_id, mention, verdict, concept, forms, links, impact, stages }) {
  const tags = stageTags(stages), name = concept.name || concept.id;
  return h("li", {}, h(
    "button",
    { type: "button", "data-id": link_id, click: () => load((isLatest) => open(link_id, isLatest)) },
    h("b", {}, byConcept() ? name : formatted(mention)),
    h("span", { class: "tags" }, tags.length ? tags : verdict && verdictTag(verdict)),
    h("small", { class: "muted" }, byConcept() ? [formatted(mention), forms > 1 && ` and ${plural(forms - 1, "other form")}`] : name),
    h("small", { class: "muted" }, plural(links, "link"), impact !== null && ` · ${count(impact)}`),
  ));
}

async function open(link_id, isLatest) {
  const listed = await (byConcept() ? openConcept : openForm)(link_id, isLatest);
  if (listed === null) return;
  place.set("error", link_id);
  history.replaceState(null, "", `?${place}`);
  for (const entry of $("errors").querySelectorAll("[data-id]")) entry.ariaCurrent = String(entry.dataset.id === listed);
  if (!place.has("most")) $("errors").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

function set(name, value) {
  place.set(name, value);
  showList();
}

let wereQueued = queued().length;
onChange(() => {
  const drained = wereQueued > 0 && queued().length === 0;
  wereQueued = queued().length;
  if (drained) showList();
  else showFixes();
  showBusy();
});
$("rank").addEventListener("change", () => {
  place.delete("error");
  set("rank", $("rank").value);
});
$("by").addEventListener("change", () => set("by", $("by").value));
showList();
