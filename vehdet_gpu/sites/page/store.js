// What has been drawn, with undo, a draft that outlives the tab, and saving.

const store = {
  state: { name: OPENED.name, marks: marksOf(OPENED) },
  past: [],
  future: [],
  handle: null,

  // A page that is opened again starts from its draft, or saving it would undo the last visit's work.
  start() {
    this.saved = JSON.stringify(this.state);
    try {
      const draft = JSON.parse(localStorage.getItem(DRAFT_KEY));
      if (draft) [this.state, this.saved] = [JSON.parse(draft.now), draft.saved];
    } catch { /* the browser keeps nothing for local files */ }
    this.now = JSON.stringify(this.state);
  },

  get unsaved() { return JSON.stringify(this.state) !== this.saved; },

  // End one step of undo.
  commit() {
    const now = JSON.stringify(this.state);
    if (now !== this.now) {
      this.past.push(this.now);
      [this.now, this.future] = [now, []];
    }
    this.keepDraft();
  },

  travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    this.state = JSON.parse((this.now = from.pop()));
    this.keepDraft();
  },
  undo() { this.commit(); this.travel(this.past, this.future); },
  redo() { this.commit(); this.travel(this.future, this.past); },

  keepDraft() {
    try {
      localStorage.setItem(DRAFT_KEY, JSON.stringify({ now: this.now, saved: this.saved }));
    } catch { /* as above; leaving the page still asks first */ }
  },

  text() {
    const value = (v) => (v.length && v.map ? `[\n    ${v.map((m) => JSON.stringify(m)).join(",\n    ")}\n  ]` : JSON.stringify(v));
    const fields = Object.entries(siteOf(this.state)).filter(([, v]) => v !== undefined);
    return `{\n${fields.map(([name, v]) => `  "${name}": ${value(v)}`).join(",\n")}\n}\n`;
  },

  // Gives the words that tell the user where the file is.
  async save(inPlace) {
    this.commit();
    const [text, state] = [this.text(), this.now];
    if (inPlace) {
      this.handle ??= await showSaveFilePicker({ suggestedName: FILE_NAME });
      const file = await this.handle.createWritable();
      await file.write(text);
      await file.close();
    } else {
      const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
      Object.assign(document.createElement("a"), { href, download: FILE_NAME }).click();
    }
    this.saved = state;
    this.keepDraft();
    return inPlace ? `Saved ${this.handle.name}` : `Saved among your downloads: move it over the first ${FILE_NAME}`;
  },
};
