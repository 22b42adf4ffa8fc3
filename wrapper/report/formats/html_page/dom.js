// Makes elements. Users' text only ever enters the page as text nodes and attribute values.

export const $ = (selector) => document.querySelector(selector);

/** Lists are flattened, and `false`, `null` and "" are left out, so that a child can have a condition. */
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An attribute that is a function listens to the event of its name; one that is `false` is left out. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...present(children));
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const setChildren = (node, ...children) => node.replaceChildren(...present(children));

export const button = (attributes, ...children) => html("button", {type: "button", ...attributes}, ...children);

export const badge = (tone, text = tone) => html("span", {class: `badge ${tone}`}, text);

export const note = (...children) => html("p", {class: "faint"}, ...children);
