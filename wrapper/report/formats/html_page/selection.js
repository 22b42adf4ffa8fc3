// From a state to the lines of the table: filter, sort, then group. It touches no element.
import {architectures, sortColumn} from "./columns.js";
import {addTo, hazardsOf, metrics, rows} from "./data.js";
import {growth, metricNumber, valueOf} from "./figures.js";
import {parseQuery} from "./search.js";
import {inSlices} from "./slices.js";

/** A group among others shows this many rows until it is asked for all. */
const GROUP_PREVIEW = 8;

const spillBytes = metricNumber("spill_bytes");
const hasChanged = (row) => metrics.some((_, m) => growth(row, m) !== 0) || row.code?.causes.some((cause) => cause.change);
const SHOWN_ROWS = new Map([
  ["findings", (row) => row.findings.length > 0],
  ["spills", (row) => valueOf(row.values[spillBytes]) > 0],
  ["hazards", (row) => hazardsOf(row).length > 0],
  ["changed", (row) => row.isNew || hasChanged(row)],
  ["excused", (row) => row.status === "excused"],
]);
const GROUP_NAMES = new Map([
  ["source", (row) => row.file || "(source unknown)"],
  ["template", (row) => row.kernel.template],
]);

async function keptRows(view) {
  const query = parseQuery(view.filter);
  const isShown = SHOWN_ROWS.get(view.show) ?? (() => true);
  const anyArch = !architectures.includes(view.arch);
  const [kept, labelled] = [[], []];
  await inSlices(rows, (row) => {
    if (!(anyArch || row.build.arch === view.arch) || !isShown(row) || !query.matches(row)) return;
    (query.isLabelled(row) ? labelled : kept).push(row);
  });
  return labelled.length > 0 ? labelled : kept;
}

export const isAscending = (view) => Boolean(sortColumn(view.sort).ascending) !== view.reversed;

/** Unknown figures come last. Only the distinct keys are sorted, since one sort of all rows cannot be sliced. */
async function sortedRows(unsorted, view) {
  const {key} = sortColumn(view.sort);
  const sign = isAscending(view) ? 1 : -1;
  const byKey = new Map();
  await inSlices(unsorted, (row) => {
    const value = key(row);
    addTo(byKey, value === null ? Infinity : sign * value, row);
  });
  const sorted = [];
  await inSlices(Float64Array.from(byKey.keys()).sort(), (value) => byKey.get(value).forEach((row) => sorted.push(row)));
  return sorted;
}

/** Groups rank as their first rows do. */
async function groupedLines(sorted, nameOf, view) {
  const byName = new Map();
  await inSlices(sorted, (row) => addTo(byName, nameOf(row), row));
  const lines = [];
  await inSlices([...byName], ([name, members]) => {
    const group = {name, members, isOpen: !view.closed.includes(name)};
    lines.push({kind: "heading", group});
    if (!group.isOpen) return;
    const isWhole = byName.size === 1 || view.whole.includes(name) || members.length <= GROUP_PREVIEW + 1;
    const shown = isWhole ? members : members.slice(0, GROUP_PREVIEW);
    shown.forEach((row) => lines.push({kind: "row", group, row}));
    if (!isWhole) lines.push({kind: "rest", group, count: members.length - shown.length});
  });
  return lines;
}

/** A line is a row, the heading of a group, or the rest of a group that is cut. `count` is of the rows that match. */
export async function selectLines(view) {
  const sorted = await sortedRows(await keptRows(view), view);
  const nameOf = GROUP_NAMES.get(view.group);
  const lines = nameOf ? await groupedLines(sorted, nameOf, view) : sorted.map((row) => ({kind: "row", row}));
  return {lines, count: sorted.length, isGrouped: Boolean(nameOf)};
}
