// The one state of the page. Controls call change(), the address follows, and the views draw from the state alone.
import {addressOf, FIRST_VIEW, viewAt} from "./address.js";

export let state = FIRST_VIEW;
const views = [];

function adopt(next) {
  state = next;
  views.forEach((draw) => draw());
}

/** Calls `draw` now, and after each change. */
export function watch(draw) {
  views.push(draw);
  draw();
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

export const openKernel = (kernel) => change({kernel}, "kernel");

/** Takes back the step that opened the kernel. */
export const closeKernel = () => history.back();

/** Where a link led straight to a kernel, this puts the table one step behind it, for Back and Close to go to. */
function followAddress() {
  const view = viewAt(location.hash);
  if (view.kernel && history.state?.step !== "kernel") {
    history.replaceState({step: null}, "", addressOf({...view, kernel: ""}));
    history.pushState({step: "kernel"}, "", addressOf(view));
  }
  adopt(view);
}

addEventListener("popstate", followAddress);
followAddress();
