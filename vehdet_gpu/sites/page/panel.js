// The tools on the left and the list of marks on the right.

const TOOLS = { select: { label: "Select", colour: "#a3aebb",
  hint: "Drag to pan, scroll to zoom. Click a mark to edit it; right-click a corner to remove it." }, ...KINDS };

const panel = {
  drawTools() {
    const buttons = Object.entries(TOOLS).flatMap(([tool, { label, group, colour }], k, all) => [
      k && group !== all[k - 1][1].group ? element("h2", {}, group) : "",
      element("button", { id: `tool-${tool}`, style: `--colour: ${colour}`, onclick: () => editor.choose(tool) },
        element("span", { class: "swatch" }), label, element("kbd", { "aria-hidden": true }, String(k))),
    ]);
    byId("tools").append(...buttons);
  },

  drawList(marks, selected) {
    const welcome = "Choose a tool on the left and click on the picture. A traffic survey needs a gate across each arm "
      + "of the junction. Counting in stills needs a car park, road or zone.";
    const sections = Object.entries(KINDS).flatMap(([kind, { label }]) => {
      const cards = marks.filter((mark) => mark.kind === kind).map((mark) => this.card(mark, marks, mark === selected));
      return cards.length ? [element("h2", {}, label), ...cards] : [];
    });
    byId("marks").replaceChildren(...sections, marks.length ? "" : element("p", { class: "welcome" }, welcome));
    byId("marks").querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  },

  card(mark, marks, selected) {
    const style = `--colour: ${KINDS[mark.kind].colour}`;
    return element("div", { class: selected ? "card selected" : "card", style, "data-mark": marks.indexOf(mark) },
      element("button", { class: "title", onclick: () => editor.select(selected ? null : mark) },
        element("span", { class: "swatch" }), element("span", { class: "name" }), element("small", {})),
      selected && element("div", { class: "fields" }, ...this.fields(mark)),
      element("p", { class: "fault" }));
  },

  fields(mark) {
    const bound = (key, label, control) => {
      control.value = mark[key] ?? "";
      control.oninput = () => { mark[key] = control.value; editor.refresh(); };
      control.onchange = () => { store.commit(); editor.refresh(); };
      return element("label", {}, label, control);
    };
    const input = (key, label, placeholder = "") => bound(key, label, element("input", { placeholder, maxlength: 100 }));
    const states = ["empty", "full"].map((value) => element("option", { value }, value));
    const turn = () => { mark.points.reverse(); editor.changed(); };
    return [
      "name" in mark && input("name", "Name"),
      "metres" in mark && input("metres", "Length in metres", "24.5"),
      "position" in mark && input("position", "Latitude, longitude", "53.902284, 27.561831"),
      "state" in mark && bound("state", "It is always", element("select", {}, ...states)),
      KINDS[mark.kind].counted && input("capacity", "Capacity in vehicles", "optional, for occupancy"),
      element("div", { class: "actions" },
        mark.kind === "gates" && element("button", { onclick: turn }, "Turn round"),
        element("button", { onclick: () => editor.remove() }, "Delete")),
    ];
  },

  // The words that change with each key. Building the list again would take the cursor out of its field.
  refresh(marks) {
    const distance = marks.find((mark) => mark.kind === "distance" && !faultOf(mark, marks));
    const points = marks.filter((mark) => mark.kind === "control_points").length;
    const gsd = distance ? parseMetres(distance.metres) / span(distance.points) : points < 4 && OPENED.gsd;
    const scale = gsd ? `${gsd.toPrecision(3)} m per pixel` : points < 4 ? "No scale yet" : "Scale from the control points";
    byId("scale").textContent = scale + (points && points < 4 ? ` · control points: ${points} of the 4 needed` : "");
    for (const card of byId("marks").querySelectorAll(".card")) {
      const mark = marks[card.dataset.mark];
      const length = gsd && mark.kind === "gates" ? `${(span(mark.points) * gsd).toFixed(1)} m` : "";
      card.querySelector(".name").textContent = titleOf(mark, marks);
      card.querySelector("small").textContent = mark.state ?? length;
      card.querySelector(".fault").textContent = faultOf(mark, marks);
    }
  },

  say(words, bad = false) {
    byId("status").textContent = words;
    byId("status").classList.toggle("bad", bad);
  },
};
