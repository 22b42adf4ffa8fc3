// The table's columns. Each has a `key` to sort by, a number or null, and a `cell`. Empty columns are left out.
import {about, buildText, buildTitle, hazardsOf, metrics, rows, titleOf} from "./data.js";
import {badge, html} from "./dom.js";
import {changeMark, figure, growth, headroom, valueOf} from "./figures.js";
import {kernelLink} from "./links.js";
import {inSlices} from "./slices.js";
import {capitalised, naturalOrder} from "./words.js";

const STATUSES = ["skipped", "lost", "ignored", "ok", "excused", "warning", "violation"];
const USUAL_METRICS = ["registers", "spill_bytes", "stack", "shared_memory", "occupancy", about.sortedBy];

const allBuilds = new Set();
const allLimits = new Set();
await inSlices(rows, (row) => {
  allBuilds.add(row.build);
  allLimits.add(row.limits);
});
const sortedBuilds = [...allBuilds].sort((a, b) => naturalOrder(buildText(a), buildText(b)));

export const architectures = [...new Set(sortedBuilds.map((build) => build.arch))].filter(Boolean);

const kernelColumn = {
  name: "kernel", label: "Kernel", ascending: true, hasContent: () => true, key: (row) => row.kernel.rank,
  cell: (row) => [
    kernelLink(row, {class: "name"}, titleOf(row)), " ", row.isNew && [badge("new"), " "],
    row.kernel.isFunction && [badge("skipped", "function"), " "], html("small", {class: "place"}, row.place || row.source),
  ],
};

const buildColumn = {
  name: "built_for", label: "Built for", ascending: true, key: (row) => sortedBuilds.indexOf(row.build),
  hasContent: ({build}) => build.arch || build.variant || build.provisional,
  cell: (row) => [buildTitle(row), row.build.provisional && html("small", {}, " provisional"),
    row.build.estimated && html("small", {}, " estimate")],
};

const shareColumn = {
  name: "share", label: "GPU time",
  help: about.isProfile ? "The kernel's share of the profile, then its launches × their mean time."
    : "The kernel's share of the profile that the baseline keeps.",
  hasContent: (row) => row.usage?.share, key: (row) => row.usage?.share?.percent ?? null,
  cell: ({usage}) => (usage?.share ? [usage.share.text, " ", html("small", {}, usage.share.timing)] : html("small", {}, "not profiled")),
};

const metricColumns = metrics.map((metric, m) => ({
  name: metric.name, label: capitalised(metric.label), help: metric.help, metric: m, ascending: metric.isMinimum,
  hasContent: (row) => row.values[m] !== null && (metric.isMinimum || valueOf(row.values[m]) !== 0 || growth(row, m) !== 0),
  key: (row) => valueOf(row.values[m]), cell: (row) => [changeMark(row, m), figure(row, m)],
})).filter(({name, metric}) => USUAL_METRICS.includes(name) || [...allLimits].some((set) => set[metric] !== null));

/** The hazards that the kernel has, and the assets that it has lost. */
function hazardBadges(row) {
  const lost = row.code?.causes.filter((cause) => cause.isWorse && about.causes[cause.key].isAsset) ?? [];
  return [
    ...hazardsOf(row).map(({key, isWorse}) => (isWorse ? ["worse", `+${key}`] : ["near", key])),
    ...lost.map(({key}) => ["worse", `−${key}`]),
  ];
}

export const hazardColumn = {
  name: "hazards", label: "Hazards", help: "What slows the kernel down. + marks a hazard that came or grew, and − an asset that was lost.",
  hasContent: (row) => hazardBadges(row).length > 0, key: (row) => row.code && hazardBadges(row).length,
  cell: (row) => (row.code ? hazardBadges(row).map(([tone, text]) => [badge(tone, text), " "])
    : html("small", {}, "not read")),
};

const headroomColumn = {
  name: "headroom", label: "Headroom", help: "The limit that the kernel is nearest to.",
  hasContent: (row) => row.tightest, key: (row) => row.tightest?.used ?? null, cell: headroom,
};

const statusColumn = {
  name: "status", label: "Status", hasContent: () => about.isJudged, cell: (row) => badge(row.status),
  key: (row) => STATUSES.indexOf(row.status) + Math.min(row.tightest?.used ?? 0, 9) / 10,
};

const allColumns = [kernelColumn, buildColumn, shareColumn, ...metricColumns, hazardColumn, headroomColumn, statusColumn];
const emptyColumns = new Set(allColumns);
await inSlices(rows, (row) => {
  for (const column of emptyColumns) {
    if (column.hasContent(row)) emptyColumns.delete(column);
  }
});

export const columns = allColumns.filter((column) => !emptyColumns.has(column));
export const emptyMetricColumns = metricColumns.filter((column) => emptyColumns.has(column));

/** The column of that name, or else the one that the table is first sorted by. */
export function sortColumn(name) {
  const choices = [name, about.sortedBy, about.isProfile && "share", "status", "registers"];
  return choices.map((choice) => columns.find((column) => column.name === choice)).find(Boolean) ?? kernelColumn;
}
