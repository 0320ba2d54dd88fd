// The browser of a run of questions.

const { questions } = index;

const filters = {
  model: valuesOf("model", String),
  prefix: valuesOf("prefix", prefixName),
  outcome: ["Right", "Wrong", "No answer", "Missing"].map((name) => [name, ({ outcome }) => outcome === name]),
};

function matches(answer, sought) {
  const { id, text } = questions[answer.question];
  return id.toLowerCase() === sought || text.toLowerCase().includes(sought);
}

function outcomeOf({ outcome }) {
  return make("span", outcome === "Right" ? "" : outcome === "Missing" ? "quiet" : "chip", outcome);
}

function listed(answer) {
  return [
    make("span", "question", questions[answer.question].text),
    make("span", "", answer.model),
    make("span", "", prefixName(answer.prefix) + repeatOf(answer)),
    make("span", "", outcomeOf(answer)),
  ];
}

function view(sides) {
  const title = make("h3", "", make("bdi", "", questions[sides[0].question].id));
  const name = (side) => prefixName(side.prefix);
  const look = (side) => (side.prefix ? "prefixed" : "plain");
  return [title, sideBySide(sides.map(withMessages), { name, look, heading, said })];
}

function withMessages(side) {
  const asked = { turn: 1, user: true, text: side.asked ?? questions[side.question].text };
  return { ...side, messages: side.reply === null ? [asked] : [asked, { turn: 1, text: side.reply }] };
}

function heading(side) {
  const fact = (name, value) => make("p", "", `${name}: `, make("strong", "", make("bdi", "", value)));
  return [
    make("p", "quiet", `${side.model} · ${side.id}`),
    side.status !== "complete" && make("p", "ending", `No reply: ${side.status}. ${side.reason}`),
    make("p", "", outcomeOf(side)),
    side.given && fact("Answer read", side.given),
    fact("Gold answer", questions[side.question].gold),
  ];
}

function said({ user, text }, side) {
  const about = user ? "Question" : side.cut ? "Reply · cut off by the token limit" : "Reply";
  const prefix = user && side.wording && prefixOf("Prefix", side.wording);
  return make("div", user ? "user" : "chatbot", prefix, make("p", "who", about), paragraph("text", text));
}

browse({
  noun: "transcripts",
  filters,
  sought: "Question's words or id",
  matches,
  listed,
  beside: "Beside the reply without a prefix",
  order: (a, b) => Boolean(a.prefix) - Boolean(b.prefix),
  view,
});
