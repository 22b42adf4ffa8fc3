// A kernel's source lines, with their time, live registers, spills and hazards in the margin.
import {cutList} from "./cut_list.js";
import {about, addTo, hazardsOf, parts} from "./data.js";
import {badge, html, note} from "./dom.js";
import {capitalised, numberText} from "./words.js";

const FIRST_LINES = 120;
const COSTLY_PERCENT = 3;

export const timeTexts = ({bound, remedy}) => (bound ? [bound, `For speed: ${remedy}`] : []);

export function causeTone(cause) {
  if (cause.change) return cause.isWorse ? "worse" : "better";
  return about.causes[cause.key].isAsset ? "ok" : "near";
}

/** A cause's detail is that of its heaviest line. */
function causeMark(cause, line) {
  const isHeaviest = cause.place === `${parts[line.file]}:${line.line}`;
  return {tone: causeTone(cause), name: cause.key, text: isHeaviest ? cause.detail : about.causes[cause.key].title};
}

/** The line's registers at the peak, for each reason. One register alone is not worth a mark. */
const heldBy = ({held = []}) => (held.length > 1 || held[0]?.registers > 1 ? held : []);

/**
 * What the margin says of a line. It leaves out assets, and hazards too light for the kernel's own list.
 * A minor mark has no badge.
 */
export function marksOf(row, line) {
  const {spills} = line;
  return [
    ...hazardsOf(row).filter((cause) => line.causes?.includes(cause.key)).map((cause) => causeMark(cause, line)),
    spills && {tone: "worse", name: "spills",
      text: `${numberText(spills.stores)} B stored, ${numberText(spills.loads)} B loaded${spills.inLoop ? ", in a loop" : ""}`},
    ...heldBy(line).map(({registers, text}) => ({tone: "new", name: `holds ${registers}`, text, isMinor: registers === 1})),
    line.isPeak && {tone: "new", name: "peak"},
  ].filter(Boolean);
}

export const markText = ({name, text}) => (text ? `${name}: ${text}` : name);

function listingLine({line, marks, followsGap}, peak) {
  const share = `--share: ${Math.min((100 * (line.live ?? 0)) / peak, 100)}%`;
  return html("li", {class: [marks.length > 0 && `marked ${marks[0].tone}`, followsGap && "gap"].filter(Boolean).join(" ")},
    html("span", {class: "line-number"}, line.line),
    html("span", {class: "time", style: `--share: ${line.time ?? 0}%`}, line.time && `${line.time}%`),
    html("span", {class: "live", style: share}, line.live),
    html("span", {class: "marks"}, marks.map((mark) => !mark.isMinor && badge(mark.tone, mark.name))),
    html("div", {}, line.text !== undefined && html("code", {}, parts[line.text]),
      marks.map((mark) => mark.text && html("small", {class: mark.tone}, markText(mark)))));
}

function fileListing(file, items, peak) {
  const hasText = items.some(({line}) => line.text !== undefined);
  items.forEach((item, i) => { item.followsGap = hasText && i > 0 && item.line.line > items[i - 1].line.line + 1; });
  // A long listing is cut, but its marked and costly lines must not be.
  const marked = items.filter(({line, marks}) => marks.length > 0 || line.time >= COSTLY_PERCENT);
  const draw = (item) => listingLine(item, peak);
  const whole = cutList(items, FIRST_LINES, draw);
  const isCut = items.length > FIRST_LINES && marked.length > 0;
  return html("div", {class: "listing"},
    html("div", {class: "heads"}, html("span", {}, "line"), html("span", {}, "time"), html("span", {}, "live"),
      html("span", {}), html("code", {}, file)),
    isCut ? [cutList(marked, FIRST_LINES, draw),
      html("details", {}, html("summary", {}, `All ${numberText(items.length)} lines`), whole)] : whole);
}

function whyLinesLack(row, lines) {
  if (lines.length === 0 && (row.place || row.triton || !row.code)) {
    return "no line has a known spill or hazard. --embed-source reads the machine code and adds the source text.";
  }
  if (lines.length === 0) return "no lines are known. Compile with -lineinfo, which does not change the code, or add --embed-source.";
  return lines.every((line) => line.text === undefined) && "the source text is not in this report; --embed-source adds it.";
}

export function listingSection(row) {
  const {lines, remarks} = row.listing ?? {lines: [], remarks: []};
  const byFile = new Map();
  for (const line of lines) {
    const marks = marksOf(row, line);
    if (marks.length > 0 || line.live !== undefined || line.time || line.text !== undefined) addTo(byFile, parts[line.file], {line, marks});
  }
  const peak = row.code?.live || 1;
  const ownFirst = [...byFile].sort(([a], [b]) => (b === row.file) - (a === row.file));
  const lack = remarks.length === 0 && whyLinesLack(row, ownFirst.flatMap(([, items]) => items.map(({line}) => line)));
  return [
    row.code?.live && html("p", {}, `${row.code.live} registers are live at the peak.`,
      lines.some((line) => line.live !== undefined) && " The margin has each line's share of the model's time, and its live registers.",
      lines.some((line) => heldBy(line).length > 0) && " A line “holds” those at the peak that it made."),
    ownFirst.map(([file, items]) => fileListing(file, items, peak)),
    remarks.map((remark) => note(remark)), lack && note(capitalised(lack)),
  ];
}
