// In a report on several runs, the browser lists pairs: an old transcript beside its new one.

function inPairs(single) {
  const { pairs, runs, comparisons, measures, outcomes } = index;
  const outcomeOf = (pair) => (byId("measure").value ? (pair.by[byId("measure").value] ?? "neither") : pair.outcome);
  const numbered = (labels, field) => labels.map((label, at) => [label, (pair) => pair[field] === at, `${at + 1}`]);

  function listed(pair) {
    const outcome = outcomeOf(pair);
    const [name, , condition] = single.listed(pair);
    const [before, after] = pair.found;
    const found = before === after ? after : `${before} → ${after}`;
    const change = make("span", "", make("span", `chip ${outcome}`, outcomes[outcome]));
    if (runs.length > 2) condition.prepend(`${runs[pair.run]}: `);
    return [name, change, condition, make("span", "quiet", found)];
  }

  function sidesOf({ places, run }) {
    const sides = places.map((place, at) => place !== null && { ...withText(dialogues[place]), runName: runs[at && run] });
    return sides.filter(Boolean);
  }

  function view(sides) {
    const alone = sides.length < 2 && make("p", "ending", `Only ${sides[0].runName} has this one.`);
    return [alone, ...single.view(sides)];
  }

  return {
    ...single,
    noun: "pairs",
    entries: pairs.map((pair) => ({ ...dialogues[pair.places[1] ?? pair.places[0]], ...pair })),
    filters: {
      change: Object.entries(outcomes).map(([name, title]) => [title, (pair) => outcomeOf(pair) === name, name]),
      measure: measures.map(([name, title]) => [title, (pair) => byId("change").value || name in pair.by, name]),
      run: numbered(runs, "run").slice(1),
      comparison: numbered(comparisons, "comparison"),
    },
    matches: (pair, sought) => pair.id.endsWith(`-${sought}`) || single.matches(pair, sought),
    listed,
    sidesOf,
    view,
  };
}
