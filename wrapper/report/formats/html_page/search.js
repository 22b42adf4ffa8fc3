// Turns the text of the search box into a test for rows. docs/html-report.md says what can be typed.
import {hazardsOf} from "./data.js";
import {squeezed, textTest} from "./patterns.js";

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

function termTest(term) {
  const matches = textTest(term.replace(/:$/, ""));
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

/** Drops the quotes of a suggested command, and the words that follow a label in the terminal. */
const withoutTrimmings = (query) => query.trim().replace(/^(['"`])(.*)\1$/, "$2")
  .replace(/\s\((?:function|copy \d+)\)/g, "").replace(/\sin\s+(?=\S)/, " ").replace(/(?<==)\s+(?=sm_?\d)/gi, "");

/** A test for being the very kernel that `term` is the label of. A plain name may be the start of another. */
function labelTest(term) {
  if (/^[\w:]*$/.test(term)) return () => false;
  const wanted = squeezed(term).replaceAll("\\*", "*");
  return (row) => labelsOf(row.kernel).includes(wanted);
}

/**
 * `matches` holds if all terms do; of several plain architectures, one is enough.
 * `isLabelled` holds if the first term is a label of the row's kernel.
 */
export function parseQuery(query) {
  const text = withoutTrimmings(query);
  // A tag settles the kernel, and the label before it may have been cut anywhere.
  const [, tag = "", rest = text] = TAGGED_LABEL.exec(text) ?? [];
  const terms = termsOf(rest);
  const isLabelled = labelTest(terms[0] ?? "");
  const [choices, tests] = [[], [(row) => row.kernel.hash.startsWith(tag)]];
  terms.forEach((term, i) => {
    const {isChoice, test} = architectureTest(term) ?? {test: termTest(term)};
    (isChoice ? choices : tests).push(i === 0 ? (row) => isLabelled(row) || test(row) : test);
  });
  const matches = (row) => (choices.length === 0 || choices.some((test) => test(row))) && tests.every((test) => test(row));
  return {matches, isLabelled};
}
