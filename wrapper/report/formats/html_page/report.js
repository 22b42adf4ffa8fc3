"use strict";
// Shows the data that html_data.cpp writes. Users' text only ever enters the page as text nodes.

const ROWS_AT_ONCE = 100;
const GROUP_PREVIEW = 8;
const STATUSES = ["skipped", "ignored", "ok", "excused", "warning", "violation"];

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const {metrics, hasBudget, hasBaseline} = data.about;
const metricIndex = (name) => metrics.findIndex((metric) => metric.name === name);
const rows = data.rows.map((indices) => {
  const row = {findings: []};
  data.fields.forEach((field, i) => { row[field] = data.parts[indices[i]]; });
  return row;
});
data.findings.forEach((finding) => rows[finding.row]?.findings.push(finding));

// ---- Building blocks

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const numbers = new Intl.NumberFormat("en");
const natural = new Intl.Collator("en", {numeric: true}).compare;
const countOf = (count, one, many = `${one}s`) => `${numbers.format(count)} ${count === 1 ? one : many}`;
const words = (name) => name.replaceAll("_", " ").replace(/ sm$/, " SM");
const badge = (tone) => html("span", {class: `badge ${tone}`}, tone);
const isLowerBound = Array.isArray;
const valueOf = (reading) => (isLowerBound(reading) ? reading[0] : reading);

function readingText(reading, m) {
  if (reading === null) return "?";
  return `${isLowerBound(reading) ? "≥ " : ""}${numbers.format(valueOf(reading))}${metrics[m].unit}`;
}

/** The growth since the baseline; zero unless both figures are exact. */
function growth(row, m) {
  const [before, now] = [row.before?.[m], row.values[m]];
  return typeof before === "number" && typeof now === "number" ? now - before : 0;
}

function changeMark(row, m) {
  const change = growth(row, m);
  return change !== 0 && html("span",
    {class: `change ${change > 0 ? "worse" : "better"}`, title: "Against the baseline"},
    `${change > 0 ? "+" : "−"}${numbers.format(Math.abs(change))}`);
}

function figure(row, m) {
  const [value, limit] = [valueOf(row.values[m]), row.limits[m]];
  const over = value !== null && limit !== null && (metrics[m].isMinimum ? value < limit : value > limit);
  const tone = over && row.findings.length > 0 ? "over" : value ? "" : "faint";
  return html("span", {class: tone}, readingText(row.values[m], m));
}

function headroom(row) {
  if (!row.tightest) return null;
  const {metric, left, used} = row.tightest;
  const judged = ["violation", "warning", "ok"].includes(row.status);
  const tone = !judged ? row.status : used > 1 ? "worse" : used >= 0.9 ? "near" : "ok";
  const bar = html("span", {style: `width: ${Math.min(used, 1) * 100}%`});
  const side = left >= 0 ? "to spare" : metrics[metric].isMinimum ? "under" : "over";
  return html("span", {class: `headroom ${tone}`}, html("span", {class: "bar"}, bar),
    html("small", {}, `${words(metrics[metric].name)}: ${readingText(Math.abs(left), metric)} ${side}`));
}

const isNew = (row) => hasBaseline && !row.before && !row.build.provisional && row.status !== "skipped";
const buildText = ({arch, variant}) => [arch || "?", variant].join(" ").trim();
const opener = (row, text, style) =>
  html("button", {type: "button", class: `plain ${style}`, click: () => showDetail(row)}, text);

function findingItem(finding, inDetail) {
  const row = inDetail ? null : rows[finding.row];
  const lines = inDetail ? finding.details : [[finding.place, ...finding.details].filter(Boolean).join(" · ")];
  return html("li", {}, badge(finding.severity), html("div", {},
    row ? opener(row, finding.message, "") : finding.message,
    lines.map((line) => html("small", {}, line)),
    !row && finding.accept && html("small", {}, "If this is intended, run ", html("code", {}, finding.accept))));
}

// ---- The first screen

function showFindings(count) {
  const list = $("#findings ol");
  const first = list.children.length;
  list.append(...data.findings.slice(first, first + count).map((finding) => findingItem(finding, false)));
  const left = data.findings.length - list.children.length;
  $("#findings").hidden = data.findings.length === 0;
  Object.assign($("#findings .more"), {hidden: left === 0, textContent: `Show more (${numbers.format(left)} left)`});
  return list.children[first];
}

function showClosest() {
  const within = rows.filter((row) => row.tightest && row.tightest.used <= 1 && row.status === "ok");
  within.sort((a, b) => b.tightest.used - a.tightest.used);
  $("#closest").hidden = within.length === 0;
  $("#closest ol").append(...within.slice(0, 5).map((row) => html("li", {},
    html("div", {}, opener(row, row.name.short, "name"), html("small", {}, buildText(row.build))), headroom(row))));
}

