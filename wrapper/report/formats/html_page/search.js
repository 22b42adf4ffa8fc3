// Turns the text of the search box into a test for rows. docs/ci.md says what can be typed.
import {hazardsOf} from "./data.js";

/** Drops what people and demanglers write differently: case, blanks, "const", and casts and suffixes of integers. */
const squeezed = (text) =>
  text.toLowerCase().replace(/\bconst\b|\((?:unsigned )?(?:int|long)\)(?=\d)|\s/g, "").replace(/\b(\d+)[ul]+\b/g, "$1");

/** Splits at the blanks that are outside a name's brackets. The "<" of "<sm_90" is no bracket. */
function termsOf(query) {
  const terms = [""];
  let depth = 0;
  for (const letter of query) {
    if (letter === "(" || (letter === "<" && terms.at(-1) !== "")) depth++;
    if (letter === ")" || letter === ">") depth = Math.max(depth - 1, 0);
    if (depth === 0 && /\s/.test(letter)) terms.push("");
    else terms[terms.length - 1] += letter;
  }
  return terms.filter(Boolean);
}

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
function textTest(term) {
  const wanted = squeezed(term);
  const pieces = wanted.split(/(?<!\\)\*|…/).map((piece) => piece.replaceAll("\\*", "*"));
  if (pieces.length === 1) return (text) => text.includes(pieces[0]);
  return (text) => text.includes(wanted) || matchesPieces(text, pieces);
}

function termTest(term) {
  const matches = textTest(term);
  return (row) => {
    row.kernel.searched ??= [row.kernel.name, row.kernel.label].map(squeezed);
    row.searched ??= [row.place, row.file, row.source, row.build.arch, row.build.variant,
      ...hazardsOf(row).map((hazard) => hazard.key)].filter(Boolean).map((text) => text.toLowerCase());
    return row.kernel.searched.some(matches) || row.searched.some(matches);
  };
}

/** For "sm_90", "[sm_90a]" or ">=sm_80"; null for any other term. */
function architectureTest(term) {
  const found = /^\[?([<>!=]?=?)(?:sm|compute)_?(\d{2,3})([af]?)\]?$/i.exec(term);
  if (!found) return null;
  const [, relation, number, suffix] = found;
  const test = ({build}) => {
    const difference = parseInt(build.arch.replace("sm_", ""), 10) - Number(number);
    const isSame = difference === 0 && build.arch.endsWith(suffix.toLowerCase());
    if (relation.startsWith("!")) return !isSame;
    if (difference === 0) return isSame && (relation === "" || relation.includes("="));
    return relation.includes(difference < 0 ? "<" : ">") && build.arch !== "";
  };
  // "sm90" may also be a part of a name.
  const inName = termTest(term);
  return {isChoice: relation === "", test: (row) => test(row) || inName(row)};
}

/**
 * `matches` holds if all terms do; of several plain architectures, one is enough.
 * `isLabelled` holds if the query is the very label of the row's kernel, with more than a plain name in it.
 */
export function parseQuery(query) {
  const [choices, tests, rest] = [[], [], []];
  for (const term of termsOf(query.trim().replace(/^(['"`])(.*)\1$/, "$2"))) {
    const architecture = architectureTest(term);
    if (architecture) (architecture.isChoice ? choices : tests).push(architecture.test);
    else rest.push(term);
  }
  const textTests = rest.map(termTest);
  const label = rest.join(" ");
  const isLabelled = /^[\w:]*$/.test(label) ? () => false : (row) => row.kernel.label === label;
  const matches = (row) => (choices.length === 0 || choices.some((test) => test(row))) &&
    tests.every((test) => test(row)) && (isLabelled(row) || textTests.every((test) => test(row)));
  return {matches, isLabelled};
}
