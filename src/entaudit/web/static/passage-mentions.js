// A passage's mentions as the editor holds them, and as the server stores them.

import { withoutTags } from "./markup.js";
import { revised, statesOf } from "./spans-mention.js";

/** A stored version has only the mentions that stand. Without one, all are as the corpus gives them. */
export function toEditor(passage, version) {
  const judged = ({ verdict, replacement, name }) => ({ state: verdict === "correct" ? "given" : verdict, replacement, name });
  const given = passage.mentions.map(({ spans, label }, index) => {
    const own = { spans, label, given: index, state: "given" }, said = version?.find((mention) => mention.given === index);
    if (!said) return version ? { ...own, struck: true } : own;
    return { ...revised(own, { spans: said.spans, label: said.label }), ...judged(said) };
  });
  const added = (version ?? []).filter((mention) => mention.given === null);
  return [...given, ...added.map((said) => ({ spans: said.spans, label: said.label, added: true, ...judged(said) }))];
}

export const toVersion = (mentions) => mentions.filter((mention) => !mention.struck).map(({ spans, label, given, state = "given", replacement, name }) => (
  { spans, label: label ?? "", given: given ?? null, verdict: state === "given" ? "correct" : state, replacement: replacement ?? "", name: name ?? "" }
));

/** What a person has changed, mention by mention. */
export const changes = (mentions) => mentions.filter((mention) => statesOf(mention).some((state) => state !== "correct"));

export function alike(one, other) {
  const said = (mentions) => String(toVersion(mentions).map(({ name, ...rest }) => JSON.stringify(rest)).sort());
  return said(one) === said(other);
}

export function wordsOf({ text, after }, { spans }) {
  const points = [...(text + after)];
  return withoutTags(spans.map(([start, end]) => points.slice(start, end).join("")).join(" … "));
}