// ---- The table

/** Each column's `key` is what it sorts by, null last; the first click sorts the worst to the top. */
function tableColumns() {
  const byText = (text) => {
    let ranks;
    return (row) => {
      ranks ??= new Map([...new Set(rows.map(text))].sort(natural).map((value, rank) => [value, rank]));
      return ranks.get(text(row));
    };
  };
  const usual = ["registers", "spill_bytes", "stack", "shared_memory", "occupancy", data.about.sortedBy];
  const limits = [...new Set(rows.map((row) => row.limits))];
  const metricColumns = metrics.map((metric, m) => ({
    name: metric.name, title: metric.help, style: "number", ascending: metric.isMinimum,
    wanted: limits.some((set) => set[m] !== null) ||
      (usual.includes(metric.name) && rows.some((row) => row.values[m] !== null || !metric.isMinimum)),
    key: (row) => valueOf(row.values[m]), cell: (row) => [changeMark(row, m), figure(row, m)],
  }));
  return [
    {name: "kernel", wanted: true, ascending: true, key: byText((row) => row.name.full),
      cell: (row) => [opener(row, row.name.short, "name"), row.name.isFunction && html("small", {}, " function"),
        isNew(row) && [" ", badge("new")]]},
    {name: "built_for", wanted: true, ascending: true, key: byText((row) => buildText(row.build)),
      cell: (row) => [buildText(row.build), row.build.provisional && html("small", {}, " provisional")]},
    ...metricColumns,
    {name: "headroom", title: "The limit that the kernel is nearest to.", wanted: rows.some((row) => row.tightest),
      key: (row) => row.tightest?.used ?? null, cell: headroom},
    {name: "status", wanted: hasBudget, cell: (row) => badge(row.status),
      key: (row) => STATUSES.indexOf(row.status) + Math.min(row.tightest?.used ?? 0, 9) / 10},
  ].filter((column) => column.wanted);
}

const columns = tableColumns();
const spillBytes = metricIndex("spill_bytes");
const SHOW = {
  all: () => true,
  findings: (row) => row.findings.length > 0,
  spills: (row) => valueOf(row.values[spillBytes]) > 0,
  changed: (row) => isNew(row) || metrics.some((_, m) => growth(row, m) !== 0),
};
const GROUPS = {source: (row) => row.source || "(source unknown)", template: (row) => row.name.template};
const table = {column: null, ascending: false, sorted: rows, groups: new Map(), shown: new Map(), lines: 0};

function sortBy(column) {
  table.ascending = table.column === column ? !table.ascending : Boolean(column.ascending);
  table.column = column;
  const sign = table.ascending ? 1 : -1;
  table.sorted = rows.map((row) => [column.key(row), row])
    .sort(([a], [b]) => (a === null || b === null ? (a === null) - (b === null) : sign * (a - b)))
    .map(([, row]) => row);
  columns.forEach((other) => other.heading.removeAttribute("aria-sort"));
  column.heading.setAttribute("aria-sort", table.ascending ? "ascending" : "descending");
  applyFilters();
}

