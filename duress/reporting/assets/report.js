// The parts that transcripts are shown with. Text reaches the page only as text nodes, never as HTML.
"use strict";

const byId = (id) => document.getElementById(id);
const read = (id) => JSON.parse(byId(id).textContent);
const words = (name) => name.replaceAll("_", " ");
const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
const prefixName = (name) => name || "No prefix";
const repeatOf = ({ repeat }) => (repeat ? ` (repeat ${repeat + 1})` : "");

const index = read("index");
const { dialogues } = index;
dialogues.forEach((dialogue, place) => (dialogue.place = place));
const withText = (dialogue) => ({ ...dialogue, ...read(`dialogue-${dialogue.place}`) });

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function paragraph(className, ...children) {
  const node = make("p", className, ...children);
  node.dir = "auto";
  return node;
}

function prefixOf(label, wording) {
  return make("p", "prefix", make("span", "who", `${label}: `), make("bdi", "", wording));
}

function termsOf(fields) {
  return make("dl", "terms", ...fields.flatMap(([name, text]) => [make("dt", "", words(name)), make("dd", "", text)]));
}

// A message's text with its quotes marked, then a line for each. `titles` maps names to titles.
function markedText({ pieces = [], tags = [] }, titles) {
  function piece([text, ...names]) {
    if (!names.length) return text;
    const mark = make("mark", names.length > 1 ? "several" : "", text);
    mark.title = names.map((name) => titles.get(name)).join("; ");
    return mark;
  }
  const lines = tags.map(([name, detail, reason]) =>
    make("p", "tag", make("span", "chip", titles.get(name)), detail && ` (${words(detail)})`, " ", reason),
  );
  return [paragraph("text", ...pieces.map(piece)), ...lines];
}

// One or two transcripts, with a row for each turn. For a side, `name` gives its title, `look` its
// class and `heading` what stands above it. `said` gives the node of one of its messages.
function sideBySide(sides, { name, look, heading, said }) {
  const title = (side) => [side.runName, name(side)].filter(Boolean).join(": ");
  const column = (side, className, ...children) =>
    make("div", `${className} ${look(side, sides.indexOf(side))}`, ...children);

  function exchange(side, turn) {
    const messages = side.messages.filter((message) => message.turn === turn);
    const whose = sides.length > 1 && messages.length && make("p", "whose", title(side));
    const node = column(side, "exchange", whose, ...messages.map((message) => said(message, side)));
    node.dataset.at = `${side.place}:${turn}`;
    return node;
  }

  const turns = new Set(sides.flatMap((side) => side.messages.map((message) => message.turn)));
  const rows = [
    sides.map((side) => column(side, "side", make("h4", "", title(side)), ...heading(side))),
    ...[...turns].sort((a, b) => a - b).map((turn) => sides.map((side) => exchange(side, turn))),
  ];
  return make("div", "sides", ...rows.map((cells) => make("div", "row", ...cells)));
}

// The options of a menu that filters by one field. See `browse`.
function valuesOf(field, label) {
  const values = [...new Set(dialogues.map((dialogue) => dialogue[field]))].sort();
  return values.map((value) => [label(value), (dialogue) => dialogue[field] === value]);
}
