"use strict";

const COLOURS = ["#3b82d6", "#e8853d", "#2fa36b", "#d1495b", "#9a6fd6", "#a58052", "#d264a8", "#2aa5ad"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star", "pentagon"];
// A library keeps its colour and its marker in all charts of a page.
const curveNames = [];

function styled({ name, x, y, low, high, text }) {
  const library = name.replace(/:eager$/, "");
  if (!curveNames.includes(library)) curveNames.push(library);
  const turn = curveNames.indexOf(library) % COLOURS.length;
  const bars = { array: high.map((end, i) => end - y[i]), arrayminus: low.map((end, i) => y[i] - end) };
  return {
    name, x, y, text,
    mode: "lines+markers",
    line: { width: 1.5, color: COLOURS[turn] },
    marker: { size: 8, symbol: SYMBOLS[turn] },
    error_y: { ...bars, visible: low.some((end, i) => end < y[i]), thickness: 1, width: 2 },
    hovertemplate: "%{text}: %{y:.3g}",
  };
}

// In logarithms, as Plotly takes it, with room for the markers.
function logRange(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map(Math.log10);
  const room = Math.max(0.08 * (high - low), 0.02);
  return [low - room, high + room];
}

// Plotly's own ticks on a short logarithmic axis run into each other.
function ticksFor(ratios) {
  const span = Math.max(...ratios) / Math.min(...ratios);
  const steps = span > 300 ? [1] : span > 4 ? [1, 2, 5] : span > 1.6 ? [1, 1.5, 2, 3, 4, 5, 7] : [1, 1.1, 1.2, 1.4, 1.6, 7, 8, 9];
  return [-4, -3, -2, -1, 0, 1, 2, 3, 4, 5].flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
}

function draw(chart) {
  const curves = JSON.parse(chart.dataset.figure);
  const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
  const axis = (title) => ({ title: { text: title }, gridcolor: colour("--rule"), automargin: true, fixedrange: true });
  const sizes = [...new Set(curves.flatMap((curve) => curve.x))];
  const along = chart.dataset.x ? { type: "log", range: logRange(sizes), tickvals: sizes } : { type: "date", nticks: 5 };
  const ratios = [1, ...curves.flatMap((curve) => [...curve.low, ...curve.high])];
  const layout = {
    xaxis: { ...axis(chart.dataset.x), ...along },
    yaxis: { ...axis(chart.dataset.y), type: "log", range: logRange(ratios), tickvals: ticksFor(ratios) },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    showlegend: true,
    margin: { t: 10, r: 10, b: 10, l: 10 },
    font: { color: colour("--ink") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
  };
  Plotly.react(chart, curves.map(styled), layout, { responsive: true, displayModeBar: false });
}

// A hidden chart has no width to be drawn in.
function drawCharts() {
  for (const chart of document.querySelectorAll(".chart")) if (chart.offsetParent) draw(chart);
}

function matches(item, control) {
  if (control.name === "q") {
    const text = `${item.textContent} ${item.dataset.words ?? ""}`.toLowerCase();
    return control.value.toLowerCase().split(/\s+/).every((word) => text.includes(word));
  }
  const value = item.closest(`[data-${control.name}]`).dataset[control.name];
  return control.value === "all" || value === control.value || value.split("|").includes(control.value);
}

// The filters live in the address, so that a view can be bookmarked and sent.
function connectFilters(section) {
  const form = section.querySelector("form");
  const controls = [...form.querySelectorAll("[name]")];
  const usual = new Map(controls.map((control) => [control, control.value]));
  const items = [...section.querySelectorAll("[data-item]")];
  const apply = () => {
    for (const item of items) item.hidden = !controls.every((control) => matches(item, control));
    for (const group of section.querySelectorAll("[data-group]")) group.hidden = !group.querySelector("[data-item]:not([hidden])");
    const counted = items.filter((item) => item.tagName !== "FIGURE");
    form.querySelector("output").textContent = `${counted.filter((item) => !item.hidden).length} of ${counted.length} shown`;
  };
  const asked = new URLSearchParams(location.search);
  for (const control of controls) {
    control.value = asked.get(control.name) ?? control.value;
    if (control.selectedIndex === -1) control.value = usual.get(control);
  }
  apply();
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const chosen = controls.filter((control) => control.value !== usual.get(control));
    const address = new URL(location.href);
    address.search = new URLSearchParams(chosen.map((control) => [control.name, control.value]));
    history.replaceState(null, "", address);
    apply();
    drawCharts();
  });
}

document.querySelectorAll("[data-filtered]").forEach(connectFilters);
drawCharts();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  (document.querySelector(".filters [name=q]") ?? document.querySelector("[name=q]")).focus();
});
