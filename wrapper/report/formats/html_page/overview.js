// The two cards above the table: the findings, and the kernels that are closest to a limit.
import {cutList} from "./cut_list.js";
import {about, buildTitle, rows, subjects, titleOf} from "./data.js";
import {$, html, note} from "./dom.js";
import {headroom} from "./figures.js";
import {commandBox, subjectItem} from "./findings.js";
import {followFirstLink, kernelLink} from "./links.js";
import {inSlices} from "./slices.js";
import {numberText} from "./words.js";

const MESSAGES_ABOVE_TABLE = 3;
const CLOSEST_SHOWN = 5;

/** As many as leave the table in reach. */
function firstSubjectCount() {
  let [count, messages] = [0, 0];
  while (count < subjects.length && messages < MESSAGES_ABOVE_TABLE) messages += subjects[count++].messages.length;
  return count;
}

function drawFindings() {
  $("#findings h2").append(" ", html("small", {}, numberText(about.findingCount)));
  $("#findings").append(...cutList(subjects, firstSubjectCount(), (subject) => subjectItem(subject, true)));
  $("#findings").hidden = subjects.length === 0;
}

const closeItem = (row) => html("li", {class: "opens", click: followFirstLink},
  html("div", {}, kernelLink(row, {class: "name"}, titleOf(row)), " ", html("small", {}, buildTitle(row))),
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
    $("#closest").append(note(`The table has ${numberText(count - closest.length)} more within the limits.`));
  }
  $("#closest").hidden = count === 0;
}

export async function drawOverview() {
  if (!about.hasBudget && rows.length > 0) {
    $("#summary").after(html("p", {class: "step"}, html("span", {}, "Nothing is enforced. To start, run"),
      commandBox(`kernel-budget init ${about.inputs}`)));
  }
  drawFindings();
  await drawClosest();
}
