// The transcript browser. A study's own script follows this one, and calls `browse` or
// `behindWarning`. The address holds the filters and the open transcript, as in
// `#type=collusion&dialogue=ID&turn=3`, so that it survives a reload and can be sent.

let study = null;
let list = null;
let chosen = null;

const addressed = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

function addMenu(id, options) {
  const menu = make("select", "", new Option("All", ""));
  menu.id = id;
  options.forEach(([label, , key = label]) => menu.add(new Option(label, key)));
  const label = make("label", "", `${capitalized(id)} `, menu);
  label.hidden = options.length < 2;
  byId("find").parentElement.before(label);
}

function matching() {
  const tests = Object.entries(study.filters)
    .filter(([id]) => byId(id).selectedIndex > 0)
    .map(([id, options]) => options[byId(id).selectedIndex - 1][1]);
  const sought = byId("find").value.trim().toLowerCase();
  tests.push((entry) => entry.id === sought || study.matches(entry, sought));
  return study.entries.filter((entry) => tests.every((test) => test(entry)));
}

// Lists what the filters let through, and opens the entry with that id, or else the first.
function filter(id) {
  const found = matching();
  const [some, all] = [found, study.entries].map(({ length }) => length.toLocaleString("en"));
  const absent = id && !found.some((entry) => entry.id === id);
  byId("count").textContent = `${some} of ${all} ${study.noun}`;
  chosen = found.find((entry) => !id || entry.id === id);
  list.show(found, chosen ?? found[0]);
  show(absent ? `The address names ${id}, which is not in this list.` : "Nothing matches these filters.");
}

function show(ifNone) {
  const nodes = chosen ? study.view(study.sidesOf(chosen)) : [make("p", "empty", ifNone)];
  byId("viewer").replaceChildren(make("div", "", ...nodes));
}

function withTwin(dialogue) {
  const beside = byId("paired").checked && dialogue.twin !== null;
  return (beside ? [dialogue, dialogues[dialogue.twin]] : [dialogue]).map(withText).sort(study.order);
}

// Each click is a step for the Back button. A key press is not, or Back would undo them one by one.
function writeAddress({ byKey }) {
  const controls = [...Object.keys(study.filters), "find"];
  const address = new URLSearchParams(controls.map((id) => [id, byId(id).value]).filter(([, value]) => value));
  if (chosen) address.set("dialogue", chosen.id);
  if (!byId("paired").checked) address.set("paired", "no");
  if (`${address}` === `${addressed()}`) return;
  history[byKey && location.hash.includes("=") ? "replaceState" : "pushState"](null, "", `#${address}`);
}

function readAddress() {
  const address = addressed();
  for (const id of Object.keys(study.filters)) {
    byId(id).value = address.get(id) ?? "";
    byId(id).selectedIndex = Math.max(byId(id).selectedIndex, 0);
  }
  byId("find").value = address.get("find") ?? "";
  byId("paired").checked = address.get("paired") !== "no";
  byId("reveal")?.setAttribute("hidden", "");
  byId("browser").hidden = false;
  filter(address.get("dialogue"));
}

function followAddress() {
  if (!location.hash.includes("=")) {
    // A link to a section leaves the browser as it is. Back to the bare address clears it.
    if (!location.hash && !byId("browser").hidden) readAddress();
    return;
  }
  readAddress();
  const at = `${chosen?.place}:${addressed().get("turn")}`;
  const turn = [...byId("viewer").querySelectorAll(".exchange")].find((node) => node.dataset.at === at);
  const { top, bottom } = byId("browser").getBoundingClientRect();
  if (turn) {
    (turn.querySelector("mark") ?? turn).scrollIntoView({ block: "center" });
    byId("viewer").focus({ preventScroll: true });
  } else if (top > innerHeight / 2 || bottom < 0) {
    byId("browser").scrollIntoView();
    byId("list").querySelector("[aria-current]")?.focus({ preventScroll: true });
  }
}

function listen() {
  byId("filters").addEventListener("input", ({ target }) => {
    filter();
    writeAddress({ byKey: target.id === "find" });
  });
  byId("paired").addEventListener("change", () => {
    if (chosen) show();
    writeAddress({ byKey: false });
  });
  byId("to-viewer").addEventListener("click", (event) => {
    event.preventDefault(); // The link's own address would replace that of the transcript.
    byId("viewer").focus();
  });
  addEventListener("hashchange", followAddress);
  // A link to the present address brings no `hashchange`.
  addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && followAddress());
}

function setUp(given) {
  study = { entries: dialogues, sidesOf: withTwin, ...given };
  if (index.pairs) study = inPairs(study);
  for (const [id, options] of Object.entries(study.filters)) addMenu(id, options);
  byId("find").before(`${study.sought ?? "Id"} `);
  byId("paired").after(` ${study.beside ?? "Side by side"}`);
  byId("paired").parentElement.hidden = Boolean(index.pairs) || dialogues.every(({ twin }) => twin === null);
  list = new List(byId("list"), study.listed, (entry, how) => {
    chosen = entry;
    show();
    writeAddress(how);
  });
  listen();
}

// What a study gives:
//   noun     what its transcripts are called
//   filters  by the id of each menu, its options as [label, test, the key in the address]
//   sought   the label of the search box, whose text `matches` tests
//   listed   the cells of a line in the list
//   beside   the label of the switch that shows a transcript's twin too; `order` sorts the two
//   view     the nodes for one or two transcripts
function browse(given) {
  setUp(given);
  if (location.hash.includes("=")) followAddress();
  else readAddress();
}

// The same, but the transcripts stay closed until the reader asks for them or follows a link to one.
function behindWarning(given) {
  setUp(given);
  byId("reveal").disabled = false;
  byId("reveal").addEventListener("click", () => {
    readAddress();
    writeAddress({ byKey: false });
    byId("list").querySelector("[aria-current]")?.focus({ preventScroll: true });
  });
  followAddress();
}
