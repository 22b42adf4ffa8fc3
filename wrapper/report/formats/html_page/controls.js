// The search box, the menus and the buttons above the table.
import {architectures} from "./columns.js";
import {$, html} from "./dom.js";
import {change, endStep, state, watch} from "./state.js";

const MENUS = ["arch", "show", "group"];

function drawControls() {
  if ($("#filter").value !== state.filter) $("#filter").value = state.filter;
  for (const name of MENUS) {
    const menu = $(`#${name}`);
    menu.value = state[name];
    // An address may name a choice that this report lacks. The table then ignores it too, and says so.
    menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  }
}

function focusFilterOnSlash(event) {
  if (event.key === "/" && event.target !== $("#filter") && !$("#detail").open) {
    event.preventDefault();
    $("#filter").focus();
    $("#filter").select();
  }
}

const foldAll = (collapsed) => change({collapsed, closed: [], opened: [], page: 1}, "groups");

export function startControls() {
  $("#arch").append(...architectures.map((arch) => html("option", {}, arch)));
  $("#filter").addEventListener("input", () => change({filter: $("#filter").value, page: 1}, "filter"));
  $("#filter").addEventListener("change", () => endStep("filter"));
  for (const name of MENUS) {
    $(`#${name}`).addEventListener("change", (event) => change({[name]: event.target.value, page: 1}));
  }
  $("#collapse-all").addEventListener("click", () => foldAll(true));
  $("#expand-all").addEventListener("click", () => foldAll(false));
  document.addEventListener("keydown", focusFilterOnSlash);
  watch(drawControls);
}
