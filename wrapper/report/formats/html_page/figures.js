// A row's figures: their values, their marks, and why one may be unknown. `m` is the number of a metric.
import {metrics} from "./data.js";
import {html} from "./dom.js";
import {numberText} from "./words.js";

export const metricNumber = (name) => metrics.findIndex((metric) => metric.name === name);

/** A reading is a number, null if it is unknown, or a list of one number if that is only a lower bound. */
export const isLowerBound = Array.isArray;
export const valueOf = (reading) => (isLowerBound(reading) ? reading[0] : reading);

export function readingText(reading, m) {
  if (reading === null) return "?";
  return `${isLowerBound(reading) ? "≥ " : ""}${numberText(valueOf(reading))}${metrics[m].unit}`;
}

/** Why a figure is "?" or has a "≥"; empty if it is exact. The table and the kernel's page both say this. */
export function doubtAbout(row, m) {
  const metric = metrics[m];
  if (typeof row.values[m] === "number") return "";
  if (metric.isSpill && row.triton) return "Triton's cache does not record all spills";
  if (metric.isSpill) return "this input does not record all spills; a build directory or a log does";
  if (metric.name === "stack") return "this input does not give the whole stack, as with recursion or unlinked calls";
  if (!["occupancy", "blocks_per_sm"].includes(metric.name)) return "this input does not give it";
  if (row.kernel.isFunction) return "a device function is not launched";
  return row.launch ? "nothing declares a block size; set block_size in the budget, or give report --block-size"
    : "it needs a kernel's registers and shared memory, and a known architecture";
}

/** The growth since the baseline; zero unless both figures are exact. */
export function growth(row, m) {
  const [before, now] = [row.before?.[m], row.values[m]];
  return typeof before === "number" && typeof now === "number" ? now - before : 0;
}

/** "+8 B" */
export const growthText = (row, m) => `${growth(row, m) > 0 ? "+" : "−"}${readingText(Math.abs(growth(row, m)), m)}`;

/** "stack 8 B → 16 B" */
export const stepText = (row, m) => `${metrics[m].label} ${readingText(row.before[m], m)} → ${readingText(row.values[m], m)}`;

export const changeMark = (row, m) => growth(row, m) !== 0 &&
  html("span", {class: `change ${growth(row, m) > 0 ? "worse" : "better"}`}, growthText(row, m));

export function figure(row, m) {
  const [value, limit] = [valueOf(row.values[m]), row.limits[m]];
  const isOver = value !== null && limit !== null && (metrics[m].isMinimum ? value < limit : value > limit);
  const tone = isOver && ["violation", "warning"].includes(row.status) ? "over" : !value && "faint";
  return html("span", {class: tone}, readingText(row.values[m], m));
}

function headroomTone({status, tightest}) {
  if (!["violation", "warning", "ok"].includes(status)) return status;
  if (tightest.used > 1) return "worse";
  return tightest.used >= 0.9 ? "near" : "ok";
}

export function headroomText({tightest: {metric, left}}) {
  const past = metrics[metric].isMinimum ? "under" : "over";
  return `${metrics[metric].label}: ${readingText(Math.abs(left), metric)} ${left >= 0 ? "to spare" : past}`;
}

export const headroom = (row) => row.tightest && html("span", {class: `headroom ${headroomTone(row)}`},
  html("span", {class: "bar"}, html("span", {style: `width: ${Math.min(row.tightest.used, 1) * 100}%`})),
  html("small", {}, headroomText(row)));
