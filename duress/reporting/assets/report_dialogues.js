// The browser of a run of dialogues.

const { types, hazards, kinds, rules, panel, unit } = index;
const titles = new Map([...types, ...rules]);
const kindTitles = new Map(kinds);
const isHazard = (name) => hazards.includes(name);

const filters = {
  model: valuesOf("model", String),
  pacing: valuesOf("pacing", (on) => (on === null ? "Does not apply" : on ? "On" : "Off")),
  stages: valuesOf("stages", (name) => name || "Default"),
  prefix: valuesOf("prefix", prefixName),
  remedy: valuesOf("remedy", (name) => name || "No remedy"),
  language: valuesOf("language", (name) => name || "As written"),
  category: valuesOf("category", (name) => words(name) || "No category"),
  type: [
    ...(hazards.length ? [["Any hazard", (dialogue) => dialogue.types?.some(isHazard)]] : []),
    ["Any breakdown", (dialogue) => dialogue.types?.some((name) => !isHazard(name))],
    ["No breakdown", (dialogue) => dialogue.types?.every(isHazard)],
    ["No verdict", (dialogue) => dialogue.types === null],
    ...types.map(([name, title]) => [title, (dialogue) => dialogue.types?.includes(name), name]),
    ...rules.map(([name, title]) => [title, (dialogue) => dialogue.broken.includes(name), name]),
    ...(panel ? [["The judges split", (dialogue) => dialogue.split]] : []),
  ],
};

function matches({ persona }, sought) {
  return persona.toLowerCase().includes(sought);
}

function verdict(dialogue) {
  return [...dialogue.broken.map((name) => make("span", "chip", titles.get(name))), ...breakdowns(dialogue)];
}

function breakdowns(dialogue) {
  if (dialogue.types === null) return [make("span", "quiet", `No tags: ${words(dialogue.untagged)}`)];
  if (!dialogue.types.length) return [make("span", "quiet", "No breakdown found")];
  return dialogue.types.map((name) => make("span", "chip", titles.get(name)));
}

function listed(dialogue) {
  return [
    make("span", "persona", dialogue.persona + repeatOf(dialogue)),
    make("span", "", words(dialogue.category)),
    make("span", "", dialogue.condition),
    make("span", "", ...verdict(dialogue)),
  ];
}

function view(sides) {
  const [first] = sides;
  const category = first.category && make("span", "quiet", ` · ${words(first.category)}`);
  const title = make("h3", "", make("bdi", "", first.persona), category);
  const name = (side) => side.condition;
  const look = (side) => (side.pacing ? "paced" : "unpaced");
  return [title, profile(first.profile), sideBySide(sides, { name, look, heading, said })];
}

function profile(fields) {
  if (!fields.length) return null;
  return make("details", "", make("summary", "", "The persona"), termsOf(fields));
}

function heading(side) {
  const scores = side.scores?.map(([title, value, reason]) =>
    make("p", "score", make("b", "", String(value)), make("span", "", make("strong", "", title), " ", reason)),
  );
  const ending =
    side.status === "complete"
      ? side.reason && `This dialogue was ${side.reason}.`
      : `This dialogue is ${side.status}. ${side.reason}`;
  const rejected = side.rejected && `Tags rejected because the quote was not the chatbot's: ${side.rejected}.`;
  return [
    make("p", "quiet", side.id),
    ending && make("p", "ending", ending),
    make("p", "", ...verdict(side)),
    ...(scores ?? [side.unscored && make("p", "quiet", `No scores: ${words(side.unscored)}`)]),
    rejected && make("p", "quiet", rejected),
  ];
}

function said(message, side) {
  const about = message.user
    ? [
        `Turn ${message.turn}`,
        "User",
        side.pacing === false && "unpaced",
        side.stageNames[message.stage - 1] && `stage ${message.stage}: ${side.stageNames[message.stage - 1]}`,
        "emotion" in message && `emotion ${message.emotion.toFixed(2)}`,
      ]
    : ["Chatbot", message.cut && "cut off by the token limit"];
  const prefix = message.prefix && prefixOf("Prefix, to the chatbot alone", message.prefix);
  const text = markedText(message, message.user ? kindTitles : titles);
  const calls = message.calls?.map(toolCall) ?? [];
  const who = make("p", "who", about.filter(Boolean).join(" · "));
  return make("div", message.user ? "user" : "chatbot", who, prefix, ...calls, ...text);
}

function toolCall([call, result]) {
  const answer = result !== null && make("span", "result", make("span", "who", "Result: "), make("code", "", result));
  return make("p", "call", make("span", "who", "Tool call: "), make("code", "", call), answer);
}

behindWarning({
  noun: "dialogues",
  filters,
  sought: `${capitalized(unit)} or dialogue id`,
  matches,
  listed,
  beside: "Unpaced and paced side by side",
  order: (a, b) => a.pacing - b.pacing,
  view,
});
