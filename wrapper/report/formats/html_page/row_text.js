// What the search box can find in a row: its keywords, its badges, its places, and all the rest of its page.
import {about, buildTitle, metrics, parts} from "./data.js";
import {growth, growthText, headroomText, metricNumber, readingText, stepText, valueOf} from "./figures.js";
import {causeText, factsText} from "./kernel_page.js";
import {marksOf, markText, timeTexts} from "./listing.js";
import {occupancyText} from "./occupancy.js";
import {shareSentence} from "./usage.js";

const causesOf = (row) => row.code?.causes ?? [];
const messagesOf = (row) => row.findings.flatMap((subject) => subject.messages.map((number) => parts[number]));
const linesOf = (row) => row.listing?.lines ?? [];
const linePlace = (line) => `${parts[line.file]}:${line.line}`;
const lowered = (texts) => texts.filter(Boolean).map((text) => text.toLowerCase());

/** "+fp64" if there is more of it than in the baseline, and "-fp64" if there is less. */
function signedKey({key, change, isWorse}) {
  if (!change) return key;
  return `${isWorse === about.causes[key].isAsset ? "-" : "+"}${key}`;
}

/** A term may be any part of one. */
export const keywordsOf = (row) => (row.keywords ??= lowered(
  [row.place, row.file, row.source, row.build.arch, row.build.variant, ...causesOf(row).map(signedKey)]));

/** A term must be the whole of one, as "ok" and "new" are parts of many names. */
export const badgesOf = (row) => (row.badges ??= lowered([
  about.isJudged && row.status, row.isNew && "new", row.kernel.isFunction && "function",
  row.build.provisional && "provisional", row.build.estimated && "estimate",
  valueOf(row.values[metricNumber("spill_bytes")]) > 0 && "spills", ...messagesOf(row).map(({severity}) => severity),
]));

/** The lines that are only the text around its code may well be another kernel's. */
export const placesOf = (row) => (row.places ??= lowered([
  row.place, ...messagesOf(row).map(({place}) => place), ...causesOf(row).map(({place}) => place),
  ...linesOf(row).filter((line) => line.live !== undefined || marksOf(row, line).length > 0).map(linePlace),
]));

/** The texts that come of each field of a row. Rows share most of these fields, and so their texts. */
const FIELD_TEXTS = Object.entries({
  findings: (row) => [
    ...messagesOf(row).flatMap(({text, details}) => [text, ...details.map((line) => parts[line])]),
    ...row.findings.flatMap(({steps}) => parts[steps].flatMap(({text, command}) => [text, command])),
  ],
  code: (row) => causesOf(row).flatMap((cause) =>
    [cause.change, cause.isPresent && `${causeText(cause)} ${cause.place} ${cause.advice}`]),
  listing: (row) => [...row.listing.remarks, ...timeTexts(row.listing),
    ...linesOf(row).flatMap((line) => [linePlace(line), parts[line.text], ...marksOf(row, line).map(markText)])],
  usage: (row) => [shareSentence(row), ...row.usage.launches.flatMap(({text, weight}) => [text, weight])],
  values: (row) => metrics.map(({label}, m) => valueOf(row.values[m]) > 0 && `${label} ${readingText(row.values[m], m)}`),
  tightest: (row) => [headroomText(row)],
  launch: (row) => [occupancyText(row)],
});

/** Lower case, with single blanks and plain minus signs. */
export const plainText = (text) => text.toLowerCase().replaceAll("−", "-").replace(/[^\S\n]+/g, " ");

const joined = (texts) => plainText(texts.filter(Boolean).join("\n"));
const textByPart = new Map();

function fieldText(row, [field, textsOf]) {
  const part = row[field];
  if (part && !textByPart.has(part)) textByPart.set(part, joined(textsOf(row)));
  return textByPart.get(part) ?? "";
}

const changeTexts = (row) => metrics.map((_, m) => growth(row, m) !== 0 && `${stepText(row, m)} ${growthText(row, m)}`);

export const pageTextsOf = (row) => (row.pageTexts ??= [
  joined([buildTitle(row), factsText(row), ...changeTexts(row)]),
  ...FIELD_TEXTS.map((entry) => fieldText(row, entry)),
]);
