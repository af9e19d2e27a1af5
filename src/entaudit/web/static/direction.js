// Which way a text runs.

const WORD = /\p{L}[\p{L}\p{M}]*/gu;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}\p{Script=Adlam}]/u;

/**
 * The value of `dir` for a text: that of most of its words.
 * The browser's own "auto" goes by the first letter, and so misreads Arabic that begins with a gene's name.
 */
export function directionOf(text) {
  const words = text.match(WORD) ?? [];
  const lead = 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length - words.length;
  if (lead === 0) return "auto";
  return lead > 0 ? "rtl" : "ltr";
}

/** The same for a text in pieces, [[text, whether it is the mention], ...]. */
export const directionOfPieces = (pieces) => directionOf(pieces.map(([text]) => text).join(""));
