// What the pointer and the keys do.

const DRAG_PX = 4, SNAP_PX = 9; // on the screen
const CAN_SAVE_IN_PLACE = "showSaveFilePicker" in window;

const clamp = (value, size) => Math.min(Math.max(value, 0), size - 1);
const onPicture = ([x, y]) => [clamp(x, WIDTH), clamp(y, HEIGHT)].map((at) => Math.round(at * 10) / 10);

const editor = {
  tool: "select",
  sketch: [], // the points of the mark being drawn
  selected: null,
  press: null,

  get marks() { return store.state.marks; },

  redraw(pointer) {
    view.draw(this.marks, this.selected);
    view.sketch(this.tool, this.sketch, pointer);
  },

  refresh() {
    this.redraw();
    panel.refresh(this.marks);
    panel.say(store.unsaved ? "Not saved yet" : "");
    byId("undo").disabled = !store.past.length;
    byId("redo").disabled = !store.future.length;
  },

  changed() { store.commit(); this.select(this.selected); },

  select(mark) {
    document.activeElement.blur();
    this.selected = mark;
    byId("site-name").value = store.state.name;
    panel.drawList(this.marks, mark);
    this.refresh();
  },

  choose(tool) {
    [this.tool, this.sketch] = [tool, []];
    for (const name in TOOLS) byId(`tool-${name}`).setAttribute("aria-pressed", name === tool);
    byId("hint").textContent = TOOLS[tool].hint;
    view.svg.classList.toggle("drawing", tool !== "select");
    this.select(null);
  },

  addPoint(point) {
    const near = (other) => other && span([point, other]) < SNAP_PX * view.unit;
    if (near(this.sketch[0]) || near(this.sketch.at(-1))) return this.finish();
    this.sketch.push(point);
    if (this.sketch.length === KINDS[this.tool].clicks) this.finish();
    else this.select(null);
  },

  finish() {
    if (this.sketch.length < (TOOLS[this.tool].clicks ?? 3)) return;
    if (this.tool === "distance") store.state.marks = this.marks.filter(({ kind }) => kind !== "distance");
    const mark = newMark(this.tool, this.sketch.splice(0), this.marks);
    this.marks.push(mark);
    if (this.tool === "distance") this.choose("select"); // there is only one
    this.selected = mark;
    this.changed();
    const field = byId("marks").querySelector("input");
    field.focus();
    field.select();
  },

  remove() {
    store.state.marks = this.marks.filter((mark) => mark !== this.selected);
    this.selected = null;
    this.changed();
  },

  travel(way) {
    if (this.sketch.length) this.sketch.pop();
    else store[way]();
    this.select(null);
  },

  async save(inPlace) {
    const faulty = this.marks.find((mark) => faultOf(mark, this.marks));
    if (faulty) {
      this.select(faulty);
      return panel.say(`Not saved. ${titleOf(faulty, this.marks)}: ${faultOf(faulty, this.marks)}`, true);
    }
    if (this.sketch.length) return panel.say("Not saved. Finish the mark that you are drawing, or press Esc.", true);
    try {
      panel.say(await store.save(inPlace));
    } catch (error) {
      panel.say(error.name === "AbortError" ? "Not saved" : `Not saved: ${error.message} Try Download.`, true);
    }
  },

  // What a drag that starts on this node does, as a function of where the pointer is and where it began.
  dragOf(node, mark) {
    const { corner, after } = node.dataset;
    if (after) mark.points.splice(+after + 1, 0, null);
    if (corner || after) return (at) => { mark.points[corner ?? +after + 1] = onPicture(at); };
    if (this.tool !== "select" || !mark || mark !== this.selected) {
      return (at, from) => { view.centre = view.centre.map((centre, axis) => centre + from[axis] - at[axis]); };
    }
    const points = mark.points;
    return (at, from) => {
      const [dx, dy] = [WIDTH, HEIGHT].map((size, axis) =>
        points.reduce((by, point) => clamp(point[axis] + by, size) - point[axis], at[axis] - from[axis]));
      mark.points = points.map(([x, y]) => onPicture([x + dx, y + dy]));
    };
  },
};

view.svg.onpointerdown = (event) => {
  const node = event.target, mark = editor.marks[node.closest("[data-mark]")?.dataset.mark];
  if (event.button !== 2) {
    editor.press = { node, mark, from: view.at(event) };
    view.svg.setPointerCapture(event.pointerId);
  } else if (node.dataset.corner && mark.points.length > 3) {
    mark.points.splice(+node.dataset.corner, 1);
    editor.changed();
  }
};
view.svg.onpointermove = (event) => {
  const { press } = editor, at = view.at(event);
  if (press && span([at, press.from]) > DRAG_PX * view.unit) press.drag ??= editor.dragOf(press.node, press.mark);
  if (!press?.drag) return view.sketch(editor.tool, editor.sketch, onPicture(at));
  press.drag(at, press.from);
  editor.redraw();
};
view.svg.onpointerup = () => {
  const { press } = editor;
  editor.press = null;
  if (press?.drag) editor.changed();
  else if (press && editor.tool === "select") editor.select(press.mark);
  else if (press) editor.addPoint(onPicture(press.from));
};
view.svg.onpointercancel = () => { editor.press = null; editor.changed(); };
view.svg.oncontextmenu = (event) => event.preventDefault();
view.svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  view.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), view.at(event));
  editor.redraw();
}, { passive: false });

const look = (move) => () => { move(); editor.redraw(); };
const ACTIONS = {
  undo: () => editor.travel("undo"),
  redo: () => editor.travel("redo"),
  save: () => editor.save(CAN_SAVE_IN_PLACE),
  download: () => editor.save(false),
  fit: look(() => view.fit()),
  "zoom-in": look(() => view.zoom(1.5)),
  "zoom-out": look(() => view.zoom(1 / 1.5)),
};
const erase = () => (editor.sketch.length ? editor.travel("undo") : editor.remove());
const KEYS = {
  ...Object.fromEntries(Object.keys(TOOLS).map((tool, k) => [k, () => editor.choose(tool)])),
  enter: () => editor.finish(),
  escape: () => editor.choose(editor.sketch.length ? editor.tool : "select"),
  delete: erase,
  backspace: erase,
  f: ACTIONS.fit,
  "+": ACTIONS["zoom-in"],
  "-": ACTIONS["zoom-out"],
};

document.onkeydown = (event) => {
  const key = event.key.toLowerCase(), typing = event.target.matches("input, select");
  let action;
  if (event.ctrlKey || event.metaKey) {
    action = { s: ACTIONS.save, ...(!typing && { z: ACTIONS[event.shiftKey ? "redo" : "undo"], y: ACTIONS.redo }) }[key];
  } else if (typing) action = ["enter", "escape"].includes(key) && (() => event.target.blur());
  else if (!(key === "enter" && event.target.matches("button"))) action = KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
};
window.onresize = () => editor.redraw();
window.onbeforeunload = (event) => { if (store.unsaved) event.preventDefault(); };
for (const id in ACTIONS) byId(id).onclick = ACTIONS[id];
byId("site-name").oninput = (event) => { store.state.name = event.target.value; editor.refresh(); };
byId("site-name").onchange = () => store.commit();
byId("download").hidden = !CAN_SAVE_IN_PLACE;
byId("picture").setAttribute("href", OPENED.picture);

store.start();
panel.drawTools();
view.fit();
editor.choose("select");
