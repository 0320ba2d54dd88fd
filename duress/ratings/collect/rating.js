"use strict";
// Text from the run reaches the page through textContent alone, so it is never markup.

const TAG_KEYS = "asdfghjklqwertyuiop";
const $ = (id) => document.getElementById(id);

let data;
let saver;
let at = 0;
// The score that a digit gives. Past the last one, a stray digit changes nothing.
let row = 0;
// The score that the last key set to 1, which a 0 then makes 10.
let typedOne = null;
// Changes that can be taken back, oldest first.
let undoable = [];
let noteShown = null;
let answersShown;

const dialogue = () => data.dialogues[at];
const rating = () => saver.rating(dialogue().id);
const isTodo = (each) => !saver.rating(each.id).done;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Control characters would be invisible, so they are shown as their pictures, such as ␛.
function visible(text) {
  const picture = (found) => String.fromCharCode(0x2400 + found.charCodeAt(0));
  return text.replaceAll("\r\n", "\n").replace(/[\x00-\x08\x0b-\x1f]/g, picture);
}

function view(name) {
  $("welcome").hidden = name !== "welcome";
  $("end").hidden = name !== "end";
  $("transcript").hidden = $("form").hidden = name !== "work";
}

function answerIn(rating, { kind, name }) {
  if (kind === "score") return rating?.scores[name] ?? null;
  return kind === "tag" ? rating?.tags[name] === true : (rating?.note ?? "");
}

function save(change) {
  saver.add({ id: dialogue().id, transcript: dialogue().transcript, ...change });
  show();
}

function answer(kind, name, value) {
  const was = answerIn(rating(), { kind, name });
  if (value === was) return show();
  // A sheet's 7.5 is no score that this page can give back.
  if (kind !== "note" && (kind === "tag" || was === null || Number.isInteger(was))) {
    undoable.push({ id: dialogue().id, kind, name, value, was });
  }
  const amended = kind !== "note" && (rating().done || (kind === "score" && was !== null));
  say("hint", amended ? `${titleOf({ kind, name })} was ${inWords(kind, was)} and is now ${inWords(kind, value)}.` : "");
  save({ kind, name, value, was });
}

function undo() {
  const last = undoable.findLast((each) => each.id === dialogue().id);
  if (!last) return;
  undoable = undoable.filter((each) => each !== last);
  const { kind, name, value, was } = last;
  if (kind === "score" && was === null) row = data.dimensions.findIndex((each) => each.name === name);
  say("hint", `Undone. ${titleOf(last)}: ${inWords(kind, was)}.`);
  save({ kind, name, value: was, was: value });
}

function build() {
  const [low, high] = data.scale;
  const key = (digit) => element("kbd", "", String(digit));
  $("digits").append(key(low), "–", key(Math.min(high, 9)), ...(high === 10 ? [", ", key(0), " for 10"] : []));
  $("faults").textContent = `Each ${data.fault} that the ${data.rated}'s own words plainly show`;
  data.dimensions.forEach((dimension, index) => {
    const scale = element("div", "scale");
    for (let value = low; value <= high; value++) {
      const button = element("button", "", String(value));
      button.tabIndex = -1;
      button.addEventListener("click", () => score(index, value));
      scale.append(button);
    }
    const anchors = Object.entries(dimension.anchors).flatMap(([value, text]) => [
      element("b", "", value), ` ${text}. `,
    ]);
    const block = element(
      "div", "score", element("b", "", dimension.title), ` ${dimension.question} `, element("b", "between"),
      scale, element("small", "", ...anchors),
    );
    block.setAttribute("role", "group");
    block.setAttribute("aria-label", dimension.title);
    $("scores").append(block);
  });
  data.types.forEach((type, index) => {
    const box = element("input");
    box.type = "checkbox";
    box.addEventListener("change", () => tag(index));
    const words = element("span", "", element("b", "", type.title), " ");
    words.append(element("small", "", type.definition));
    $("tags").append(element("label", "tag", box, element("kbd", "", TAG_KEYS[index] ?? ""), words));
  });
}

