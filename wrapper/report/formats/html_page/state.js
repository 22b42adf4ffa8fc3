// The one state of the page. Controls call change(), the address follows, and the views draw from the state alone.
import {addressOf, viewAt} from "./address.js";

export let state = viewAt(location.hash);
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

export const openKernel = (kernel) => change({kernel}, "kernel");

/** Takes back the step that opened the kernel, unless a link led straight to it. */
export function closeKernel() {
  if (history.state?.step === "kernel") history.back();
  else change({kernel: ""});
}

addEventListener("popstate", () => adopt(viewAt(location.hash)));
