// The two cards above the table: the findings, and the kernels that are closest to a limit.
import {cutList} from "./cut_list.js";
import {about, addTo, buildText, findings, rows} from "./data.js";
import {$, html, note} from "./dom.js";
import {headroom} from "./figures.js";
import {commandBox, findingItem} from "./findings.js";
import {followFirstLink, kernelLink} from "./links.js";
import {inSlices} from "./slices.js";
import {countOf, numberText} from "./words.js";

const FIRST_FINDINGS = 4;
const CLOSEST_SHOWN = 5;

/** Findings share a cause if they are about one figure or hazard of one template, in any instance or architecture. */
function causeOf(finding) {
  const row = rows[finding.row];
  return row && finding.topic ? [finding.severity, finding.topic, row.file, row.kernel.template].join("\n") : finding;
}

/** The worst finding of a cause. The others are drawn when they are first asked for. */
function causeItem([worst, ...others]) {
  const folded = others.length > 0 && html("details", {}, html("summary", {}, `${numberText(others.length)} more like it`));
  if (folded) {
    const draw = () => folded.append(...cutList(others, FIRST_FINDINGS, (other) => findingItem(other, true)));
    folded.addEventListener("toggle", draw, {once: true});
  }
  return findingItem(worst, true, folded);
}

async function drawFindings() {
  const byCause = new Map();
  await inSlices(findings, (finding) => addTo(byCause, causeOf(finding), finding));
  const causes = byCause.size < findings.length ? `, from ${countOf(byCause.size, "cause")}` : "";
  $("#findings h2").append(" ", html("small", {}, numberText(findings.length) + causes));
  $("#findings").append(...cutList([...byCause.values()], FIRST_FINDINGS, causeItem));
  $("#findings").hidden = findings.length === 0;
}

const closeItem = (row) => html("li", {class: "opens", click: followFirstLink},
  html("div", {}, kernelLink(row, {class: "name"}, row.kernel.label), " ", html("small", {}, buildText(row.build))),
  headroom(row));

async function drawClosest() {
  let closest = [];
  let count = 0;
  await inSlices(rows, (row) => {
    if (row.status !== "ok" || !row.tightest || row.tightest.used > 1) return;
    count++;
    if (row.tightest.used <= closest[CLOSEST_SHOWN - 1]?.tightest.used) return;
    closest = [...closest, row].sort((a, b) => b.tightest.used - a.tightest.used).slice(0, CLOSEST_SHOWN);
  });
  $("#closest").append(html("ol", {}, closest.map(closeItem)));
  if (count > closest.length) {
    $("#closest").append(note(`${numberText(count - closest.length)} more within their limits are in the table.`));
  }
  $("#closest").hidden = count === 0;
}

export async function drawOverview() {
  if (!about.hasBudget && rows.length > 0) {
    $("#summary").after(html("p", {class: "step"}, html("span", {}, "Nothing is enforced. To start, run"),
      commandBox(`kernel-budget init ${about.inputs}`)));
  }
  await drawFindings();
  await drawClosest();
}
