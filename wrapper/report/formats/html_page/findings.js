// A finding, with what to do next.
import {rows} from "./data.js";
import {badge, button, html} from "./dom.js";
import {kernelLink} from "./links.js";
import {capitalised} from "./words.js";

export function commandBox(command) {
  const code = html("code", {}, command);
  const copy = button({"aria-live": "polite", blur: () => { copy.textContent = "Copy"; }, click: () => {
    // Unlike navigator.clipboard, this also works on a page that a CI server sends over plain HTTP.
    getSelection().selectAllChildren(code);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }}, "Copy");
  return html("span", {class: "command"}, code, copy);
}

const stepLine = ({text, command}) =>
  html("p", {class: "step"}, html("span", {}, capitalised(text)), command && commandBox(command));

/** With `isLinked`, the message opens the page of its kernel. `extra` goes at the end. */
export function findingItem(finding, isLinked, extra = null) {
  const row = isLinked && rows[finding.row];
  return html("li", {class: "finding"}, badge(finding.severity), html("div", {},
    html("p", {class: "message"}, row ? kernelLink(row, {}, finding.message) : finding.message, " ",
      html("small", {class: "place"}, finding.place)),
    finding.details.map((line) => html("small", {class: "detail"}, line)),
    finding.steps.map(stepLine), extra));
}
