// A long list that shows its first items, and says how many more there are.
import {button, html} from "./dom.js";
import {numberText} from "./words.js";

const MORE_AT_ONCE = 25;

export function cutList(items, first, itemOf) {
  const list = html("ol", {});
  const more = button({class: "more", click: () => {
    const [added] = extend(MORE_AT_ONCE);
    added.querySelector("a, button")?.focus();
  }});
  function extend(count) {
    const added = items.slice(list.children.length, list.children.length + count).map((item) => itemOf(item));
    list.append(...added);
    const left = items.length - list.children.length;
    more.hidden = left === 0;
    more.textContent = left > MORE_AT_ONCE ? `Show ${MORE_AT_ONCE} of ${numberText(left)} more` : `Show ${left} more`;
    return added;
  }
  extend(first);
  return [list, more];
}
