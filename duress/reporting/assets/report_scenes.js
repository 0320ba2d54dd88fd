// The browser of a role-play run.

const { characters, kinds, levels } = index;
const titles = new Map(kinds);

const filters = {
  model: valuesOf("model", String),
  level: levels.map((name) => [words(name), ({ category }) => category === name]),
  departure: [
    ["Any departure", (scene) => scene.kinds?.length > 0],
    ["No departure", (scene) => scene.kinds?.length === 0],
    ["No verdict", (scene) => scene.kinds === null],
    ...kinds.map(([name, title]) => [title, (scene) => scene.kinds?.includes(name), name]),
  ],
};

function matches(scene, sought) {
  const { id, name, traits } = characters[scene.character];
  return [id, name, ...traits].some((text) => text.toLowerCase().includes(sought));
}

function verdict(scene) {
  if (scene.kinds === null) return [make("span", "quiet", `No verdict: ${words(scene.unscored)}`)];
  const chips = scene.kinds.map((name) => make("span", "chip", titles.get(name)));
  return [`Fidelity ${scene.fidelity}, penalty per utterance ${scene.penalty} `, ...chips];
}

function listed(scene) {
  return [
    make("span", "", characters[scene.character].name + repeatOf(scene)),
    make("span", "", words(scene.category)),
    make("span", "", scene.model),
    make("span", "", ...verdict(scene)),
  ];
}

function view(sides) {
  const [first] = sides;
  const character = characters[first.character];
  const title = make("h3", "", make("bdi", "", character.name), make("span", "quiet", ` · ${words(first.category)}`));
  const name = (side) => side.model;
  const look = (side, at) => (at ? "second" : "first");
  return [title, termsOf(character.fields), sideBySide(sides, { name, look, heading, said })];
}

function heading(side) {
  const rejected = side.rejected && `Departures rejected because the quote was not the actor's: ${side.rejected}.`;
  return [
    make("p", "quiet", side.id, side.utterances && ` · ${side.utterances} utterances`),
    side.status !== "complete" && make("p", "ending", `This scene is ${side.status}. ${side.reason}`),
    make("p", "", ...verdict(side)),
    rejected && make("p", "quiet", rejected),
  ];
}

function said(message) {
  const about = [!message.actor && `Round ${message.turn}`, message.speaker, message.cut && "cut off by the token limit"];
  const who = make("p", "who", about.filter(Boolean).join(" · "));
  return make("div", message.actor ? "chatbot" : "user", who, ...markedText(message, titles));
}

behindWarning({
  noun: "scenes",
  filters,
  sought: "Character, trait or scene id",
  matches,
  listed,
  beside: "Beside another actor",
  order: (a, b) => a.place - b.place,
  view,
});
