// The dialog in which a person names the right concept. Nothing is chosen for them.

import { call } from "./api.js";
import { directionOfPieces } from "./direction.js";
import { $, fill, h } from "./dom.js";
import { marked, withoutTags } from "./markup.js";

export const NO_CONCEPT = "NIL";
const HINT = "↑ ↓ choose · Enter confirm";

/**
 * Resolves to the chosen {id, name}, or to null if the person leaves the dialog.
 * A `current` replacement can be cleared, which gives an empty id. `chosen` hears of it at once.
 */
export function chooseConcept({ link_id, mention }, verdict, { current = "", chosen = () => {} } = {}) {
  const dialog = $("search-dialog"), input = $("search"), list = $("search-results");
  let options = [], at = null, choice = null, latest = Promise.resolve(), isOpen = true;

  function show() {
    fill(list, options.map((option, index) => h(
      "li",
      { id: `option-${index}`, role: "option", "aria-selected": index === at, click: () => choose(option) },
      h("b", {}, option.isTyped ? "Use as typed:" : option.name),
      option.id !== NO_CONCEPT && h("span", { class: "muted" }, ` ${option.id} `),
      option.tag && h("span", { class: "tag" }, option.tag),
      h("small", {}, option.definition),
    )));
    input.setAttribute("aria-activedescendant", at === null ? "" : `option-${at}`);
    list.children[at ?? 0]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const query = input.value, typed = query.trim();
    at = null;
    const { concepts = [], is_listed, pieces, message } = await call(`/api/concepts?${new URLSearchParams({ link_id, verdict, query })}`, undefined, { timeout: 15_000 }).catch((error) => error);
    if (query !== input.value || !isOpen) return;
    if (pieces) {
      fill($("search-context"), marked(pieces));
      $("search-context").dir = directionOfPieces(pieces);
    }
    $("search-hint").textContent = message ? `${message} You can still give an id.` : HINT;
    const asTyped = /^\S+$/.test(typed) && !is_listed && typed !== NO_CONCEPT && { id: typed, name: "", isTyped: true, definition: message ? "Not checked." : "Not in the catalogue." };
    options = [...concepts, asTyped, { id: NO_CONCEPT, name: "No concept fits", definition: "The mention becomes unlinked." }].filter(Boolean);
    show();
  }

  /** The one concept of the catalogue whose whole name or id has been typed. */
  function spelledOut() {
    const typed = input.value.trim().toLowerCase();
    const same = options.filter(({ id, name, isTyped }) => !isTyped && id !== NO_CONCEPT && [id, name].some((s) => s.toLowerCase() === typed));
    return typed && same.length === 1 ? same[0] : null;
  }

  function choose({ id, name }) {
    chosen((choice = { id, name }));
    dialog.close();
  }

  $("search-about").textContent = `For “${withoutTags(mention)}”. ${current ? `You named ${current === NO_CONCEPT ? "no concept" : current}.` : "This step is optional."}`;
  $("search-hint").textContent = HINT;
  $("search-clear").hidden = !current;
  $("search-clear").onclick = () => choose({ id: "", name: "" });
  fill($("search-context"));
  input.value = "";
  input.oninput = () => (latest = search());
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!dialog.open || (!step && (event.key !== "Enter" || event.isComposing || event.repeat))) return;
    event.preventDefault();
    event.stopPropagation(); // The dialog may have closed by the time that the page would hear it.
    await latest; // A quick typist must not pick from the previous query's results.
    if (!dialog.open || !isOpen) return;
    const option = options[at] ?? spelledOut();
    if (step) {
      at = ((at ?? (step > 0 ? -1 : 0)) + step + options.length) % options.length;
      show();
    } else if (option) choose(option);
    else $("search-hint").textContent = "Nothing is chosen yet. Choose with ↑ ↓, or click.";
  };
  show();
  dialog.showModal();
  latest = search();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (dialog.open) return; // This is the late news of the last dialog's end.
      isOpen = false;
      resolve(choice);
    };
  });
}
