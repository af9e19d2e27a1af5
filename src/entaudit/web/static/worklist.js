// The lead looks at each error beside the links like it, and confirms which of them to fix.

import { call, oneAtATime, requestId } from "./api.js";
import { $, fill, h } from "./dom.js";
import { marked } from "./link.js";
import { NO_CONCEPT, chooseConcept } from "./search.js";
import { count, plural, verdictTag } from "./words.js";

const run = oneAtATime($("detail"));
const named = ({ id, name }) => (id === NO_CONCEPT ? "no concept" : name ? `${name} (${id})` : id);

// The error on show, its links loaded so far, the ticked ones, and the concept to give them.
let error = null, links = [], ticked = new Set(), replacement = null;

async function showList(linkId) {
  const { errors, columns } = await call(`/api/lead/worklist?${new URLSearchParams({ rank: $("rank").value })}`);
  if ($("rank").length === 1) $("rank").append(...columns.map((name) => h("option", { value: name }, `the sum of “${name}”`)));
  $("errors").hidden = errors.length === 0;
  fill($("errors"), errors.map(listItem));
  if (errors.length) await open(linkId ?? errors[0].link_id);
  else fill($("detail"), h("p", { class: "muted" }, "No errors have been found so far."));
}

function listItem({ link_id, mention, verdict, concept, links, impact, fixed }) {
  return h("li", {}, h(
    "button",
    { type: "button", "data-id": link_id, click: () => run(() => open(link_id)) },
    h("b", {}, mention),
    fixed > 0 ? h("span", { class: "tag", "data-verdict": "correct" }, `${count(fixed)} fixed`) : verdictTag(verdict),
    h("small", { class: "muted" }, concept.name || concept.id),
    h("small", { class: "muted" }, plural(links, "link"), impact !== null && ` · ${count(impact)}`),
  ));
}

const page = (link_id, offset) => call(`/api/lead/error?${new URLSearchParams({ link_id, offset })}`);

async function open(linkId) {
  error = await page(linkId, 0);
  ({ links, replacement } = error);
  ticked = new Set(links.filter((link) => link.is_error).map((link) => link.link_id));
  for (const button of $("errors").querySelectorAll("button")) button.ariaCurrent = String(button.dataset.id === linkId);
  showDetail();
}

function showDetail() {
  const focused = document.activeElement.id, scrolled = $("alike")?.scrollTop;
  const button = (id, label, task, kind) => h("button", { id, type: "button", class: kind, click: () => run(task) }, label);
  fill(
    $("detail"),
    h("p", { class: "headline" }, error.mention, " ", error.label && h("span", { class: "tag" }, error.label)),
    h("p", {}, h("span", { class: "muted" }, "Linked to "), named(error.concept)),
    h("div", { class: "row" },
      h("p", { id: "replacement" }, h("span", { class: "muted" }, "Replace with "), replacement ? h("b", {}, named(replacement)) : "…"),
      button("choose", replacement ? "Choose another" : "Choose the right concept", choose)),
    error.accepted > 0 && h("p", { class: "banner warn" },
      `This form and concept was also judged correct, on ${plural(error.accepted, "link")}. The meaning may depend on the text, so read each one. “Fix all” leaves out the links judged correct.`),
    h("ul", { id: "alike", class: "alike" }, links.map(linkItem)),
    h("div", { class: "row" },
      h("span", { class: "muted" }, `${count(links.length)} of ${plural(error.total, "link")} shown `,
        links.length < error.total && button("more", "Show more", more, "quiet")),
      button("fix-none", "Fix none", () => fix([])),
      button("fix-all", `Fix all ${count(error.fixable)}`, () => fix(null)),
      button("fix-ticked", "", () => fix([...ticked]), "primary")),
    error.fixes.map((done) => h("div", { class: "row" },
      h("p", {}, done.links ? `Fixed ${plural(done.links, "link")} to ${named(done.replacement)}` : "Left as it is", h("span", { class: "muted" }, ` · ${done.author}`)),
      button(`undo-${done.id}`, "Undo", () => undo(done.id)))),
  );
  showCount();
  $("alike").scrollTop = scrolled ?? 0;
  if (focused) ($(focused) ?? $("choose")).focus();
}

function showCount() {
  $("fix-ticked").textContent = `Fix the ${count(ticked.size)} ticked`;
  $("fix-ticked").disabled = !replacement || ticked.size === 0;
  $("fix-all").disabled = !replacement;
}

function linkItem({ link_id, mention, pieces, verdict, notes, fixed_to }) {
  const change = ({ target }) => {
    ticked[target.checked ? "add" : "delete"](link_id);
    showCount();
  };
  return h("li", {}, h(
    "label",
    {},
    h("input", { type: "checkbox", value: link_id, checked: ticked.has(link_id) ? "" : null, change }),
    h("span", { class: "context" }, pieces.length ? marked(pieces) : `${mention} (link ${link_id}, no text)`,
      notes.map((note) => h("small", { class: "muted" }, " ", h("q", {}, note)))),
    verdict && h("a", { href: `/adjudication?${new URLSearchParams({ link_id })}`, title: "Review this verdict" }, verdictTag(verdict)),
    fixed_to && h("span", { class: "tag", "data-verdict": "correct" }, `→ ${fixed_to}`),
  ));
}

async function choose() {
  replacement = (await chooseConcept(error, error.verdict)) ?? replacement;
  showDetail();
}

async function more() {
  links = [...links, ...(await page(error.link_id, links.length)).links];
  showDetail();
}

async function fix(link_ids) {
  await call("/api/lead/fix", { request: requestId(), link_id: error.link_id, replacement: replacement?.id ?? "", link_ids });
  await showList(error.link_id);
}

async function undo(id) {
  await call("/api/lead/unfix", { id });
  await showList(error.link_id);
}

$("rank").addEventListener("change", () => run(showList));
run(showList);
