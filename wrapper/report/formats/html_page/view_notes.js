// The lines above the table: what it shows and in which order, and what its filters could not tell.
import {FIRST_VIEW} from "./address.js";
import {architectures, columns, sortColumn} from "./columns.js";
import {rows} from "./data.js";
import {$, button, html, setChildren} from "./dom.js";
import {isAscending} from "./selection.js";
import {change, state} from "./state.js";
import {countOf, numberText} from "./words.js";

const entriesText = (count) => countOf(count, "entry", "entries");

/** The text of the menu's choice in the state; undefined if that is the usual one, or not in this report. */
const choiceText = (name) => (state[name] ? [...$(`#${name}`).options].find(({value}) => value === state[name])?.text : undefined);

/** A link may come from another build's report. */
function ignoredChoices() {
  const isKnown = {
    arch: architectures.includes(state.arch), show: choiceText("show"), group: choiceText("group"),
    sort: columns.some(({name}) => name === state.sort),
  };
  return Object.keys(isKnown).filter((name) => state[name] && !isKnown[name]).map((name) => `${name}=${state[name]}`);
}

function warnings({unknowns, isFromPages}) {
  const ignored = ignoredChoices();
  return [
    ignored.length > 0 && `This report has no ${ignored.join(" or ")}, so that part of the link is ignored.`,
    isFromPages && "No name, place or badge matches. These entries have the text in their figures or on their pages.",
    ...[...unknowns].map(([unknown, untold]) => unknown.text(entriesText(untold.length), untold[0])),
  ].filter(Boolean);
}

function countText({count, unknowns}) {
  const untold = [...unknowns.values()].reduce((sum, {length}) => sum + length, 0);
  if (untold === rows.length) return `unknown for all ${entriesText(untold)}`;
  return `${numberText(count)} of ${entriesText(rows.length)}${untold > 0 ? `, and ${numberText(untold)} unknown` : ""}`;
}

function resetFilters() {
  const {filter, arch, show, page} = FIRST_VIEW;
  change({filter, arch, show, page});
  $("#filter").focus();
}

export const showAllButton = () => button({class: "link", click: resetFilters}, "Show all");

export function drawViewNotes(selection, page, pageCount) {
  const filters = [state.filter.trim() && `“${state.filter.trim()}”`, choiceText("arch"), choiceText("show")].filter(Boolean);
  const order = [
    `Sorted by ${sortColumn(state.sort).label}, ${isAscending(state) ? "ascending" : "descending"}`,
    selection.closedCount > 0 && `${countOf(selection.closedCount, "group")} collapsed`,
    pageCount > 1 && `page ${numberText(page)} of ${numberText(pageCount)}`,
  ];
  $("#count").textContent = countText(selection);
  setChildren($("#view"),
    filters.length > 0 && html("span", {id: "filters"}, html("strong", {}, `Filtered: ${filters.join(", ")}`), " ", showAllButton()),
    html("span", {id: "order"}, order.filter(Boolean).join(" · ")));
  setChildren($("#warnings"), warnings(selection).map((text) => html("p", {}, text)));
  $("#folding").hidden = !selection.isGrouped;
}
