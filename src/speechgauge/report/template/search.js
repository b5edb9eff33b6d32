  // An item is found by its words as the page shows them, or as the run's files have them.
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

  // The reference and the output as they were aligned, and the two as they are shown together.
  function alignedLines([, joint, runs]) {
    const line = (pick) => runs.map((run) => (typeof run === "string" ? run : pick(run))).filter(Boolean).join(joint);
    return [line((run) => run[1]), line((run) => run[2]), line((run) => run[1] + run[2])];
  }

  // Labels that every item has, such as "output", are left out: they would find them all.
  function searchable(item) {
    const named = (pairs, mark) => (pairs ?? []).map(([label, text]) => label + mark + text);
    const lines = [
      item.id,
      (item.texts ?? []).map(([, text]) => text),
      named(item.tags, ": "),
      named(item.details, ": "),
      named(item.keywords, " "),
      named(item.speakers, " "),
      (item.audio ?? []).flatMap(([, source, file]) => (typeof source === "number" ? file : [source, file])),
      (item.moments ?? []).flatMap(([, found]) => found.map(momentText)),
      (item.lanes ?? []).flatMap(turnsOf).flatMap((turn) => [turn.told, turn.words]),
      withErrors(item).flatMap(alignedLines),
      (item.skipped ?? []).map((cause) => `skipped ${cause}`),
    ];
    return lines.flat().map(plain).join("\n");
  }

  // A score is found only whole, as its digits are in many others.
  function hasScore(item, query) {
    return /\d/.test(query) && columns(item.run).some((key) => {
      const score = scoreOf(item, key.name)?.toFixed(key.places);
      return score && [score, score + key.suffix, `${key.title} ${score}${key.suffix}`].some((text) => text.toLowerCase() === query);
    });
  }

  const matches = (item, query) => (item.words ??= searchable(item)).includes(query) || hasScore(item, query);
