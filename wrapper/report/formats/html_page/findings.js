// What was found in one kernel or template, with what to do next.
import {cutList} from "./cut_list.js";
import {parts, rows} from "./data.js";
import {badge, button, html} from "./dom.js";
import {kernelLink} from "./links.js";
import {capitalised, numberText} from "./words.js";

const FIRST_MESSAGES = 4;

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

function messageItem(message, isLinked) {
  const row = isLinked && rows[message.row];
  return html("li", {class: "finding"}, badge(message.severity), html("div", {},
    html("p", {class: "message"}, row ? kernelLink(row, {}, message.text) : message.text, " ",
      html("small", {class: "place"}, message.place)),
    message.details.map((line) => html("small", {class: "detail"}, parts[line]))));
}

/** The findings of each entry that a subject's messages stand for. They are drawn when they are first asked for. */
function entriesFold(numbers) {
  const fold = html("details", {}, html("summary", {}, `Each of the ${numberText(numbers.length)} entries`));
  const entryItem = (number) => subjectItem(rows[number].findings[0], true);
  fold.addEventListener("toggle", () => fold.append(...cutList(numbers, FIRST_MESSAGES, entryItem)), {once: true});
  return fold;
}

/** With `isLinked`, each message opens the page of its kernel. */
export const subjectItem = (subject, isLinked) => html("li", {class: "subject"},
  cutList(subject.messages, FIRST_MESSAGES, (number) => messageItem(parts[number], isLinked)),
  html("div", {class: "next"}, parts[subject.steps].map(stepLine), subject.rows.length > 1 && entriesFold(subject.rows)));
