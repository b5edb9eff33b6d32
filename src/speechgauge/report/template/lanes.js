  // A dialogue's timeline: a lane for each speaker of the script. A click plays a turn.
  const PIXELS_A_SECOND = 5;
  const MARKS = { "wrong voice": "✕", "not spoken": "∅", "too short": "?" };
  const clock = (time) => `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;

  function turnsOf(fields) {
    let reached = 0;
    // A turn that was not heard stands where it was due.
    return fields.map(([speaker, verdict, start, end, voice, similarity, words]) => {
      const turn = { speaker, verdict, voice, similarity, words, heard: start !== null, start: start ?? reached, end: end ?? reached };
      const nearest = verdict === "wrong voice" ? `, nearest to ${voice}` : "";
      reached = turn.end;
      return { ...turn, told: `${speaker} at ${clock(turn.start)}: ${verdict}${nearest}` };
    });
  }

  function lanesEntry(fields) {
    const turns = turnsOf(fields);
    const length = Math.max(turns.at(-1).end, 1);
    const caption = element("p", { className: "told small", role: "status" }, "Press a turn to hear it.");
    const place = (node, start, end) => {
      Object.assign(node.style, { left: `${(100 * start) / length}%`, width: `${(100 * (end - start)) / length}%` });
      return node;
    };
    const pick = (turn) => {
      for (const own of turns) own.block.classList.toggle("picked", own === turn);
      turn.block.scrollIntoView({ block: "nearest", inline: "nearest" });
      const similarity = turn.similarity === null ? "" : `; similarity to ${turn.speaker} ${turn.similarity.toFixed(2)}`;
      caption.replaceChildren(element("b", {}, turn.told + similarity), ` ${turn.words}`);
      const audio = caption.closest("dl").querySelector("audio[data-label=output]");
      // Where a missing turn was due, what is said around it.
      if (audio) play(audio, turn.heard ? turn.start : Math.max(turn.start - 2, 0), turn.end + (turn.heard ? 0 : 2));
    };
    for (const turn of turns) {
      const properties = { className: `turn ${turn.verdict.replace(" ", "-")}`, title: turn.told, ariaLabel: turn.told, onclick: () => pick(turn) };
      turn.block = place(element("button", properties, MARKS[turn.verdict] ?? ""), turn.start, turn.end);
    }
    const lane = (name, nodes) => element("div", { className: "lane" }, element("b", {}, name), element("div", {}, nodes));
    const speakers = [...new Set(turns.map((turn) => turn.speaker))].sort(collator.compare);
    const lanes = speakers.map((name) => lane(name, turns.filter((turn) => turn.speaker === name).map((turn) => turn.block)));
    const step = length > 120 ? 30 : length > 30 ? 10 : 5;
    const times = Array.from({ length: Math.ceil(length / step) }, (_, at) => at * step);
    const ticks = times.map((time) => place(element("small", {}, clock(time)), time, time));
    const whole = element("div", {}, lanes, lane("", ticks));
    whole.style.minWidth = `${PIXELS_A_SECOND * length}px`;
    const faults = turns.filter((turn) => turn.verdict === "wrong voice" || turn.verdict === "not spoken");
    const buttons = faults.map((turn) => element("button", { className: "moment", onclick: () => pick(turn) }, turn.told));
    const [label, content] = entry("turns", element("div", { className: "lanes" }, whole), caption, element("div", { className: "faults" }, buttons));
    content.className = "timeline";
    return [label, content];
  }
