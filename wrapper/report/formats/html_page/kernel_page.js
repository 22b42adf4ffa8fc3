// A kernel's page: a dialog that is open while the state names a kernel.
import {addressOf} from "./address.js";
import {about, buildsById, buildTitle, metrics, titleOf} from "./data.js";
import {$, badge, html, note, setChildren} from "./dom.js";
import {changeMark, doubtAbout, figure, growth, readingText, stepText} from "./figures.js";
import {subjectItem} from "./findings.js";
import {kernelLink, onPlainClick, rowWithKey} from "./links.js";
import {causeTone, listingSection, timeTexts} from "./listing.js";
import {occupancySection} from "./occupancy.js";
import {closeKernel, goToTable, state, watch} from "./state.js";
import {usageSection} from "./usage.js";
import {capitalised} from "./words.js";

const STATUS_MEANINGS = {
  excused: "It is over a limit, but no worse than its row in the baseline, so it passes.",
  ignored: "A rule of the budget ignores it.",
  lost: "It lost Triton's autotuning, so it does not run and cannot fail the check.",
  skipped: "It is not judged: it is a debug build, or a function that is judged with its callers.",
};

const section = (id, title, content) => content && html("section", {id}, html("h3", {}, title), content);

const tritonFacts = ({warps, stages, tiles}) =>
  `num_warps=${warps}, num_stages=${stages}${tiles.length > 0 ? `, tl.arange of ${tiles.join(", ")}` : ""}`;

export function factsText(row) {
  const {build} = row;
  const facts = [row.place, row.source && !(row.place && row.source === row.file) && `compiled from ${row.source}`,
    build.toolkit, row.triton && tritonFacts(row.triton),
    build.provisional && "provisional: no device link has settled its figures",
    build.estimated && "an estimate from PTX: the driver will compile it itself"];
  return facts.filter(Boolean).join(" · ");
}

function introduction(row) {
  return [
    row.kernel.name !== row.kernel.label && html("code", {id: "full-name"}, row.kernel.name),
    note(factsText(row)),
    html("nav", {"aria-label": "Builds of this kernel"}, buildsById.get(row.kernel.id).map((other) =>
      kernelLink(other, {"aria-current": other === row && "page"}, buildTitle(other)))),
    about.isJudged && STATUS_MEANINGS[row.status] && html("p", {id: "meaning"}, STATUS_MEANINGS[row.status]),
  ];
}

function baselineChanges(row) {
  if (row.isNew) return note("It is new: the baseline has no row for it.");
  if (!row.before) return about.hasBaseline && note("No row of the baseline is known to be its own.");
  const figures = metrics.map((_, m) => growth(row, m) !== 0 && html("li", {}, stepText(row, m), " ", changeMark(row, m)));
  const causes = (row.code?.causes ?? []).map((cause) =>
    cause.change && html("li", {}, cause.change, " ", badge(causeTone(cause), cause.key)));
  const changes = [...figures, ...causes].filter(Boolean);
  return changes.length > 0 ? html("ul", {}, changes) : note("No change is known.");
}

export const causeText = ({key, detail}) => `${capitalised(about.causes[key].title)}${detail && `: ${detail}`}`;

function causeList(row) {
  if (!row.code) return note("Unknown: its machine code was not read, or not understood. report --hazards says more.");
  const items = row.code.causes.filter((cause) => cause.isPresent).map((cause) =>
    html("li", {}, badge(causeTone(cause), cause.key), html("div", {}, html("span", {}, causeText(cause)), " ",
      html("small", {class: "place"}, cause.place), html("small", {class: "detail"}, cause.advice))));
  return items.length > 0 ? html("ol", {}, items) : note("No asset, and no hazard that is worth curing.");
}

const timeSection = (row) => row.listing?.bound && timeTexts(row.listing).map((text) => html("p", {}, text));

function figuresTable(row) {
  const optional = (reading, m) => reading !== null && reading !== undefined && readingText(reading, m);
  const shown = [
    {heading: "Metric", cell: (m) => [html("span", {}, metrics[m].label), " ", html("small", {}, metrics[m].help),
      doubtAbout(row, m) && html("small", {class: "detail doubt"}, capitalised(doubtAbout(row, m)))]},
    {heading: "Now", cell: (m) => [changeMark(row, m), figure(row, m)]},
    row.before && {heading: "Baseline", cell: (m) => optional(row.before[m], m)},
    row.limits.some((limit) => limit !== null) && {heading: "Limit", cell: (m) => optional(row.limits[m], m)},
  ].filter(Boolean);
  const line = (tag, content) => html("tr", {}, shown.map((column, i) => html(tag, {class: i > 0 && "number"}, content(column))));
  return html("table", {}, html("thead", {}, line("th", (column) => column.heading)),
    html("tbody", {}, metrics.map((_, m) => line("td", (column) => column.cell(m)))));
}

const kernelContent = (row) => [
  introduction(row),
  row.findings.length > 0 && html("ol", {}, row.findings.map((subject) => subjectItem(subject, false))),
  section("changes", "Against the baseline", baselineChanges(row)),
  section("usage", "GPU time and launch", usageSection(row)),
  section("time", "Where the time goes, by the model", timeSection(row)),
  section("source", "Source", listingSection(row)),
  section("causes", "Hazards and assets", causeList(row)),
  section("occupancy", "Occupancy", occupancySection(row)),
  section("figures", "Figures", figuresTable(row)),
];

const reportTitle = document.title;

function drawKernelPage() {
  const dialog = $("#detail");
  const row = rowWithKey(state.kernel);
  document.title = row ? `${titleOf(row)} · ${reportTitle}` : reportTitle;
  if (!state.kernel) {
    dialog.close();
    return;
  }
  $("#to-table").href = addressOf({...state, kernel: ""});
  setChildren($("#detail-name"), row ? html("code", {}, titleOf(row)) : "No such kernel");
  setChildren($("#detail-status"), row && about.isJudged && badge(row.status));
  setChildren($("#detail-body"), row ? kernelContent(row)
    : note("The link names a kernel that is not in this report. It may have been renamed, moved or removed."));
  if (dialog.open) $("#detail [aria-current]")?.focus();
  else dialog.showModal();
  $("#detail-body").scrollTop = 0;
}

export function startKernelPage() {
  const dialog = $("#detail");
  // The backdrop's events go to the dialog itself. A selection that is dragged out of it is no click outside.
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", (event) => { pressedOutside = event.target === dialog; });
  dialog.addEventListener("click", (event) => pressedOutside && event.target === dialog && dialog.close());
  $("#to-table").addEventListener("click", onPlainClick(goToTable));
  $("#close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => state.kernel && !dialog.open && closeKernel());
  watch(drawKernelPage);
}
