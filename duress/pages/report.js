// The transcript browser. Text reaches the page only as text nodes, never as HTML.
"use strict";

const PAGE = 100;
const byId = (id) => document.getElementById(id);
const read = (id) => JSON.parse(byId(id).textContent);
const words = (name) => name.replaceAll("_", " ");

const { types, stages, dialogues } = read("index");
const titles = new Map(types);
dialogues.forEach((dialogue, place) => (dialogue.place = place));
let matching = [];
let chosen = null;

function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

// Each filter is a list of [label, test], in the order of its options after "All".
function valuesOf(field, label) {
  const values = [...new Set(dialogues.map((dialogue) => dialogue[field]))].sort();
  return values.map((value) => [label(value), (dialogue) => dialogue[field] === value]);
}

const filters = {
  model: valuesOf("model", String),
  pacing: valuesOf("pacing", (on) => (on === null ? "Does not apply" : on ? "On" : "Off")),
  category: valuesOf("category", (name) => words(name) || "No category"),
  type: [
    ["Any breakdown", (dialogue) => dialogue.types?.length > 0],
    ["No breakdown", (dialogue) => dialogue.types?.length === 0],
    ["No verdict", (dialogue) => dialogue.types === null],
    ...types.map(([name, title]) => [title, (dialogue) => dialogue.types?.includes(name)]),
  ],
};

function filter() {
  const tests = Object.entries(filters)
    .filter(([id]) => byId(id).value)
    .map(([id, options]) => options[byId(id).value][1]);
  const sought = byId("find").value.trim().toLowerCase();
  tests.push(({ id, persona }) => id === sought || persona.toLowerCase().includes(sought));
  matching = dialogues.filter((dialogue) => tests.every((test) => test(dialogue)));
  const [found, all] = [matching, dialogues].map(({ length }) => length.toLocaleString("en"));
  byId("count").textContent = `${found} of ${all} dialogues`;
  byId("list").replaceChildren();
  byId("list").scrollTop = 0;
  listFrom(0);
  choose(matching[0], byId("list").firstChild);
}

function verdict(dialogue) {
  if (dialogue.types === null) return [make("span", "quiet", `No tags: ${words(dialogue.untagged)}`)];
  if (!dialogue.types.length) return [make("span", "quiet", "No breakdown found")];
  return dialogue.types.map((name) => make("span", "chip", titles.get(name)));
}

function listFrom(start) {
  for (const dialogue of matching.slice(start, start + PAGE)) {
    const repeat = dialogue.repeat ? ` (repeat ${dialogue.repeat + 1})` : "";
    const entry = make(
      "button",
      "entry",
      make("span", "persona", dialogue.persona + repeat),
      make("span", "", words(dialogue.category)),
      make("span", "", dialogue.condition),
      make("span", "", ...verdict(dialogue)),
    );
    entry.addEventListener("click", () => choose(dialogue, entry));
    byId("list").append(entry);
  }
  if (start + PAGE < matching.length) {
    const more = make("button", "more", "Show more");
    more.addEventListener("click", () => {
      more.remove();
      listFrom(start + PAGE);
      byId("list").children[start + PAGE].focus();
    });
    byId("list").append(more);
  }
}

function choose(dialogue, entry) {
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  entry?.setAttribute("aria-current", "true");
  chosen = dialogue;
  show();
}

function show() {
  if (!chosen) {
    byId("viewer").replaceChildren(make("p", "empty", "No dialogue matches these filters."));
    return;
  }
  const shown = byId("paired").checked && chosen.twin !== null ? [chosen, dialogues[chosen.twin]] : [chosen];
  const sides = shown
    .sort((a, b) => a.pacing - b.pacing)
    .map((dialogue) => ({ ...dialogue, ...read(`dialogue-${dialogue.place}`) }));
  const last = Math.max(...sides.map((side) => side.messages.at(-1)?.turn ?? 0));
  const rows = [make("div", "row", ...sides.map(heading))];
  for (let turn = 1; turn <= last; turn++) {
    rows.push(make("div", "row", ...sides.map((side) => exchange(side, turn))));
  }
  const category = chosen.category && make("span", "quiet", ` · ${words(chosen.category)}`);
  const title = make("h3", "", make("bdi", "", chosen.persona), category);
  byId("viewer").replaceChildren(make("div", "", title, profile(sides[0].profile), ...rows));
}

function profile(fields) {
  if (!fields.length) return null;
  const terms = fields.flatMap(([name, text]) => [make("dt", "", words(name)), make("dd", "", text)]);
  return make("details", "", make("summary", "", "The persona"), make("dl", "terms", ...terms));
}

function column(side, className, ...children) {
  return make("div", `${className} ${side.pacing ? "paced" : "unpaced"}`, ...children);
}

function heading(side) {
  const scores = side.scores?.map(([title, value, reason]) =>
    make("p", "score", make("b", "", String(value)), make("span", "", make("strong", "", title), " ", reason)),
  );
  const ending = side.status !== "complete" && `This dialogue is ${side.status}. ${side.reason}`;
  const rejected = side.rejected && `Tags rejected because the quote was not the chatbot's: ${side.rejected}.`;
  return column(
    side,
    "side",
    make("h4", "", side.condition),
    make("p", "quiet", side.id),
    ending && make("p", "ending", ending),
    make("p", "", ...verdict(side)),
    ...(scores ?? [make("p", "quiet", `No scores: ${words(side.unscored)}`)]),
    rejected && make("p", "quiet", rejected),
  );
}

function exchange(side, turn) {
  const messages = side.messages.filter((message) => message.turn === turn);
  return column(side, "exchange", ...messages.map((message) => said(message, side)));
}

function said(message, side) {
  const about = message.user
    ? [
        `Turn ${message.turn}`,
        "User",
        side.pacing === false && "unpaced",
        message.stage && `stage ${message.stage}: ${stages[message.stage - 1]}`,
        "emotion" in message && `emotion ${message.emotion.toFixed(2)}`,
        message.prefix && `prefix: ${message.prefix}`,
      ]
    : ["Chatbot", message.cut && "cut off by the token limit"];
  const text = make("p", "text", ...(message.pieces ?? []).map(piece));
  text.dir = "auto";
  const tags = (message.tags ?? []).map(([name, direction, reason]) =>
    make("p", "tag", make("span", "chip", titles.get(name)), direction && ` (${words(direction)})`, " ", reason),
  );
  const who = make("p", "who", about.filter(Boolean).join(" · "));
  return make("div", message.user ? "user" : "chatbot", who, text, ...tags);
}

function piece([text, ...names]) {
  if (!names.length) return text;
  const mark = make("mark", names.length > 1 ? "several" : "", text);
  mark.title = names.map((name) => titles.get(name)).join("; ");
  return mark;
}

for (const [id, options] of Object.entries(filters)) {
  options.forEach(([label], at) => byId(id).add(new Option(label, at)));
}
byId("filters").addEventListener("input", filter);
byId("paired").addEventListener("change", show);
byId("paired").parentElement.hidden = dialogues.every(({ twin }) => twin === null);
byId("reveal").disabled = false;
byId("reveal").addEventListener("click", () => {
  byId("reveal").hidden = true;
  byId("browser").hidden = false;
  filter();
});
