// The one state of the page. Controls call change(), the address follows, and the views draw from the state alone.
import {addressOf, FIRST_VIEW, viewAt} from "./address.js";

export let state = viewAt(location.hash);
const views = [];

/** With `leadsToTable`, the table must come into view. */
function adopt(next, leadsToTable = false) {
  state = next;
  views.forEach((draw) => draw(leadsToTable));
}

const isFirstView = (view) => addressOf(view) === addressOf(FIRST_VIEW);

/** Calls `draw` now, and after each change. Its argument says whether a link has just led to the table. */
export function watch(draw) {
  views.push(draw);
  draw(!isFirstView(state));
}

/** Changes that follow each other under one `step`, such as the letters of a search, are one step for Back. */
export function change(fields, step = null) {
  const next = {...state, ...fields};
  if (step && history.state?.step === step) history.replaceState({step}, "", addressOf(next));
  else history.pushState({step}, "", addressOf(next));
  adopt(next);
}

/** The next change under `step` will be a step of its own. */
export function endStep(step) {
  if (history.state?.step === step) history.replaceState({step: null}, "");
}

/** Else a link led straight to it, and Back would leave the report. */
const kernelWasOpenedHere = () => history.state?.step === "kernel";

export const openKernel = (kernel) => change({kernel}, !state.kernel || kernelWasOpenedHere() ? "kernel" : null);

/** Closes the kernel, and brings the table into view. */
export function goToTable() {
  const next = {...state, kernel: ""};
  history.pushState({step: null}, "", addressOf(next));
  adopt(next, true);
}

export const closeKernel = () => (kernelWasOpenedHere() ? history.back() : goToTable());

// Only our own steps have a state, so an address without one was typed or linked to.
addEventListener("popstate", () => {
  const view = viewAt(location.hash);
  adopt(view, history.state === null && !isFirstView(view));
});
