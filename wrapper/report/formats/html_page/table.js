// The table: its headings, and one page of its lines.
import {addressOf} from "./address.js";
import {columns, sortColumn} from "./columns.js";
import {rows} from "./data.js";
import {$, button, html, setChildren} from "./dom.js";
import {drawColumnHelp, drawLegend} from "./legend.js";
import {isAscending, selectLines} from "./selection.js";
import {pause} from "./slices.js";
import {change, state, watch} from "./state.js";
import {cellClass, tableLine, wideLine} from "./table_lines.js";
import {drawViewNotes, showAllButton} from "./view_notes.js";
import {numberText} from "./words.js";

const PAGE_LINES = 50;

/** The address of what the table shows, or is working out. */
let tableAddress = null;
let drawingCount = 0;
let shownPage = 1;

function headingCell(column) {
  const sort = () => change({sort: column.name, reversed: sortColumn(state.sort) === column && !state.reversed, page: 1});
  return html("th", {scope: "col", class: cellClass(column)},
    button({class: "plain", click: sort}, column.label));
}

function markSortedColumn() {
  const order = isAscending(state) ? "ascending" : "descending";
  [...$("#kernels thead tr").cells].forEach((cell, i) => {
    if (columns[i] === sortColumn(state.sort)) cell.setAttribute("aria-sort", order);
    else cell.removeAttribute("aria-sort");
  });
}

function nothingLine({unknowns}) {
  const wanted = state.filter.trim() ? `“${state.filter.trim()}”` : "these choices";
  return wideLine("nothing", `No kernel ${unknowns.size > 0 ? "is known to match" : "matches"} ${wanted}. `, showAllButton());
}

/** The keyboard's focus stays on the line where it was. */
function drawLines(lines, selection) {
  const body = $("#kernels tbody");
  const focused = [...body.rows].findIndex((line) => line.contains(document.activeElement));
  const startsInGroup = lines[0]?.group && lines[0].kind !== "heading";
  setChildren(body, startsInGroup && tableLine({kind: "heading", group: lines[0].group}),
    lines.length > 0 ? lines.map(tableLine) : nothingLine(selection));
  body.rows[focused]?.querySelector("a, button").focus({preventScroll: true});
}

function drawPager(first, total) {
  const last = Math.min(first + PAGE_LINES, total);
  const rest = last < total ? `; ${numberText(total - last)} more` : "";
  $("#pager").hidden = total <= PAGE_LINES;
  $("#pager span").textContent = `Lines ${numberText(first + 1)} to ${numberText(last)}${rest}`;
  $("#previous").disabled = first === 0;
  $("#next").disabled = last === total;
}

/** Where the columns do not fit side by side, each row becomes a small card. */
function fitTable() {
  const table = $("#kernels");
  table.classList.remove("stacked");
  table.classList.toggle("stacked", table.offsetWidth > $(".controls").offsetWidth);
  table.style.setProperty("--headings", `${table.tHead.offsetHeight}px`);
}

async function drawTable() {
  const address = addressOf({...state, kernel: ""});
  if (address === tableAddress) return;
  tableAddress = address;
  $("#kernels").setAttribute("aria-busy", true);
  markSortedColumn();
  const drawing = ++drawingCount;
  const isLatest = () => drawing === drawingCount;
  const selection = await selectLines(state, isLatest);
  await pause();
  if (!isLatest()) return;

  const {lines, isGrouped} = selection;
  const pageCount = Math.ceil(lines.length / PAGE_LINES);
  shownPage = Math.max(Math.min(state.page, pageCount), 1);
  const first = (shownPage - 1) * PAGE_LINES;
  const shown = lines.slice(first, first + PAGE_LINES);
  drawLines(shown, selection);
  drawLegend(shown.map((line) => line.row).filter(Boolean));
  drawPager(first, lines.length);
  drawViewNotes(selection, shownPage, pageCount);
  $("#kernels").classList.toggle("grouped", isGrouped);
  fitTable();
  $("#kernels").setAttribute("aria-busy", false);
}

function moveInTable(event) {
  const line = event.target.closest("tr");
  const target = {ArrowDown: line.nextSibling, ArrowUp: line.previousSibling,
    Home: line.parentNode.firstChild, End: line.parentNode.lastChild}[event.key];
  if (target) {
    event.preventDefault();
    target.querySelector("a, button").focus();
  }
}

function turnPage(by) {
  change({page: shownPage + by});
  $("#kernels tbody :is(a, button)").focus({preventScroll: true});
  $("#all").scrollIntoView();
}

/** The keyboard goes on from there too. */
function bringIntoView() {
  $("#all").focus({preventScroll: true});
  $("#all").scrollIntoView();
}

export function startTable() {
  $("#all").hidden = rows.length === 0;
  $("#kernels thead").append(html("tr", {}, columns.map(headingCell)));
  $("#kernels tbody").addEventListener("keydown", moveInTable);
  $("#previous").addEventListener("click", () => turnPage(-1));
  $("#next").addEventListener("click", () => turnPage(1));
  addEventListener("resize", fitTable);
  drawColumnHelp();
  watch(async (leadsToTable) => {
    await drawTable();
    if (leadsToTable) bringIntoView();
  });
}