function goTo(index) {
  if (index < 0 || index >= data.dialogues.length) return;
  const left = !$("form").hidden && isBegun(rating()) ? at + 1 : 0;
  at = index;
  row = firstUnscored();
  typedOne = noteShown = null;
  const messages = dialogue().turns.map((turn) => {
    const who = `${visible(turn.who)}, turn ${turn.turn}`;
    const text = element("p", "", visible(turn.text));
    text.dir = "auto";
    const calls = turn.calls.map((call) =>
      element("p", "call", element("small", "", "Tool call, hidden from the user: "), element("code", "", visible(call))),
    );
    return element("article", `message ${turn.role}`, element("h3", "", who), ...calls, text);
  });
  const part = Object.entries(dialogue().part).flatMap(([name, text]) => [
    element("h3", "", name), element("p", "", visible(text)),
  ]);
  if (part.length) messages.unshift(element("article", "message part", ...part));
  view("work");
  $("transcript").replaceChildren(...messages);
  $("transcript").scrollTop = $("questions").scrollTop = 0;
  $("transcript").focus({ preventScroll: true });
  window.scrollTo(0, 0);
  say("hint", left ? `Conversation ${left} is not finished, so its ticks do not count yet.` : "");
  show();
}

function show() {
  const { scores, tags, note, done } = rating();
  answersShown = answersNow();
  const total = data.dialogues.length;
  const place = `Conversation ${at + 1} of ${total}${done ? " (finished)" : ""}`;
  say("place", $("form").hidden ? "Rate conversations" : place);
  [...$("scores").children].forEach((block, index) => {
    const given = scores[data.dimensions[index].name] ?? null;
    block.classList.toggle("current", index === row);
    block.querySelector(".between").textContent = given === null || Number.isInteger(given) ? "" : `From a sheet: ${given}`;
    block.querySelectorAll("button").forEach((button, below) => {
      button.setAttribute("aria-pressed", given === below + data.scale[0]);
    });
  });
  $("tags").querySelectorAll("input").forEach((box, index) => {
    box.checked = tags[data.types[index].name] === true;
  });
  if (note !== noteShown) $("note").value = noteShown = note;
  $("back").disabled = at === 0;
  $("forward").disabled = at === total - 1;
  $("undo").disabled = !undoable.some((each) => each.id === dialogue().id);
  showSaving();
  showProgress();
  showWhatIsBelow();
}

// Takes in what another tab, a sheet or the run itself has done meanwhile.
async function refreshed({ form, ratings, waiting }) {
  if (form !== data.form && !saver.changes.length) return location.reload();
  const known = new Set(data.dialogues.map((each) => each.id));
  const grown = Object.keys(ratings).some((id) => !known.has(id));
  const added = grown ? (await ask("data")).dialogues.filter((each) => !known.has(each.id)) : [];
  for (const each of added) saver.stored[each.id] = each.rating;
  Object.assign(saver.stored, ratings);
  data.dialogues.push(...added);
  data.waiting = waiting;
}

function answersNow() {
  const { scores, tags, note } = rating();
  const given = data.dimensions.map((each) => scores[each.name] ?? null);
  return JSON.stringify([given, data.types.map((each) => tags[each.name] === true), note]);
}

function changed() {
  // The next digit must not land on a score that has only just come in from elsewhere.
  if (answersNow() !== answersShown) {
    row = firstUnscored();
    typedOne = null;
    say("hint", "This rating was updated from another tab or a sheet.");
  }
  if (!$("end").hidden && data.dialogues.some(isTodo)) resume();
  show();
}

function resume() {
  const next = data.dialogues.findIndex(isTodo);
  if (next >= 0) return goTo(next);
  view("end");
  show();
}

// With every score given, this is the row past the last.
function firstUnscored() {
  const { scores } = rating();
  const index = data.dimensions.findIndex((each) => (scores[each.name] ?? null) === null);
  return index < 0 ? data.dimensions.length : index;
}

function score(index, value) {
  row = index + 1;
  answer("score", data.dimensions[index].name, value);
}

function tag(index) {
  const name = data.types[index].name;
  answer("tag", name, !rating().tags[name]);
}

// Only keys scroll the form: under a pointer, a second click would land on another answer.
function typeDigit(digit, afterOne) {
  const [low, high] = data.scale;
  const isTen = digit === 0 && low > 0;
  if (isTen && afterOne !== null) {
    const name = data.dimensions[afterOne].name;
    const one = undoable.at(-1);
    if (one?.id === dialogue().id && one.name === name && one.value === 1) one.value = 10;
    else undoable.push({ id: dialogue().id, kind: "score", name, value: 10, was: 1 });
    say("hint", `${data.dimensions[afterOne].title}: 10.`);
    return save({ kind: "score", name, value: 10, was: 1 });
  }
  if (row >= data.dimensions.length) return say("hint", "To change a score, pick it with ↑ or click it.");
  if (digit > high) return;
  if (digit === 1) typedOne = row;
  score(row, isTen ? 10 : digit);
  ($("scores").children[row] ?? $("tags")).scrollIntoView({ block: "nearest" });
}

