// One line of the table, of each kind that selection.js makes.
import {columns, sortColumn} from "./columns.js";
import {button, html} from "./dom.js";
import {readingText} from "./figures.js";
import {followFirstLink} from "./links.js";
import {isAscending} from "./selection.js";
import {change, state} from "./state.js";
import {countOf, numberText} from "./words.js";

export const cellClass = (column) => (column.metric === undefined ? column.name : "number");

export const wideLine = (style, ...children) => html("tr", {class: style}, html("td", {colspan: columns.length}, children));

const rowLine = ({row}) => html("tr", {class: "entry opens", click: followFirstLink},
  columns.map((column) => html("td", {class: cellClass(column), "data-label": column.label}, column.cell(row))));

/** What a group ranks by, so that the order can be followed while it is collapsed. */
function rankText([first]) {
  const {metric, label} = sortColumn(state.sort);
  if (metric === undefined || first.values[metric] === null) return "";
  return `, ${label.toLowerCase()} ${isAscending(state) ? "from" : "up to"} ${readingText(first.values[metric], metric)}`;
}

function headingLine({group: {name, members, isOpen}}) {
  const violations = members.filter((row) => row.status === "violation").length;
  const exceptions = state.collapsed ? "opened" : "closed";
  const others = state[exceptions].filter((other) => other !== name);
  const toggle = () => change({[exceptions]: isOpen === state.collapsed ? others : [...others, name]}, "groups");
  return html("tr", {class: "group opens", click: toggle}, html("th", {colspan: columns.length, scope: "rowgroup"},
    button({class: "plain name", "aria-expanded": String(isOpen)}, name),
    html("small", {}, countOf(members.length, "entry", "entries"), rankText(members),
      violations > 0 && [", ", html("span", {class: "over"}, `${numberText(violations)} in violation`)])));
}

const restLine = ({group, count}) => wideLine("rest",
  button({class: "link", click: () => change({whole: [...state.whole, group.name]}, "groups")},
    `Show ${numberText(count)} more of this group`));

export const tableLine = (line) => ({row: rowLine, heading: headingLine, rest: restLine})[line.kind](line);
