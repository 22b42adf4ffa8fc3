// Turns the text of the search box into conditions on rows.
// A condition has a `test` for rows, and may have an `unknown` that says of which rows the test cannot tell.
import {about} from "./data.js";
import {squeezed, textTest} from "./patterns.js";
import {badgesOf, keywordsOf, pageTextsOf, placesOf, plainText} from "./row_text.js";
import {UNKNOWN} from "./unknowns.js";

/** The " #3fa2" that ends a label which is cut: the start of the hash of its kernel's name. */
const TAGGED_LABEL = /(?:^|\s)#([0-9a-f]{4,16})(?=\s|$)(.*)$/;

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

/** A kernel's label on this page, and those that it has in narrower or wider terminals. */
const labelsOf = (kernel) => (kernel.labels ??= [kernel.label, ...kernel.otherLabels].map(squeezed));

function nameTest(term) {
  const matches = textTest(term);
  return ({kernel}) => (kernel.searched ??= [kernel.name, kernel.label].map(squeezed)).some(matches);
}

/** For "k.cu:21", also with a column after it; null for any other term. */
function placeCondition(term) {
  const [, file, line] = /^(.*?[^:]):(\d+)(?::\d+)?$/.exec(term) ?? [];
  if (!file) return null;
  const [inName, isFile, end] = [nameTest(term), textTest(file), `:${line}`];
  const isPlace = (place) => place.endsWith(end) && isFile(place.slice(0, -end.length));
  return {test: (row) => placesOf(row).some(isPlace) || inName(row), unknown: UNKNOWN.lines};
}

function wordCondition(term) {
  const word = plainText(term);
  const [inName, matches] = [nameTest(term), textTest(word)];
  const isCause = Object.hasOwn(about.causes, word.replace(/^[+-]/, ""));
  return {
    test: (row) => inName(row) || keywordsOf(row).some(matches) || badgesOf(row).includes(word),
    unknown: (isCause && UNKNOWN.hazards) || (word === "spills" && UNKNOWN.spills),
  };
}

/** A test for `text` anywhere on a row's page. A number is not found as a part of a longer one. */
function pageTest(text) {
  const wanted = plainText(text);
  const literal = wanted.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const pattern = new RegExp(`${/^\d/.test(wanted) ? "(?<!\\d)" : ""}${literal}${/\d$/.test(wanted) ? "(?!\\d)" : ""}`);
  return (row) => pageTextsOf(row).some((each) => pattern.test(each));
}

/** For "sm_90", "[sm_90a]" or ">=sm_80"; null for any other term. */
function architectureCondition(term) {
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
  const asWord = wordCondition(term).test;
  return {isChoice: relation === "", test: (row) => test(row) || asWord(row), unknown: UNKNOWN.architecture};
}

/** Drops the quotes of a suggested command, and the words that follow a label in the terminal. */
const withoutTrimmings = (query) => query.trim().replace(/^(['"`])(.*)\1$/, "$2")
  .replace(/\s\((?:function|copy \d+)\)/g, "").replace(/\sin\s+(?=\S)/, " ").replace(/(?<==)\s+(?=sm_?\d)/gi, "");

/** A test for being the very kernel that `term` is the label of. A plain name may be the start of another. */
function labelTest(term) {
  if (/^[\w:]*$/.test(term)) return () => false;
  const wanted = squeezed(term).replaceAll("\\*", "*");
  return (row) => labelsOf(row.kernel).includes(wanted);
}

function termCondition(term) {
  const bare = term.replace(/:$/, "");
  return {term: bare, ...architectureCondition(term) ?? placeCondition(bare) ?? wordCondition(bare)};
}

const either = (condition, test) => ({...condition, test: (row) => test(row) || condition.test(row)});

/**
 * `readings` are lists of conditions, to be tried in turn until one finds a row: the terms among names, places and badges;
 * the whole text on a kernel's page; and each term in either. Of several plain architectures, one is enough.
 * `isLabelled` holds if the first term is a label of the row's kernel.
 */
export function parseQuery(query) {
  const text = withoutTrimmings(query);
  // A tag settles the kernel, and the label before it may have been cut anywhere.
  const [, tag = "", rest = text] = TAGGED_LABEL.exec(text) ?? [];
  const terms = termsOf(rest);
  const isLabelled = labelTest(terms[0] ?? "");
  const all = terms.map(termCondition).map((condition, i) => (i === 0 ? either(condition, isLabelled) : condition));
  const [choices, others] = [all.filter(({isChoice}) => isChoice), all.filter(({isChoice}) => !isChoice)];
  const common = [
    tag && {test: (row) => row.kernel.hash.startsWith(tag)},
    choices.length > 0 && {test: (row) => choices.some(({test}) => test(row)), unknown: UNKNOWN.architecture},
  ].filter(Boolean);
  const onPages = [[{test: pageTest(query.trim())}], [...common, ...others.map((each) => either(each, pageTest(each.term)))]];
  return {readings: [[...common, ...others], ...others.length > 0 ? onPages : []], isLabelled};
}
