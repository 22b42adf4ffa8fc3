// The part of a kernel's page on occupancy: where it stands, and how far the next steps are.
import {parts} from "./data.js";
import {html, note} from "./dom.js";
import {doubtAbout, growth, metricNumber} from "./figures.js";
import {plot, pointAt} from "./plot.js";
import {countOf, numberText, words} from "./words.js";

function distanceText(curve) {
  const {points, at, unit} = curve;
  const here = pointAt(curve, at);
  const [previous, [start], next] = [points[here - 1], points[here], points[here + 1]];
  const step = (amount, way, [, , blocks]) =>
    `${numberText(Math.abs(amount - at))} ${way}${at > 0 ? ` (${numberText(amount)})` : ""}: ${countOf(blocks, "block")}.`;
  return [`Now ${numberText(at)} ${unit}.`, previous && step(start - 1, "fewer", previous), next && step(next[0], "more", next)]
    .filter(Boolean).join(" ");
}

function stairsPlot(row, metricName, fields) {
  const change = growth(row, metricNumber(metricName));
  const curve = {...fields, isStairs: true, percent: row.launch.now[1], before: change ? fields.at - change : undefined};
  return plot({...curve, caption: distanceText(curve)});
}

function occupancyPlots(row) {
  const {launch} = row;
  const [threads, percent] = launch.now;
  const mostShared = Math.max(parts[launch.byShared].at(-1)[0] * 1.04, 48 * 1024);
  return [
    stairsPlot(row, "registers", {title: "registers per thread", unit: "registers", points: parts[launch.byRegisters],
      at: launch.registers, most: 256, tick: 64}),
    // A Triton kernel with other warps is other code, of which nothing is known.
    !row.triton && plot({title: "threads per block", unit: "threads", points: parts[launch.byBlockSize], at: threads, percent,
      most: 1024, tick: 256, caption: `The largest block that launches has ${launch.largestBlock} threads.`}),
    stairsPlot(row, "shared_memory", {title: "shared memory per block, KiB", unit: "bytes", points: parts[launch.byShared],
      at: launch.shared, most: mostShared, tick: (mostShared > 128 * 1024 ? 32 : 16) * 1024, scale: 1024}),
  ].filter(Boolean);
}

export function occupancyText({launch: {now: [threads, percent, blocks], assumed, limiter}}) {
  const premise = assumed ? `If a block had ${threads} threads` : `At ${threads} threads`;
  return `${premise}: ${countOf(blocks, "block")} per SM, ${percent}%, limited by ${words(limiter)}.`;
}

export function occupancySection(row) {
  const doubt = doubtAbout(row, metricNumber("occupancy"));
  const unknown = doubt && html("p", {id: "unknown-occupancy"}, `Unknown (?): ${doubt}.`);
  if (!row.launch) return unknown;
  const plots = occupancyPlots(row);
  const hasBefore = plots.some((each) => each.querySelector(".before"));
  return [
    unknown,
    html("p", {id: "launch"}, occupancyText(row)),
    note("The numbers on the curves are blocks per SM. The dot is this kernel", hasBefore && ", and the ring its baseline", "."),
    html("div", {class: "plots"}, plots),
  ];
}
