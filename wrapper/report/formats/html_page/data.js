// Reads what html_data.cpp writes. A row is one kernel as built for one architecture.
import {inSlices} from "./slices.js";

async function readList(name) {
  const items = [];
  const elements = document.querySelectorAll(`script[data-list=${name}]`);
  await inSlices(elements, (element) => items.push(...JSON.parse(element.textContent)), 1);
  return items;
}

export const [about] = await readList("about");
export const {metrics} = about;
export const parts = await readList("parts");
/** What was found in each kernel or template, worst first. A row's own `findings` are a list of the same form. */
export const subjects = await readList("subjects");
export const rows = [];
/** The rows of each kernel, by its id. */
export const buildsById = new Map();

/** Adds `item` to the list that `lists` has for `key`. */
export function addTo(lists, key, item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

await inSlices(await readList("rows"), (numbers) => {
  const row = {};
  about.fields.forEach((field, i) => { row[field] = parts[numbers[i]]; });
  // The file that the page shows: where the kernel is written, else what was compiled.
  row.file = row.place.replace(/:\d+$/, "") || row.source;
  rows.push(row);
  addTo(buildsById, row.kernel.id, row);
});

const [sourceByHash, repeatedHashes] = [new Map(), new Set()];
await inSlices(rows, ({kernel: {hash}, source}) => {
  if (!sourceByHash.has(hash)) sourceByHash.set(hash, source);
  else if (sourceByHash.get(hash) !== source) repeatedHashes.add(hash);
});

/** The label of a row's kernel, with its source if another source has a kernel of that name. */
export const titleOf = ({kernel, source}) =>
  (source && repeatedHashes.has(kernel.hash) ? `${kernel.label} in ${source}` : kernel.label);

export const buildText = ({arch, variant}) => `${arch || "?"} ${variant}`.trim();

/** What tells a row from the other builds of its kernel. */
export function buildTitle(row) {
  const text = buildText(row.build);
  const alike = buildsById.get(row.kernel.id).filter((other) => buildText(other.build) === text);
  const copies = alike.filter((other) => other.build.toolkit === row.build.toolkit);
  const toolkit = copies.length < alike.length ? `, ${row.build.toolkit || "toolkit unknown"}` : "";
  return text + toolkit + (copies.length > 1 ? ` (copy ${copies.indexOf(row) + 1})` : "");
}

export const hazardsOf = (row) =>
  row.code?.causes.filter((cause) => cause.isPresent && !about.causes[cause.key].isAsset) ?? [];
