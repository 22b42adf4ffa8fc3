// One plot of occupancy. Its points are [amount, per cent, blocks]; on stairs, each holds up to the next.
import {html, svg} from "./dom.js";
import {countOf, numberText} from "./words.js";

const PLOT = {width: 320, height: 170, left: 38, right: 306, bottom: 146, top: 22};
/** The least distance between two counts of blocks on a curve. */
const LABEL_WIDTH = 18;

const plotX = (curve, amount) => PLOT.left + ((PLOT.right - PLOT.left) * Math.min(amount, curve.most)) / curve.most;
const plotY = (percent) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * percent) / 100;

/** The amount up to which point `i` holds, and the middle of that stretch. */
const stretchEnd = ({points, isStairs, most}, i) => (isStairs ? points[i + 1]?.[0] ?? most : points[i][0]);
const stretchMiddle = (curve, i) => plotX(curve, (curve.points[i][0] + stretchEnd(curve, i)) / 2);

function axes(curve) {
  const ticks = Array.from({length: Math.floor(curve.most / curve.tick) + 1}, (_, i) => i * curve.tick);
  return [
    [0, 25, 50, 75, 100].map((percent) => [
      svg("line", {x1: PLOT.left, x2: PLOT.right, y1: plotY(percent), y2: plotY(percent)}),
      svg("text", {x: PLOT.left - 5, y: plotY(percent) + 4, "text-anchor": "end"}, `${percent}%`)]),
    ticks.map((amount) =>
      svg("text", {x: plotX(curve, amount), y: PLOT.bottom + 17, "text-anchor": "middle"}, amount / (curve.scale ?? 1))),
  ];
}

/** The number of blocks above the curve, wherever it changes and there is room. */
function blockLabels(curve) {
  let last = {x: -Infinity};
  return curve.points.map(([, percent, blocks], i) => {
    const x = stretchMiddle(curve, i);
    if (x - last.x < LABEL_WIDTH || blocks === last.blocks) return null;
    last = {x, blocks};
    return svg("text", {class: "blocks", x, y: plotY(percent) - 7, "text-anchor": "middle"}, blocks);
  });
}

function pointText({points, isStairs, unit}, i) {
  const [amount, percent, blocks] = points[i];
  const upTo = points[i + 1] ? `–${numberText(points[i + 1][0] - 1)}` : " or more";
  return `${numberText(amount)}${isStairs ? upTo : ""} ${unit}: ${countOf(blocks, "block")}, ${percent}%`;
}

export function pointAt({points, isStairs}, amount) {
  const reach = isStairs ? 0 : (points[1][0] - points[0][0]) / 2;
  return Math.max(points.findLastIndex(([start]) => start - reach <= amount), 0);
}

/** Makes the pointer and the arrow keys pick a point, whose values `readout` then gives. */
function addReading(picture, readout, curve) {
  const cursor = svg("line", {class: "cursor", y1: PLOT.top, y2: PLOT.bottom});
  let picked = 0;
  const pick = (i, x) => {
    picked = i;
    readout.textContent = pointText(curve, i);
    ["x1", "x2"].forEach((end) => cursor.setAttribute(end, x));
  };
  const pickPresent = () => pick(pointAt(curve, curve.at), plotX(curve, curve.at));
  picture.addEventListener("pointermove", ({clientX}) => {
    const box = picture.getBoundingClientRect();
    const x = Math.min(Math.max(((clientX - box.left) * PLOT.width) / box.width, PLOT.left), PLOT.right);
    pick(pointAt(curve, ((x - PLOT.left) / (PLOT.right - PLOT.left)) * curve.most), x);
  });
  picture.addEventListener("pointerleave", pickPresent);
  picture.addEventListener("keydown", ({key}) => {
    const i = picked + ({ArrowLeft: -1, ArrowRight: 1}[key] ?? 0);
    if (i !== picked && curve.points[i]) pick(i, stretchMiddle(curve, i));
  });
  picture.prepend(cursor);
  pickPresent();
}

/** The kernel is `at` an amount and a `percent`; `before` is the baseline's amount, if that differs. */
export function plot(curve) {
  const corners = curve.points.flatMap(([amount, percent], i) =>
    [amount, stretchEnd(curve, i)].map((each) => `${plotX(curve, each)},${plotY(percent)}`));
  const dot = (style, amount, percent) => svg("circle", {class: style, cx: plotX(curve, amount), cy: plotY(percent), r: 4.5});
  const picture = svg("svg",
    {viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", tabindex: 0, "aria-label": `Occupancy against ${curve.title}`},
    axes(curve), svg("polyline", {points: corners.join(" ")}), blockLabels(curve),
    curve.before !== undefined && dot("before", curve.before, curve.points[pointAt(curve, curve.before)][1]),
    dot("now", curve.at, curve.percent));
  const readout = html("output", {});
  addReading(picture, readout, curve);
  return html("figure", {}, html("h4", {}, curve.title), picture, readout, html("figcaption", {}, curve.caption));
}
