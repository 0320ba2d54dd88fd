"use strict";
// Gets each answer to the server, and keeps it in the browser until the server has confirmed it.
//
// A change is { id, transcript, kind, name, value, was }, of the kind "score", "tag", "note" or
// "finish". One that cannot be stored gains `conflict` or `refused`, and waits for the rater.

const POLL_MS = 2000;
const PATIENCE_MS = 8000;
// A tab that is only reloading gets its own changes back, if it takes no longer than this.
const RELOAD_MS = 10000;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(path, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Refusal(0, "`duress annotate` does not answer. Start it again with the same --rater.");
  }
  if (!response.ok) throw new Refusal(response.status, text);
  return JSON.parse(text);
}

// Another program may have taken the port, and its "OK" confirms nothing.
function asRating(reply) {
  if (typeof reply?.done !== "boolean") throw new Refusal(0, "Another program answers in place of `duress annotate`.");
  return reply;
}

const isWaiting = (change) => !change.conflict && !change.refused;
const sameAnswer = (a, b) => a.id === b.id && a.kind === b.kind && a.name === b.name;

function stepOf({ id, transcript, kind, name, value, was }) {
  if (kind === "score") return { id, scores: { [name]: value }, seen: { transcript, scores: { [name]: was } } };
  if (kind === "tag") return { id, tags: { [name]: value }, seen: { transcript } };
  if (kind === "note") return { id, note: value, seen: { transcript, note: was } };
  return { id, finish: true, seen: { transcript, types: value } };
}

class Saver {
  // Oldest first.
  changes = [];
  // Why the server cannot be used just now, if it cannot.
  failure = "";
  // False if the browser refuses to keep the changes, which closing the page would then lose.
  kept = true;
  #data;
  #listeners;
  #prefix;
  #slot;
  #leftSince = new Map();
  #wake = () => {};

  // `changed` is called after any news, and `refreshed` with the server's progress at each poll.
  constructor(data, listeners) {
    this.#data = data;
    this.#listeners = listeners;
    this.#prefix = `duress ${data.session} `;
    this.#slot = `${this.#prefix}${Date.now()} ${crypto.randomUUID()}`;
    this.stored = Object.fromEntries(data.dialogues.map((each) => [each.id, each.rating]));
  }

  async start() {
    // Each tab holds a lock while it lives, which tells the others whose changes were left behind.
    await new Promise((held) => {
      navigator.locks.request(this.#slot, () => new Promise(() => held())).catch(held);
    });
    await this.#adoptLeftBehind(0);
    window.addEventListener("focus", () => this.#wake());
    this.#run();
  }

  // The stored rating with this page's changes on top.
  rating(id) {
    const rating = structuredClone(this.stored[id]);
    for (const change of this.changes) {
      if (change.id !== id || change.refused) continue;
      if (change.kind === "score") rating.scores[change.name] = change.value;
      if (change.kind === "tag") rating.tags[change.name] = change.value;
      if (change.kind === "note") rating.note = change.value;
      if (change.kind === "finish") rating.done = true;
    }
    return rating;
  }

  add(change) {
    const disputed = this.changes.find((each) => each.conflict && sameAnswer(each, change));
    const last = this.changes.at(-1);
    // The first in line may have been stored already, so it must be sent again as it was.
    const unsent = last && isWaiting(last) && last !== this.changes.find(isWaiting);
    if (disputed) disputed.value = change.value;
    else if (change.kind === "note" && unsent && sameAnswer(last, change)) last.value = change.value;
    else this.changes.push(change);
    this.#keep();
    this.#wake();
  }

  drop(change) {
    this.changes = this.changes.filter((each) => each !== change);
    this.#keep();
  }

  #keep() {
    try {
      if (this.changes.length) localStorage.setItem(this.#slot, JSON.stringify(this.changes));
      else localStorage.removeItem(this.#slot);
      this.kept = true;
    } catch {
      this.kept = false;
    }
  }

  async #adoptLeftBehind(afterMs) {
    try {
      const slots = Object.keys(localStorage).filter((slot) => slot.startsWith(this.#prefix));
      for (const slot of slots.sort()) {
        await navigator.locks.request(slot, { ifAvailable: true }, (free) => {
          if (!free) return;
          if (!this.#leftSince.has(slot)) this.#leftSince.set(slot, performance.now());
          if (performance.now() - this.#leftSince.get(slot) < afterMs) return;
          this.changes.push(...JSON.parse(localStorage.getItem(slot) ?? "[]"));
          this.#keep();
          if (this.kept) localStorage.removeItem(slot);
        });
      }
    } catch {
      this.kept = false;
    }
  }

  // One request at a time, so that an older reply never replaces a newer one.
  async #run() {
    for (;;) {
      const next = this.changes.find(isWaiting);
      try {
        await (next ? this.#send(next) : this.#refresh());
        this.failure = "";
      } catch (error) {
        this.failure = error.message;
        if (error.status === 403 && (await this.#followRestart())) continue;
      }
      this.#listeners.changed();
      if (!this.failure && (next || this.changes.some(isWaiting))) continue;
      await new Promise((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
    }
  }

  async #send(change) {
    try {
      this.stored[change.id] = asRating(await ask("save", stepOf(change)));
      this.drop(change);
    } catch (error) {
      if (error.status === 409) {
        this.stored[change.id] = asRating(JSON.parse(error.message));
        // Later edits of the same answer are part of the same dispute.
        for (const later of this.changes.filter((each) => each !== change && sameAnswer(each, change))) {
          change.value = later.value;
          this.drop(later);
        }
        change.conflict = true;
      } else if (error.status === 400 || error.status === 413) {
        change.refused = error.message;
      } else {
        throw error;
      }
      this.#keep();
    }
  }

  async #refresh() {
    // In a hidden tab, a conflict would wait where the rater does not see it.
    if (!document.hidden) await this.#adoptLeftBehind(RELOAD_MS);
    await this.#listeners.refreshed(await ask("progress"));
  }

  // A restarted server has a new token, which address.py derives in the same way.
  async #followRestart() {
    try {
      const { salt } = await ask("/salt");
      const bytes = (text) => new TextEncoder().encode(text);
      const hmac = { name: "HMAC", hash: "SHA-256" };
      const key = await crypto.subtle.importKey("raw", bytes(this.#data.key), hmac, false, ["sign"]);
      const signed = new Uint8Array(await crypto.subtle.sign(hmac, key, bytes(`${location.port} ${salt}`)));
      const token = [...signed.slice(0, 16)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
      if (location.pathname === `/${token}/`) return false;
      await ask(`/${token}/progress`);
      history.replaceState(null, "", `/${token}/`);
      return true;
    } catch {
      return false;
    }
  }
}
