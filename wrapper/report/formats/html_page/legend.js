// The notes under the table: what each "?" and "≥" means, and which columns are left out.
import {columns, emptyMetricColumns} from "./columns.js";
import {metrics, rows} from "./data.js";
import {$, html, setChildren} from "./dom.js";
import {doubtAbout, isLowerBound} from "./figures.js";
import {inSlices} from "./slices.js";

/** For a column that is left out, the first row whose figure is not a sure zero. */
const doubtfulRows = new Map();
await inSlices(rows, (row) => {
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

function markNotes(row) {
  const doubtful = columns.filter(({metric}) => metric !== undefined && doubtAbout(row, metric));
  return doubtful.map(({label, metric}) => {
    const meaning = isLowerBound(row.values[metric]) ? "≥ is a lower bound" : "? is unknown, not zero";
    return `${label}: ${meaning}: ${doubtAbout(row, metric)}.`;
  });
}

export function drawLegend(shownRows) {
  const notes = new Set([...shownRows.flatMap(markNotes), ...leftOutNotes()]);
  setChildren($("#legend"), [...notes].map((text) => html("small", {}, text)));
}
