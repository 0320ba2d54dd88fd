"use strict";
// What the page says about saving and progress. The state is that of rating.js.

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function say(id, text) {
  // A screen reader would read a status out again each time that it is set.
  if ($(id).textContent !== text) $(id).textContent = text;
}

function titleOf({ kind, name }) {
  if (kind === "note") return "Note";
  if (kind === "finish") return "Finish";
  return (kind === "score" ? data.dimensions : data.types).find((each) => each.name === name)?.title ?? name;
}

function inWords(kind, value) {
  if (kind === "note") return value ? `“${visible(value)}”` : "no note";
  if (kind === "score") return String(value ?? "no score");
  return value ? "yes" : "no";
}

function showSaving() {
  const unsaved = saver.changes.length > 0;
  const stuck = saver.changes.filter((change) => !isWaiting(change));
  say("saved", !unsaved ? "Saved" : saver.failure || stuck.length ? "Not saved" : "Saving…");
  const meanwhile = saver.kept
    ? "This browser keeps them until then, even if you close the page."
    : "Leave this page open: the browser cannot keep them.";
  const lost = `Your last changes are NOT saved. ${saver.failure} ${meanwhile}`;
  say("failure", saver.failure && (unsaved ? lost : `Your answers so far are saved. ${saver.failure}`));

  // Rebuilding these at every poll would take a button away in the middle of a click.
  const state = JSON.stringify(stuck.map((change) => [change, change.conflict && answerIn(saver.stored[change.id], change)]));
  if ($("disputes").dataset.state === state) return;
  $("disputes").dataset.state = state;
  $("disputes").replaceChildren(...stuck.map(dispute));
}

function dispute(change) {
  const { kind, value } = change;
  const place = data.dialogues.findIndex((each) => each.id === change.id) + 1;
  const what = `Conversation ${place || change.id}, ${titleOf(change)}: ${inWords(kind, value)} is NOT saved.`;
  const was = change.conflict ? answerIn(saver.stored[change.id], change) : change.was;
  const choice = (label, chosen) => {
    const button = element("button", "", label);
    button.addEventListener("click", (event) => {
      if (event.detail > 1) return;
      saver.drop(change);
      if (chosen !== undefined) saver.add({ ...change, value: chosen, was, conflict: false, refused: "" });
      show();
    });
    return button;
  };
  if (change.refused) {
    return element("div", "", element("p", "", `${what} ${change.refused}`), choice("Try again", value), choice("Discard it"));
  }
  const text = element("p", "", `${what} Another tab or a sheet has saved ${inWords(kind, was)}.`);
  const both = kind === "note" ? [choice("Keep both", `${was}\n${value}`)] : [];
  return element("div", "", text, choice("Keep the saved one"), choice("Use this page's", value), ...both);
}

// A rating that was finished, but has no answer to something that is asked now.
const isReopened = (rating) => !rating.done && Boolean(rating.open);

function isBegun(rating) {
  const answered = Object.values(rating.scores).some((score) => score !== null) || Object.values(rating.tags).includes(true);
  return answered && !rating.done && !rating.open;
}

function showProgress() {
  const ratings = data.dialogues.map((each) => saver.rating(each.id));
  const [begun, reopened] = [isBegun, isReopened].map((test) => ratings.filter(test).length);
  const parts = [`${ratings.filter((each) => each.done).length} finished`];
  if (begun) parts.push(`${begun} begun and not finished`);
  if (reopened) parts.push(`${reopened} with new questions`);
  if (data.waiting) parts.push(`${data.waiting} more not ready yet`);
  say("progress", parts.join(" · "));

  const again = `You finished ${count(reopened, "conversation")} without some of today's questions. Your answers are kept: answer the rest and finish again.`;
  say("again", reopened ? again : "");
  const { done, open } = saver.rating(dialogue().id);
  say("open", open && !done ? `Finished before, without: ${open.join(", ")}. Answer those and finish again.` : "");

  const all = data.waiting ? `Rated so far: ${ratings.length} of ${ratings.length + data.waiting}` : "Every conversation is rated";
  say("outcome", saver.changes.length ? "Your last answers are not saved yet" : `${all}${data.waiting ? ", all" : " and"} saved`);
  const rest = "The run has not completed the rest of the sample yet. They will appear here once it has.";
  say("next", saver.changes.length ? "" : data.waiting ? rest : "You can close this page.");
}

// Unticked means no, so the rater must know of the types that are scrolled out of sight.
function showWhatIsBelow() {
  const edge = $("questions").getBoundingClientRect().bottom;
  const below = [...$("tags").children].filter((tag) => tag.getBoundingClientRect().top + 16 > edge).length;
  $("below").hidden = !below;
  say("below", `↓ ${below} more to check`);
}
