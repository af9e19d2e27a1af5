// The dialog in which a person names the right concept.

import { call } from "./api.js";
import { $, fill, h } from "./dom.js";
import { marked } from "./link.js";

export const NO_CONCEPT = "NIL";

/** Resolves to the chosen {id, name}, or to null if the person leaves the dialog. */
export function chooseConcept({ link_id, mention }, verdict) {
  const dialog = $("search-dialog"), input = $("search"), list = $("search-results");
  let options = [], at = 0, chosen = null, latest = Promise.resolve();

  function show() {
    fill(list, options.map((option, index) => h(
      "li",
      { id: `option-${index}`, role: "option", "aria-selected": index === at, click: () => choose(option) },
      h("b", {}, option.name),
      option.id !== NO_CONCEPT && h("span", { class: "muted" }, ` ${option.id} `),
      option.tag && h("span", { class: "tag" }, option.tag),
      h("small", {}, option.definition),
    )));
    input.setAttribute("aria-activedescendant", `option-${at}`);
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const query = input.value;
    try {
      const { concepts, pieces } = await call(`/api/concepts?${new URLSearchParams({ link_id, verdict, query })}`);
      if (query !== input.value) return;
      fill($("search-context"), marked(pieces));
      options = [...concepts, { id: NO_CONCEPT, name: "No concept fits", definition: "The mention becomes unlinked." }];
    } catch (error) {
      options = [];
      $("search-about").textContent = error.message;
    }
    at = 0;
    show();
  }

  function choose(option) {
    chosen = option ?? null;
    if (chosen) dialog.close();
  }

  $("search-about").textContent = `For “${mention}”. This step is optional.`;
  fill($("search-context"));
  input.value = "";
  input.oninput = () => (latest = search());
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && (event.key !== "Enter" || event.isComposing)) return;
    event.preventDefault();
    await latest; // A quick typist must not pick from the previous query's results.
    if (!step) return choose(options[at]);
    at = (at + step + options.length) % (options.length || 1);
    show();
  };
  show();
  dialog.showModal();
  latest = search();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(chosen), { once: true }));
}
