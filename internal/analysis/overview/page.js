// Hovering and dragging. All that is drawn is in the page already; `data` is scriptData in page.go.
const $ = selector => document.querySelector(selector);
const unpack = base64 => new DataView(Uint8Array.from(atob(base64 ?? ""), c => c.charCodeAt(0)).buffer);
const cells = unpack(data.Cells), sums = unpack(data.Sums), activity = unpack(data.Activity), totals = unpack(data.Totals);
const float = (view, i) => view.getFloat32(4 * i, true);
const columns = data.Times.length - 1, rows = data.Rows ?? [];

// place returns the cell under the pointer, of a plot with so many across and down.
function place(event, plot, across, down) {
  const area = plot.getBoundingClientRect(), index = (share, n) => Math.max(0, Math.min(Math.floor(share * n), n - 1));
  return [index((event.clientX - area.left) / area.width, across), index((event.clientY - area.top) / area.height, down)];
}

const during = (x, width = 1) => `${data.Times[x]} to ${data.Times[Math.min(x + width, columns)]}`;

function shares(view, i) {
  const all = data.Classes.map((name, c) => [100 * float(view, i * data.Classes.length + c), name]).filter(([share]) => share > 0);
  return all.sort((a, b) => b[0] - a[0]).map(([share, name]) => `${share.toFixed(1)}% ${name}`);
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 6);
  return `${+(bytes / 1024 ** power).toFixed(1)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power]}`;
}

function describe(event, plot) {
  const [x, y] = place(event, plot, columns, rows.length);
  if (plot.id == "timeline" && rows.length) {
    const at = 3 * (y * columns + x), share = cells.getUint8(at + 2);
    return [data.Names[cells.getUint16(at, true)], rows[y].Name, during(x) + (share ? `, ${share}% of it` : "")];
  }
  if (plot.id == "totals" && rows.length) return [rows[y].Name, ...shares(totals, y)];
  if (plot.id == "activity") return [during(x), ...shares(activity, x)];
  if (plot.id == "matrix") {
    const n = data.Peers.length, [to, from] = place(event, plot, n, n), at = 2 * (from * n + to);
    return [`${data.Peers[from]} → ${data.Peers[to]}`, `${size(float(sums, at))}; messages: ${float(sums, at + 1).toLocaleString("en")}`];
  }
  if (!plot.dataset.curve) return ["no location"];
  const point = Math.floor(x / data.ColumnsPerPoint), title = plot.parentNode.firstChild.textContent;
  return [title, data.Curves[plot.dataset.curve][point] || "no value", during(point * data.ColumnsPerPoint, data.ColumnsPerPoint)];
}

// ranksWithin returns the ranks of the overview's own --ranks that lie in a range.
function ranksWithin(first, last) {
  return (data.Ranks.length ? data.Ranks : ["0-"]).flatMap(item => {
    const [low, high = low] = item.split("-"), from = Math.max(low, first), to = Math.min(high || Infinity, last);
    return from > to ? [] : from == to ? from : `${from}-${to}`;
  });
}

// choose widens some rows to what flags can name: threads of one rank, or else whole ranks.
function choose(top, bottom) {
  const first = rows[top].First, last = rows[bottom].Last, chosen = rows.slice(top, bottom + 1);
  const above = rows.findIndex(row => row.First == first), below = rows.findLastIndex(row => row.Last == last);
  if (first == last && chosen.length <= below - above && chosen.every(row => row.IDs)) {
    return {top, bottom, name: `-rows-${top}-${bottom}`, flags: ` --locations ${chosen.map(row => row.IDs)}`};
  }
  const isAll = below - above == rows.length - 1 && !data.Ranks.length;
  if (isAll) return {top: above, bottom: below, name: "", flags: data.Locations};
  return {top: above, bottom: below, name: `-ranks-${first}-${last}`, flags: ` --ranks ${ranksWithin(first, last)}${data.Locations}`};
}

function select(plot, [x0, y0], [x1, y1]) {
  const left = Math.min(x0, x1), right = Math.max(x0, x1) + 1, from = data.Times[left], to = data.Times[right];
  const {top, bottom, name, flags} = plot.id == "timeline" ? choose(Math.min(y0, y1), Math.max(y0, y1)) : choose(0, rows.length - 1);
  $("#command").textContent = `${data.Command} part-${from}-${to}${name}.pftrace --time ${from}..${to}${flags} ${data.Flags}`;
  $("#box").style.cssText = `left:${100 * left / columns}%; width:${100 * (right - left) / columns}%;
    top:${100 * top / rows.length}%; height:${100 * (bottom + 1 - top) / rows.length}%`;
  plot.append($("#box"));
  $("#box").hidden = $("footer").hidden = false;
}

const tip = $("#tip");
for (const plot of document.querySelectorAll(".plot")) {
  let start = null;
  const here = event => place(event, plot, columns, rows.length);
  plot.onpointerdown = event => {
    if (event.button != 0 || !plot.matches(".timed") || !rows.length) return;
    start = here(event);
    plot.setPointerCapture(event.pointerId);
    $("#box").hidden = $("footer").hidden = true;
  };
  plot.onpointermove = event => {
    if (start) select(plot, start, here(event));
    tip.textContent = describe(event, plot).join("\n");
    tip.hidden = false;
    tip.style.left = tip.style.top = 0; // so that it is measured with room to spare
    const beside = (at, length, room) => `${Math.max(0, at + 16 + length < room ? at + 16 : at - 16 - length)}px`;
    Object.assign(tip.style, {left: beside(event.clientX, tip.offsetWidth, innerWidth - 20), top: beside(event.clientY, tip.offsetHeight, innerHeight - 70)});
  };
  plot.onlostpointercapture = () => start = null;
  plot.onpointerleave = () => tip.hidden = true;
}

$("button").onclick = () => {
  getSelection().selectAllChildren($("#command"));
  document.execCommand("copy"); // navigator.clipboard is missing on a page that comes over plain HTTP
};
