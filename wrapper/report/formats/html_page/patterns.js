// Matches names and paths against text that may have wildcards, much as the budget file does.

/** Drops what people and demanglers write differently: case, blanks, "const", and casts and suffixes of integers. */
export const squeezed = (text) =>
  text.toLowerCase().replace(/\bconst\b|\((?:unsigned )?(?:int|long)\)(?=\d)|\s/g, "").replace(/\b(\d+)[ul]+\b/g, "$1");

/** Whether `pieces` come in their order, from the start of a scope or folder to the end of a name or its arguments. */
function matchesPieces(text, pieces) {
  let at = -1;
  do at = text.indexOf(pieces[0], at + 1);
  while (at > 0 && !":/".includes(text[at - 1]));
  if (at < 0) return false;
  at += pieces[0].length;
  for (const piece of pieces.slice(1, -1)) {
    at = text.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  const last = pieces.at(-1);
  return ["<", "("].some((next) => `${text}(`.includes(last + next, at));
}

/** A test for text. "*" and the "…" of a shortened name stand for anything, and "\*" for a pointer's star. */
export function textTest(term) {
  const wanted = squeezed(term);
  const pieces = wanted.split(/(?<!\\)\*|…/).map((piece) => piece.replaceAll("\\*", "*"));
  if (pieces.length === 1) return (text) => text.includes(pieces[0]);
  return (text) => text.includes(wanted) || matchesPieces(text, pieces);
}
