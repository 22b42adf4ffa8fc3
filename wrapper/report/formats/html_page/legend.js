// The notes under the table: what its columns and marks mean, and which columns are left out.
import {columns, emptyMetricColumns, hazardColumn} from "./columns.js";
import {about, metrics, rows} from "./data.js";
import {$, html, setChildren} from "./dom.js";
import {doubtAbout, growth, isLowerBound} from "./figures.js";
import {inSlices} from "./slices.js";
import {UNKNOWN} from "./unknowns.js";
import {capitalised, countOf} from "./words.js";

/** For a column that is left out, the first row whose figure is not a sure zero. */
const doubtfulRows = new Map();
let unreadCount = 0;
await inSlices(rows, (row) => {
  if (UNKNOWN.hazards.applies(row)) unreadCount++;
  for (const column of emptyMetricColumns) {
    if (row.values[column.metric] !== 0 && !doubtfulRows.has(column)) doubtfulRows.set(column, row);
  }
});

function leftOutNotes() {
  const zero = emptyMetricColumns.filter((column) => !doubtfulRows.has(column)).map(({label}) => label.toLowerCase());
  const notes = [...doubtfulRows].map(([{label, metric}, row]) =>
    `Left out, as ${metrics[metric].isMinimum ? "unknown" : "unknown or zero"} for every kernel: ${label.toLowerCase()} ` +
    `(${doubtAbout(row, metric)}).`);
  return zero.length > 0 ? [...notes, `Left out, as zero for every kernel: ${zero.join(", ")}.`] : notes;
}

function hazardNotes() {
  if (columns.includes(hazardColumn)) return [];
  return [unreadCount > 0 ? UNKNOWN.hazards.text(countOf(unreadCount, "entry", "entries")) : "No kernel has a hazard that is worth curing."];
}

function markNotes(row) {
  const doubtful = columns.filter(({metric}) => metric !== undefined && doubtAbout(row, metric));
  return doubtful.map(({label, metric}) => {
    const meaning = isLowerBound(row.values[metric]) ? "≥ is a lower bound" : "? is unknown, not zero";
    return `${label}: ${meaning}: ${doubtAbout(row, metric)}.`;
  });
}

export function drawLegend(shownRows) {
  const hasChange = shownRows.some((row) => columns.some(({metric}) => metric !== undefined && growth(row, metric) !== 0));
  const notes = new Set([
    hasChange && "+ and − are changes against the baseline.", ...shownRows.flatMap(markNotes), ...leftOutNotes(),
    ...hazardNotes(), ...about.runNotes.map((text) => `${capitalised(text)}.`),
  ]);
  setChildren($("#legend"), [...notes].map((text) => text && html("small", {}, text)));
}

export const drawColumnHelp = () => $("#column-help").append(
  ...columns.filter(({help}) => help).map(({label, help}) => html("small", {}, html("strong", {}, label), ` ${help}`)));
