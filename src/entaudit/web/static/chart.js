// The dashboard's charts: an estimate with its band, by round or by the share that a cut-off keeps.

import { svg } from "./dom.js";
import { NOUN, bounds, count, writer } from "./words.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [560, 260, 54, 545, 10, 220];
const MOST_DOTS = 40;

function roundStep(span) {
  const power = 10 ** Math.floor(Math.log10(span / 5));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => span / step <= 6);
}

function ticks(low, high, step) {
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Each of `points` has `at`, its place along the axis, and an estimate with its bounds. `marks` are levels to rule. */
function bandChart({ points, xs, writeX, xTitle, low, high, marks, label, write }) {
  const ys = ticks(low, high, roundStep(high - low)), places = Math.max(2, -Math.floor(Math.log10(ys[1] - ys[0]) + 1e-9));
  const x = (at) => LEFT + ((RIGHT - LEFT) * at) / xs.at(-1);
  const y = (value) => BOTTOM - ((BOTTOM - TOP) * (Math.max(value, ys[0]) - ys[0])) / (ys.at(-1) - ys[0]);
  const line = (key) => points.map((point) => `${x(point.at)},${y(point[key])}`);
  const dot = (point) => [
    svg("line", { class: "whisker", x1: x(point.at), x2: x(point.at), y1: y(point.low), y2: y(point.high) }),
    svg("circle", { class: point.chosen ? "chosen" : null, cx: x(point.at), cy: y(point.estimate), r: point.chosen ? 5.5 : 3.5 },
      svg("title", {}, `${write(point.estimate)}, ${bounds(point, write)}`)),
  ];
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ys.map((value) => [
      svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
      svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, value.toFixed(places)),
    ]),
    xs.map((at) => svg("text", { x: x(at), y: BOTTOM + 18, "text-anchor": "middle" }, writeX(at))),
    svg("text", { x: (LEFT + RIGHT) / 2, y: HEIGHT - 3, "text-anchor": "middle" }, xTitle),
    svg("polygon", { class: "band", points: [...line("high"), ...line("low").reverse()].join(" ") }),
    marks.map((mark) => svg("line", { class: "threshold", x1: LEFT, x2: RIGHT, y1: y(mark), y2: y(mark) })),
    svg("polyline", { class: "line", points: line("estimate").join(" ") }),
    points.filter((point) => point.chosen || points.length <= MOST_DOTS).map(dot),
  );
}

export function convergenceChart(history, status) {
  const marks = [status.at_least ?? (status.versus && 0)].filter(Number.isFinite);
  const low = Math.min(...history.map((point) => point.low), ...marks, 0.95);
  const most = Math.max(history.at(-1).judged, 10);
  return bandChart({
    points: history.map((point) => ({ ...point, at: point.judged })),
    xs: ticks(0, most, roundStep(most)),
    writeX: count,
    xTitle: NOUN === "link" ? "Links counted" : "Passages counted",
    low,
    high: Math.max(...history.map((point) => point.high), ...marks, low + 50 / 10 ** (status.versus ? status.places + 1 : 3)),
    marks,
    label: `The interval against the ${NOUN}s counted`,
    write: writer(status),
  });
}

export function cutOffChart(curve, status) {
  // The strictest cut-offs have so few verdicts that their band would flatten the rest.
  const least = Math.min(...curve.slice(Math.floor(curve.length / 10)).map((point) => point.estimate), curve.at(-1).low, status.at_least);
  return bandChart({
    points: curve.map((point) => ({ ...point, at: point.kept, chosen: point.score === status.cut_off })),
    xs: [0, 0.2, 0.4, 0.6, 0.8, 1],
    writeX: (kept) => `${Math.round(100 * kept)}%`,
    xTitle: "Share of the links kept, from the best score",
    low: Math.max(least - 0.05, 0),
    high: 1,
    marks: [status.at_least],
    label: "The accuracy of the kept links against the share kept",
    write: writer(status),
  });
}