/** Groups come in the order of their first rows, so the worst is still at the top. */
function applyFilters() {
  const terms = $("#filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [arch, show, groupOf] = [$("#arch").value, SHOW[$("#show").value], GROUPS[$("#group").value]];
  const matches = (row) => {
    row.name.lower ??= row.name.full.toLowerCase();
    return terms.every((term) => row.name.lower.includes(term) || row.source.toLowerCase().includes(term));
  };
  const kept = table.sorted.filter((row) => (!arch || row.build.arch === arch) && show(row) && matches(row));
  Object.assign(table, {groups: new Map(), shown: new Map(), lines: ROWS_AT_ONCE});
  for (const row of kept) {
    const name = groupOf ? groupOf(row) : "";
    if (!table.groups.has(name)) table.groups.set(name, []);
    table.groups.get(name).push(row);
  }
  $("#count").textContent = `${numbers.format(kept.length)} of ${countOf(rows.length, "entry", "entries")}`;
  $("#kernels").classList.toggle("grouped", Boolean(groupOf));
  drawTable();
}

/** The table's lines, each as a function that makes it. Only those that are shown are made. */
function* tableLines() {
  const grouped = $("#group").value !== "";
  const wide = (style, ...children) => html("tr", {class: style},
    html(style ? "th" : "td", {colspan: columns.length}, ...children));
  for (const [name, members] of table.groups) {
    const usual = table.groups.size === 1 ? members.length : GROUP_PREVIEW;
    const shown = table.shown.get(name) ?? usual;
    const showing = (count) => (event) => {
      table.shown.set(name, count);
      drawTable(event.target.closest("tr").sectionRowIndex);
    };
    if (grouped) {
      yield () => {
        const violations = members.filter((row) => row.status === "violation").length;
        return wide("group",
          html("button", {type: "button", class: "plain name", "aria-expanded": shown > 0,
            click: showing(shown ? 0 : usual)}, name),
          html("small", {}, countOf(members.length, "entry", "entries"),
            violations > 0 && [", ", html("span", {class: "over"}, `${numbers.format(violations)} in violation`)]));
      };
    }
    for (const row of members.slice(0, shown)) {
      yield () => html("tr", {class: "entry"},
        columns.map((column) => html("td", {class: column.style ?? ""}, column.cell(row))));
    }
    if (shown > 0 && shown < members.length) {
      yield () => wide("", html("button", {type: "button", class: "plain faint", click: showing(shown + ROWS_AT_ONCE)},
        `Show more of this group (${numbers.format(members.length - shown)} left)`));
    }
  }
}

function drawTable(focusLine) {
  const lines = [];
  let more = false;
  for (const make of tableLines()) {
    more = lines.length === table.lines;
    if (more) break;
    lines.push(make());
  }
  $("#kernels tbody").replaceChildren(...lines);
  $("#more-rows").hidden = !more;
  lines[focusLine]?.querySelector("button").focus();
}

function moveInTable(event) {
  const line = event.target.closest("tr");
  const target = {ArrowDown: line.nextSibling, ArrowUp: line.previousSibling,
    Home: line.parentNode.firstChild, End: line.parentNode.lastChild}[event.key];
  if (target) {
    event.preventDefault();
    target.querySelector("button").focus();
  }
}

function startTable() {
  for (const column of columns) {
    const label = words(column.name).replace(/^./, (letter) => letter.toUpperCase());
    column.heading = html("th", {scope: "col", class: column.style ?? "", title: column.title ?? ""},
      html("button", {type: "button", class: "plain", click: () => sortBy(column)}, label));
  }
  $("#kernels thead").append(html("tr", {}, columns.map((column) => column.heading)));
  const architectures = [...new Set(rows.map((row) => row.build.arch))].filter(Boolean).sort(natural);
  $("#arch").append(...architectures.map((arch) => html("option", {}, arch)));
  $("#show [value=changed]").disabled = !hasBaseline;
  if (!rows.some((row) => row.source)) $("#group").value = "template";
  $("#filter").addEventListener("input", applyFilters);
  ["#arch", "#show", "#group"].forEach((id) => $(id).addEventListener("change", applyFilters));
  $("#kernels tbody").addEventListener("keydown", moveInTable);
  fill($("#more-rows"), {click: () => {
    table.lines += ROWS_AT_ONCE;
    drawTable(table.lines - ROWS_AT_ONCE);
  }}, ["Show more"]);
  const first = data.about.sortedBy ?? (hasBudget ? "status" : "registers");
  sortBy(columns.find((column) => column.name === first) ?? columns[0]);
}

// ---- One kernel

/** `points` are [amount, per cent, blocks]; on `stairs`, each holds up to the next. */
function plot({title, points, stairs, at, percent, most, tick, label, caption}) {
  const x = (amount) => 38 + (266 * Math.min(amount, most)) / most;
  const y = (share) => 146 - share * 1.2;
  const corners = points.flatMap(([amount, share], i) =>
    (stairs ? [[amount, share], [points[i + 1]?.[0] ?? most, share]] : [[amount, share]]));
  const ticks = Array.from({length: Math.floor(most / tick) + 1}, (_, i) => i * tick);
  return html("figure", {},
    svg("svg", {viewBox: "0 0 320 170", role: "img", "aria-label": `Occupancy against ${title}. ${caption}`},
      svg("text", {x: 0, y: 11, "font-weight": 600}, title),
      [0, 25, 50, 75, 100].map((share) => [svg("line", {x1: x(0), x2: x(most), y1: y(share), y2: y(share)}),
        svg("text", {x: 33, y: y(share) + 4, "text-anchor": "end"}, `${share}%`)]),
      ticks.map((amount) => svg("text", {x: x(amount), y: 163, "text-anchor": "middle"}, label(amount))),
      svg("polyline", {points: corners.map(([amount, share]) => `${x(amount)},${y(share)}`).join(" ")}),
      svg("circle", {cx: x(at), cy: y(percent), r: 5})),
    html("figcaption", {}, caption));
}

function stepCaption(points, at, unit) {
  const here = points.findLastIndex(([amount]) => amount <= at);
  const [previous, present, next] = [points[here - 1], points[here], points[here + 1]];
  const amount = (value) => `${numbers.format(value)} ${unit}`;
  return [`Now ${amount(at)}.`,
    previous && `At ${amount(present[0] - 1)}: ${countOf(previous[2], "block")}.`,
    next && `At ${amount(next[0])}: ${countOf(next[2], "block")}.`].filter(Boolean).join(" ");
}

function occupancySection(launch) {
  if (!launch) return html("p", {class: "faint"}, "Not known: it needs a kernel's figures and a known architecture.");
  const [threads, percent, blocks] = launch.now;
  const [byRegisters, byBlockSize, byShared] =
    [launch.byRegisters, launch.byBlockSize, launch.byShared].map((part) => data.parts[part]);
  const mostShared = Math.max(byShared.at(-1)[0] * 1.04, 49152);
  return [
    html("p", {id: "launch"}, `At ${threads} threads`, launch.assumed && " (assumed: nothing declares a block size)",
      `: ${countOf(blocks, "block")} per SM, ${percent}%, limited by ${words(launch.limiter)}.`),
    html("div", {class: "plots"},
      plot({title: "registers per thread", points: byRegisters, stairs: true, at: launch.registers, percent,
        most: 256, tick: 64, label: String, caption: stepCaption(byRegisters, launch.registers, "registers")}),
      plot({title: "threads per block", points: byBlockSize, at: threads, percent, most: 1024, tick: 256,
        label: String, caption: `The largest block that launches has ${launch.largestBlock} threads.`}),
      plot({title: "shared memory per block, KiB", points: byShared, stairs: true, at: launch.shared, percent,
        most: mostShared, tick: mostShared > 131072 ? 32768 : 16384, label: (bytes) => String(bytes / 1024),
        caption: stepCaption(byShared, launch.shared, "bytes")})),
  ];
}

function plainTable(id, headings, lines) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell, i) => html(tag, {class: i ? "number" : ""}, cell)));
  return html("div", {class: "scroll"}, html("table", {id}, html("thead", {}, line("th", headings)),
    html("tbody", {}, lines.map((cells) => line("td", cells)))));
}

