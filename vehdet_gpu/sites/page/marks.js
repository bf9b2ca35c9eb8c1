// The kinds of mark, and their way from and to the site file. While it is edited, every mark is {kind, points, ...}.

const OUTLINE = "Click its corners, then press Enter or click the first one again.";
const KINDS = {
  gates: { label: "Gate", group: "Traffic", colour: "#ffd23f", clicks: 2,
    hint: "Click either side of the road. The arrow shows which way counts as forward." },
  zones: { label: "Zone", group: "Traffic", colour: "#5cc8ff", counted: true, hint: OUTLINE },
  leave_out: { label: "Leave out", group: "Traffic", colour: "#ff6b6b", hint: `Nothing in it is counted. ${OUTLINE}` },
  car_parks: { label: "Car park", group: "Stills", colour: "#b79cff", counted: true, hint: OUTLINE },
  roads: { label: "Road", group: "Stills", colour: "#ffa45c", counted: true, hint: OUTLINE },
  patches: { label: "Control patch", group: "Stills", colour: "#5fe3a1",
    hint: `Ground that is always empty, or always full. ${OUTLINE}` },
  distance: { label: "Distance", group: "Scale and map", colour: "#ffffff", clicks: 2,
    hint: "Click both ends of something on the ground whose length you know. Longer is better." },
  control_points: { label: "Control point", group: "Scale and map", colour: "#ff8ad8", clicks: 1,
    hint: "Click a spot on the ground that you can find on a map. Mark four or more, far apart." },
};

const span = ([a, b]) => Math.hypot(b[0] - a[0], b[1] - a[1]);
const edgesOf = (points) => points.map((point, k) => [point, points[(k + 1) % points.length]]);
const side = ([a, b], p) => (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
const middleOf = (points) => [0, 1].map((axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);

function marksOf(site) {
  return Object.keys(KINDS).flatMap((kind) =>
    [site[kind] ?? []].flat().map(({ start, end, pixel, latitude, longitude, ...rest }) => {
      if (pixel) return { kind, points: [pixel], position: `${latitude}, ${longitude}` };
      return { kind, points: [start, end], ...rest };
    }));
}

function siteOf({ name, marks }) {
  const entry = (mark) => {
    const [start, end] = mark.points;
    if (mark.kind === "control_points") return { pixel: start, ...parsePosition(mark.position) };
    if (mark.kind === "distance") return { start, end, metres: parseMetres(mark.metres) };
    if (mark.kind === "gates") return { name: mark.name.trim(), start, end };
    return { name: mark.name.trim(), state: mark.state, capacity: +mark.capacity || undefined, points: mark.points };
  };
  const site = { format: OPENED.format, version: OPENED.version, name, gsd: OPENED.gsd };
  for (const kind in KINDS) site[kind] = marks.filter((mark) => mark.kind === kind).map(entry);
  return { ...site, distance: site.distance[0], picture: OPENED.picture };
}

function newMark(kind, points, marks) {
  if (kind === "distance") return { kind, points, metres: "" };
  if (kind === "control_points") return { kind, points, position: "" };
  let number = 1;
  while (marks.some((mark) => mark.name === `${KINDS[kind].label} ${number}`)) number++;
  return { kind, points, name: `${KINDS[kind].label} ${number}`, ...(kind === "patches" && { state: "empty" }) };
}

// "1,250" could be a length either side of a thousand, so it is not read.
function parseMetres(text) {
  const match = /^(\d+(?:\.\d*|,\d\d?)?)\s*m?$/.exec(String(text).trim());
  return match ? +match[1].replace(",", ".") : NaN;
}

// As maps give it: 53.9023, 27.5619 or 53,9023 27,5619 or 53°54'08.3"N 27°33'42.8"E.
function parsePosition(text) {
  const number = String.raw`\d+(?:[.,]\d+)?`;
  const angle = (letters) =>
    String.raw`([-−+]?)(${number})\s*(?:°\s*(?:(${number})['′’]\s*(?:(${number})["″”])?)?)?\s*([${letters}]?)`;
  const match = new RegExp(`^${angle("NS")}[\\s,;]+${angle("EW")}$`, "i").exec(text.trim());
  if (!match || /^[-\d]+,[-\d]+(,\d+)?$/.test(text.trim())) return null;
  const [latitude, longitude] = [match.slice(1, 6), match.slice(6)].map(([sign, degrees, minutes, seconds, letter]) => {
    const [d, m, s] = [degrees, minutes, seconds].map((part = "0") => +part.replace(",", "."));
    return (/[-−SW]/i.test(sign + letter) ? -1 : 1) * (d + m / 60 + s / 3600);
  });
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : null;
}

function titleOf(mark, marks) {
  if (mark.kind === "distance") return `${parseMetres(mark.metres) || "?"} m`;
  return mark.name ?? `Point ${marks.filter((other) => other.kind === mark.kind).indexOf(mark) + 1}`;
}

// Why the mark cannot be saved, or "".
function faultOf(mark, marks) {
  const { clicks, counted } = KINDS[mark.kind], edges = edgesOf(mark.points);
  if (mark.kind === "control_points") return parsePosition(mark.position) ? "" : "Give its latitude and longitude.";
  if (clicks && span(mark.points) < 1) return "Its ends are at the same place.";
  if (mark.kind === "distance") return parseMetres(mark.metres) > 0 ? "" : "Give its length in metres, such as 24.5.";
  if (!mark.name.trim()) return "Give it a name.";
  const rivals = marks.filter((other) => (counted ? KINDS[other.kind].counted : clicks && other.kind === mark.kind));
  if (rivals.some((other) => other !== mark && other.name.trim() === mark.name.trim())) return "This name is taken.";
  if (!/^([1-9]\d*)?$/.test(String(mark.capacity ?? "").trim())) return "The capacity must be a whole number.";
  if (clicks) return "";
  const straddles = (a, b) => side(a, b[0]) * side(a, b[1]) < 0;
  if (edges.some((a) => edges.some((b) => straddles(a, b) && straddles(b, a)))) return "The outline crosses itself.";
  return Math.abs(edges.reduce((sum, edge) => sum + side(edge, [0, 0]), 0)) < 2 ? "The outline encloses nothing." : "";
}
