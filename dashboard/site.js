"use strict";

const COLOURS = ["#2a6fb0", "#e8853d", "#3a9a5b", "#c23b3b", "#8059b3", "#8c6d4f", "#d264a8", "#2aa5ad"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "star", "pentagon"];

// Curves of one name share a colour and a line of the legend, and differ in their markers.
function styled(traces) {
  const names = [...new Set(traces.map((trace) => trace.name))];
  const drawn = new Map();
  return traces.map((trace) => {
    if (trace.type === "bar") return trace;
    const earlier = drawn.get(trace.name) ?? 0;
    drawn.set(trace.name, earlier + 1);
    return {
      ...trace,
      mode: "lines+markers",
      legendgroup: trace.name,
      showlegend: earlier === 0,
      line: { width: 1.2, color: COLOURS[names.indexOf(trace.name) % COLOURS.length] },
      marker: { symbol: SYMBOLS[earlier % SYMBOLS.length] },
      error_y: { ...trace.error_y, thickness: 1, width: 2 },
      hovertemplate: "%{text}: %{y:.3g}",
    };
  });
}

for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.dataset.figure);
  const usual = { height: 380, margin: { t: 10, r: 10 }, showlegend: true };
  for (const axis of [layout.xaxis, layout.yaxis]) axis.minorloglabels = "complete";
  Plotly.newPlot(chart, styled(data), { ...usual, ...layout }, { responsive: true, displayModeBar: false });
}
