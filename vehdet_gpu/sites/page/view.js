// The picture and the marks on it. The SVG's units are pixels of the picture.

const byId = (id) => document.getElementById(id);

// Users' text reaches the page only through `append`, which never reads it as markup.
function element(tag, attributes, ...children) {
  const drawn = ["g", "polygon", "polyline", "circle", "text"].includes(tag);
  const node = drawn ? document.createElementNS(view.svg.namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

const view = {
  svg: byId("view"),
  centre: [0, 0],
  unit: 1, // pixels of the picture to one of the screen

  get whole() { return 1.04 * Math.max(WIDTH / this.svg.clientWidth, HEIGHT / this.svg.clientHeight); },

  fit() { [this.centre, this.unit] = [[WIDTH / 2, HEIGHT / 2], this.whole]; },

  zoom(factor, about = this.centre) {
    const unit = Math.min(Math.max(this.unit / factor, 1 / 24), 2 * this.whole);
    this.centre = about.map((at, axis) => at + ((this.centre[axis] - at) * unit) / this.unit);
    this.unit = unit;
  },

  at(event) {
    const box = this.svg.getBoundingClientRect();
    const offset = [event.clientX - box.left - box.width / 2, event.clientY - box.top - box.height / 2];
    return offset.map((by, axis) => this.centre[axis] + by * this.unit);
  },

  draw(marks, selected) {
    const [width, height] = [this.svg.clientWidth * this.unit, this.svg.clientHeight * this.unit];
    this.svg.setAttribute("viewBox", [this.centre[0] - width / 2, this.centre[1] - height / 2, width, height].join(" "));
    // Lines lie on areas and small areas on large ones, so that each can be clicked.
    const size = (mark) => Math.abs(edgesOf(mark.points).reduce((sum, edge) => sum + side(edge, [0, 0]), 0));
    const shapes = marks.toSorted((a, b) => size(b) - size(a)).map((mark) => this.shape(mark, marks, mark === selected));
    byId("shapes").replaceChildren(...shapes, selected ? this.handles(selected, marks) : "");
  },

  group(mark, marks, classes, ...children) {
    const style = `--colour: ${KINDS[mark.kind].colour}`;
    return element("g", { class: classes, style, "data-mark": marks.indexOf(mark) }, ...children);
  },

  dot([cx, cy], radius, attributes) {
    return element("circle", { cx, cy, r: radius * this.unit, class: "handle", ...attributes });
  },

  shape(mark, marks, selected) {
    const { clicks } = KINDS[mark.kind], points = mark.points.join(" ");
    const parts = ["reach", "casing", "outline"].map((part) => element("polygon", { points, class: part }));
    let [x, y] = middleOf(mark.points);
    if (clicks) parts.push(...mark.points.map((point) => this.dot(point, clicks === 1 ? 5 : 3)));
    if (mark.kind === "gates") {
      const [start, end] = mark.points, step = this.unit / (span(mark.points) || 1);
      const [dx, dy] = [(end[0] - start[0]) * step, (end[1] - start[1]) * step];
      const arrow = [[-3, 0], [-3, 15], [-10, 15], [0, 30], [10, 15], [3, 15], [3, 0]];
      const corners = arrow.map(([along, ahead]) => [x + along * dx + ahead * dy, y + along * dy - ahead * dx]);
      parts.push(element("polygon", { points: corners.join(" "), class: "arrow" }));
      [x, y] = [x - dy * (14 + 3.5 * mark.name.length), y + dx * 16];
    } else if (clicks) y -= 16 * this.unit;
    const title = titleOf(mark, marks) + (mark.state ? ` (${mark.state})` : "");
    parts.push(element("text", { x, y: y + 4 * this.unit, "font-size": 13 * this.unit }, title));
    return this.group(mark, marks, selected ? "shape selected" : "shape", ...parts);
  },

  handles(mark, marks) {
    const edges = KINDS[mark.kind].clicks ? [] : edgesOf(mark.points);
    return this.group(mark, marks, "selected",
      ...edges.map((edge, k) => this.dot(middleOf(edge), 4, { class: "handle between", "data-after": k })),
      ...mark.points.map((point, k) => this.dot(point, 6, { "data-corner": k })));
  },

  sketch(kind, points, pointer) {
    const line = [...points, ...(pointer ? [pointer] : [])].join(" ");
    const parts = ["casing", "outline"].map((part) => element("polyline", { points: line, class: part }));
    const dots = points.map((point, k) => this.dot(point, k ? 4 : 6));
    byId("sketch").replaceChildren(points.length ? this.group({ kind }, [], "", ...parts, ...dots) : "");
  },
};
