// One look for every plot. The page loads Plotly first: <script defer src="{% url 'plotly' %}"></script>.

export const INK = "#1c2733";
export const MUTED = "#566373";
export const GRID = "#e6eaef";
export const ACCENT = "#1d6fb8";
export const DANGER = "#b42318";

/** Plotly reads names, titles and hover text as HTML. Pass users' text through this. */
export const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const axis = (title, more = {}) => ({
  title: { text: plain(title ?? ""), standoff: 8 },
  gridcolor: GRID,
  zeroline: false,
  automargin: true,
  ...more,
});

/** Draw or redraw. Use SVG traces: scattergl needs the unsafe-eval that the pages' policy forbids. */
export function draw(node, traces, layout = {}, config = {}) {
  return Plotly.react(
    node,
    traces,
    {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: INK },
      margin: { l: 56, r: 12, t: 28, b: 40 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      colorway: [ACCENT, "#e69f00", "#009e73", "#cc79a7"],
      ...layout,
    },
    { responsive: true, displaylogo: false, displayModeBar: false, showSendToCloud: false, ...config },
  );
}
