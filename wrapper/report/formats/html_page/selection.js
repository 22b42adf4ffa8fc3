// From a state to the lines of the table: filter, sort, then group. It touches no element.
import {architectures, sortColumn} from "./columns.js";
import {addTo, hazardsOf, metrics, rows} from "./data.js";
import {growth, metricNumber, valueOf} from "./figures.js";
import {parseQuery} from "./search.js";
import {inSlices} from "./slices.js";
import {UNKNOWN} from "./unknowns.js";

/** A group among others shows this many rows until it is asked for all. */
const GROUP_PREVIEW = 8;
/** Few, since the first search of a row's page has to gather its text. */
const SIFTED_AT_ONCE = 20;

const spillBytes = metricNumber("spill_bytes");
const hasChanged = (row) => metrics.some((_, m) => growth(row, m) !== 0) || row.code?.causes.some((cause) => cause.change);
/** The conditions of the menu, in the form that search.js describes. */
const SHOWN_ROWS = new Map([
  ["findings", {test: (row) => row.findings.length > 0, unknown: UNKNOWN.findings}],
  ["spills", {test: (row) => valueOf(row.values[spillBytes]) > 0, unknown: UNKNOWN.spills}],
  ["hazards", {test: (row) => hazardsOf(row).length > 0, unknown: UNKNOWN.hazards}],
  ["changed", {test: (row) => row.isNew || hasChanged(row), unknown: UNKNOWN.change}],
  ["excused", {test: (row) => row.status === "excused", unknown: UNKNOWN.excuse}],
]);
const GROUP_NAMES = new Map([
  ["source", (row) => row.file || "(source unknown)"],
  ["template", (row) => row.kernel.template],
]);

/** The rows that meet all conditions. Those that fail only for what is unknown of them are listed under that. */
async function siftRows(conditions) {
  const [kept, unknowns] = [[], new Map()];
  await inSlices(rows, (row) => {
    let lack = null;
    for (const {test, unknown} of conditions) {
      if (test(row)) continue;
      if (!unknown || !unknown.applies(row)) return;
      lack = unknown;
    }
    if (lack) addTo(unknowns, lack, row);
    else kept.push(row);
  }, SIFTED_AT_ONCE);
  return {kept, unknowns};
}

async function keptRows(view, isWanted) {
  const menus = [
    architectures.includes(view.arch) && {test: (row) => row.build.arch === view.arch, unknown: UNKNOWN.architecture},
    SHOWN_ROWS.get(view.show),
  ].filter(Boolean);
  const {readings: [byName, ...onPages], isLabelled} = parseQuery(view.filter);
  const {kept, unknowns} = await siftRows([...menus, ...byName]);
  // Text on a page must not stand in for a name that only the menus hide, or for what is unknown.
  const isNamed = kept.length > 0 || unknowns.size > 0 || (menus.length > 0 && (await siftRows(byName)).kept.length > 0);
  for (const reading of isNamed ? [] : onPages) {
    if (!isWanted()) break;
    const found = await siftRows([...menus, ...reading]);
    if (found.kept.length > 0) return {...found, isFromPages: true};
  }
  const labelled = [];
  await inSlices(kept, (row) => isLabelled(row) && labelled.push(row));
  return {kept: labelled.length > 0 ? labelled : kept, unknowns};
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
    const group = {name, members, isOpen: view.collapsed ? view.opened.includes(name) : !view.closed.includes(name)};
    lines.push({kind: "heading", group});
    if (!group.isOpen) return;
    const isWhole = byName.size === 1 || view.whole.includes(name) || members.length <= GROUP_PREVIEW + 1;
    const shown = isWhole ? members : members.slice(0, GROUP_PREVIEW);
    shown.forEach((row) => lines.push({kind: "row", group, row}));
    if (!isWhole) lines.push({kind: "rest", group, count: members.length - shown.length});
  });
  return lines;
}

/**
 * A line is a row, the heading of a group, or the rest of a group that is cut. `count` is of the rows that match.
 * Once `isWanted` fails, the search may be given up.
 */
export async function selectLines(view, isWanted) {
  const {kept, unknowns, isFromPages} = await keptRows(view, isWanted);
  const sorted = await sortedRows(kept, view);
  const nameOf = GROUP_NAMES.get(view.group);
  const lines = nameOf ? await groupedLines(sorted, nameOf, view) : sorted.map((row) => ({kind: "row", row}));
  const closedCount = nameOf ? lines.filter(({group}) => !group.isOpen).length : 0;
  return {lines, count: sorted.length, isGrouped: Boolean(nameOf), closedCount, unknowns, isFromPages};
}
