// An error beside the links of its form: the lead fixes all of them, the ticked ones, or none.

import { $, fill, h } from "./dom.js";
import { formatted } from "./markup.js";
import { count, isError, plural } from "./words.js";
import { FIX, act, button, chooseReplacement, draftOf, get, linkItem, load, named, replacementRow, showView } from "./worklist-parts.js";

let error = null, links = [], ticked = new Set(), replacement = null;

const keepDraft = () => draftOf(error.link_id).keep({ ticked: [...ticked], replacement, shown: links.length });

/** Resolves to the id under which the error is listed, unless another has been asked for since. */
export async function openForm(link_id, isLatest) {
  const found = await get("error", { link_id }), draft = draftOf(link_id).read();
  const wanted = Math.min(draft?.shown ?? 0, found.total);
  while (found.links.length < wanted) found.links.push(...(await get("error", { link_id, offset: found.links.length })).links);
  if (!isLatest()) return null;
  [error, links] = [found, found.links];
  replacement = draft ? draft.replacement : found.replacement;
  ticked = new Set(draft?.ticked ?? firstTicks());
  showDetail();
  return link_id;
}

const isFixed = (link, toReplacement) => link.stage === "fixed" && (link.to.id === replacement?.id) === toReplacement;

/** The links that have the replacement already, or else the errors that have no other. */
function firstTicks() {
  const fixed = links.filter((link) => isFixed(link, true));
  return (fixed.length ? fixed : links.filter((link) => isError(link.verdict) && link.stage !== "fixed")).map((link) => link.link_id);
}

function showDetail() {
  showView(
    error,
    h("p", { class: "headline" }, formatted(error.mention), " ", error.label && h("span", { class: "tag" }, error.label)),
    h("p", {}, h("span", { class: "muted" }, "Linked to "), named(error.concept)),
    replacementRow(replacement, choose),
    !error.verdict && Object.keys(error.fixed).length > 0 && h("p", { id: "unfounded", class: "banner warn" },
      "No link here is judged an error any more, but your fix stays in the patch until you undo it."),
    error.accepted > 0 && h("p", { class: "banner warn" },
      `This form and concept was also judged correct, on ${plural(error.accepted, "link")}. The meaning may depend on the text, so read each one. “Fix all” leaves out the links judged correct.`),
    h("ul", { id: "alike", class: "alike" }, links.map((link) => linkItem(link, ticked.has(link.link_id), (on) => tick(link, on)))),
    h("div", { class: "row actions" },
      h("span", { class: "muted" }, `${count(links.length)} of ${plural(error.total, "link")} shown `,
        links.length < error.total && button("more", "Show more", more, "quiet")),
      button("fix-none", "Fix none", () => fix([])),
      button("fix-all", `Fix all ${count(error.fixable)}`, () => fix(null)),
      button("fix-ticked", "", () => fix([...ticked]), "primary")),
    h("p", { id: "takes-back", class: "banner warn" }),
  );
  showCount();
}

function tick({ link_id }, on) {
  ticked[on ? "add" : "delete"](link_id);
  keepDraft();
  showCount();
}

function showCount() {
  $("fix-ticked").textContent = `Fix the ${count(ticked.size)} ticked`;
  $("fix-ticked").disabled = !replacement || ticked.size === 0;
  $("fix-all").disabled = !replacement || !error.verdict;
  const unticked = (error.fixed[replacement?.id] ?? 0) - links.filter((link) => isFixed(link, true) && ticked.has(link.link_id)).length;
  const others = Object.entries(error.fixed).reduce((sum, [id, links]) => sum + (id === replacement?.id ? 0 : links), 0);
  fill(
    $("takes-back"),
    unticked > 0 && `Fixing the ticked links takes this concept back from ${plural(unticked, "link")} that ${unticked === 1 ? "is" : "are"} not ticked. `,
    others > 0 && replacement && `“Fix all” also takes the ${plural(others, "link")} fixed to another concept.`,
  );
}

function redraw() {
  keepDraft();
  showDetail();
}

const choose = () => chooseReplacement(error, (chosen) => {
  replacement = chosen;
  // Links that were fixed to another concept keep it, unless they are ticked again.
  for (const link of links) if (link.stage === "fixed") ticked[isFixed(link, true) ? "add" : "delete"](link.link_id);
  if (ticked.size === 0) ticked = new Set(firstTicks());
  redraw();
}, redraw);

const more = () => load(async (isLatest) => {
  const next = await get("error", { link_id: error.link_id, offset: links.length });
  if (!isLatest()) return;
  links = [...links, ...next.links];
  for (const link of next.links) if (isFixed(link, true)) ticked.add(link.link_id);
  redraw();
});

function fix(link_ids) {
  draftOf(error.link_id).drop();
  act(FIX, { link_id: error.link_id, replacement: replacement?.id ?? "", link_ids });
}