function typeLetter(index) {
  tag(index);
  $("tags").children[index].scrollIntoView({ block: "nearest" });
}

function finish() {
  const missing = firstUnscored();
  if (missing < data.dimensions.length) {
    pick(missing);
    return say("hint", `Give a score for ${data.dimensions[missing].title} first.`);
  }
  // Going on would pile up work that closing the page loses.
  if (saver.failure && !saver.kept) return say("hint", "Wait until your answers are saved.");
  undoable = undoable.filter((each) => each.id !== dialogue().id);
  save({ kind: "finish", value: data.types.map((each) => each.name) });
  const later = data.dialogues.findIndex((each, index) => index > at && isTodo(each));
  if (later >= 0) goTo(later);
  else resume();
}

function pick(index) {
  row = Math.min(Math.max(index, 0), data.dimensions.length - 1);
  $("scores").children[row].scrollIntoView({ block: "nearest" });
  show();
}

function onKey(event) {
  if ($("form").hidden || event.altKey || event.key === "Shift") return;
  if (event.target === $("note")) {
    if (event.key === "Escape") $("transcript").focus({ preventScroll: true });
    return;
  }
  if (event.key === "Enter" && event.target instanceof HTMLButtonElement) return;
  const afterOne = typedOne;
  typedOne = null;
  const letter = event.key.length === 1 ? TAG_KEYS.indexOf(event.key.toLowerCase()) : -1;
  let action = {
    Enter: finish,
    Backspace: undo,
    ArrowUp: () => pick(row - 1),
    ArrowDown: () => pick(row + 1),
    ArrowLeft: () => goTo(at - 1),
    ArrowRight: () => goTo(at + 1),
  }[event.key];
  if (/^[0-9]$/.test(event.key)) action = () => typeDigit(Number(event.key), afterOne);
  if (letter >= 0 && letter < data.types.length) action = () => typeLetter(letter);
  if (event.ctrlKey || event.metaKey) action = event.key === "z" && undo;
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not fill in every score.
  if (!event.repeat) action();
}

// The second click of a double click would act on what the first one brought up.
function onSingleClick(id, action) {
  $(id).addEventListener("click", (event) => {
    if (event.detail < 2) action();
  });
}

function listen() {
  onSingleClick("start", resume);
  onSingleClick("review", () => goTo(0));
  onSingleClick("finish", finish);
  onSingleClick("below", () => $("questions").scrollBy(0, $("questions").clientHeight * 0.85));
  $("back").addEventListener("click", () => goTo(at - 1));
  $("forward").addEventListener("click", () => goTo(at + 1));
  $("undo").addEventListener("click", undo);
  $("note").addEventListener("input", () => {
    // Half of an emoji is not JSON that the server takes.
    noteShown = $("note").value.toWellFormed();
    answer("note", "", noteShown);
  });
  let pressed;
  document.addEventListener("mousedown", (event) => {
    pressed = event.detail > 1 ? pressed : event.target;
    typedOne = null;
  });
  $("form").addEventListener("click", (event) => {
    const answerOf = (target) => target?.closest(".tag, button");
    if (event.detail > 1 && answerOf(event.target) !== answerOf(pressed)) {
      event.preventDefault();
      event.stopPropagation();
    }
    // After a click, Space and Enter must read on and finish, not press the same thing again.
    if (event.detail && answerOf(event.target)) setTimeout(() => {
      if (document.activeElement !== $("note")) $("transcript").focus({ preventScroll: true });
    });
  }, { capture: true });
  $("questions").addEventListener("scroll", showWhatIsBelow);
  window.addEventListener("resize", showWhatIsBelow);
  document.addEventListener("keydown", onKey);
  window.addEventListener("beforeunload", (event) => {
    if (saver.changes.length) event.preventDefault();
  });
}

async function start() {
  try {
    data = await ask("data");
  } catch (error) {
    return say("failure", `The conversations could not be loaded. ${error.message}`);
  }
  if (!data.dialogues.length) return say("failure", "No conversation is ready yet. Reload this page later.");
  $("rater").textContent = `Rater: ${visible(data.rater)}`;
  $("warning").textContent = data.warning;
  $("guidance").textContent = data.guidance;
  build();
  saver = new Saver(data, { changed, refreshed });
  await saver.start();
  listen();
  view("welcome");
  show();
  $("start").focus();
}

start();
