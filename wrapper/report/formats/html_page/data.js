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
export const findings = await readList("findings");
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
  const row = {findings: []};
  about.fields.forEach((field, i) => { row[field] = parts[numbers[i]]; });
  // The file that the page shows: where the kernel is written, else what was compiled.
  row.file = row.place.replace(/:\d+$/, "") || row.source;
  rows.push(row);
  addTo(buildsById, row.kernel.id, row);
});
await inSlices(findings, (finding) => rows[finding.row]?.findings.push(finding));

export const buildText = ({arch, variant}) => `${arch || "?"} ${variant}`.trim();

export const isNew = (row) => about.hasBaseline && !row.before && !row.build.provisional && row.status !== "skipped";

export const hazardsOf = (row) =>
  row.code?.causes.filter((cause) => cause.isPresent && !about.causes[cause.key].isAsset) ?? [];
