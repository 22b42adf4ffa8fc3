// Links to a kernel's page. They name the kernel, not its row, so they also work in the next build's report.
import {addressOf} from "./address.js";
import {buildsById} from "./data.js";
import {html} from "./dom.js";
import {openKernel} from "./state.js";

/** "ID-sm_90", and "ID-sm_90-2" for a second build for that architecture. */
function keyOf(row) {
  const twins = buildsById.get(row.kernel.id).filter((other) => other.build.arch === row.build.arch);
  const ordinal = twins.indexOf(row) + 1;
  return `${row.kernel.id}-${row.build.arch}${ordinal > 1 ? `-${ordinal}` : ""}`;
}

export const rowWithKey = (key) => buildsById.get(key.split("-")[0])?.find((row) => keyOf(row) === key);

/** A listener for a link. A plain click keeps the rest of the view; the others are the browser's, for a new tab. */
export const onPlainClick = (act) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  act();
};

export function kernelLink(row, attributes, ...children) {
  const kernel = keyOf(row);
  return html("a", {href: addressOf({kernel}), click: onPlainClick(() => openKernel(kernel)), ...attributes}, ...children);
}

/** For an element that opens its first link wherever it is clicked, unless the click selected text. */
export function followFirstLink(event) {
  if (event.target.closest("a, button") || !getSelection().isCollapsed) return;
  const link = event.currentTarget.querySelector("a");
  link.focus({preventScroll: true});
  link.click();
}