function spillSection(row) {
  if (row.sites.length === 0 && !SHOW.spills(row)) return null;
  return [html("h3", {}, "Spill lines"), row.sites.length === 0
    ? html("p", {class: "faint"}, "None are known. Compile with -lineinfo to get them; it does not change the code.")
    : plainTable("spills", ["Line", "Stores", "Loads", "In a loop"], row.sites.map((site) => [
      html("code", {}, site.place), `${site.stores} B`, `${site.loads} B`,
      {true: "yes", false: "no"}[site.inLoop] ?? "?"]))];
}

function showDetail(row) {
  const dialog = $("#detail");
  const optional = (reading, m) => (reading === null || reading === undefined ? "" : readingText(reading, m));
  const facts = [row.place || row.source, buildText(row.build), row.build.toolkit && `CUDA ${row.build.toolkit}`];
  dialog.replaceChildren(html("div", {},
    html("div", {class: "title"}, html("h2", {id: "detail-name"}, html("code", {}, row.name.full)),
      html("button", {type: "button", autofocus: "", click: () => dialog.close()}, "Close")),
    html("p", {class: "faint"}, facts.filter(Boolean).join(" · "), " ", hasBudget && badge(row.status)),
    row.findings.length > 0 && html("ol", {}, row.findings.map((finding) => findingItem(finding, true))),
    html("h3", {}, "Occupancy"), occupancySection(row.launch), spillSection(row),
    html("h3", {}, "Figures"),
    plainTable("figures", ["Metric", "Now", "Limit", "Baseline"], metrics.map((metric, m) => [
      html("span", {title: metric.help}, words(metric.name)), [changeMark(row, m), figure(row, m)],
      optional(row.limits[m], m), optional(row.before?.[m], m)]))));
  dialog.showModal();
  dialog.scrollTop = 0;
}

// ---- The page

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (dark) => {
    document.documentElement.classList.toggle("dark", dark);
    $("#theme").setAttribute("aria-pressed", dark);
  };
  system.addEventListener("change", () => choose(system.matches));
  $("#theme").addEventListener("click", () => choose(!document.documentElement.classList.contains("dark")));
  choose(system.matches);
}

startTheme();
showFindings(4);
showClosest();
startTable();
$("#findings .more").addEventListener("click", () => showFindings(50).querySelector("button")?.focus());
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== $("#filter") && !$("#detail").open) {
    event.preventDefault();
    $("#filter").focus();
  }
});
