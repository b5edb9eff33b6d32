  // The players, and the buttons that play a moment of a clip.
  const LEAST_SECONDS = 2;
  const MARGIN = 0.25;

  function connect(audio, source) {
    audio.onerror = () => audio.replaceWith(note("cannot be played from here"));
    audio.onplay = () => document.querySelectorAll("audio").forEach((other) => other !== audio && other.pause());
    audio.src = data.audio[source];
  }

  function playerEntry([label, source, file]) {
    let control = note(String(source));
    if (typeof source === "number") {
      control = find("player").content.firstElementChild.cloneNode();
      control.dataset.label = label;
      connect(control, source);
    }
    return entry(label, element("span", { className: "player" }, control, element("small", {}, file)));
  }

  // A moment that is too short to hear, such as a clip's abrupt end, is played with what leads to it.
  function play(audio, start, end) {
    // A linked stretch of a recording counts its times from its own start.
    const [offset = 0, limit = Infinity] = audio.src.match(/#t=(.*)/)?.[1].split(",").map(Number) ?? [];
    const from = Math.max(0, Math.min(start - MARGIN, end - LEAST_SECONDS));
    const until = Math.min(limit, offset + Math.max(end + MARGIN, from + LEAST_SECONDS));
    audio.ontimeupdate = () => {
      if (audio.currentTime < until) return;
      audio.ontimeupdate = null;
      // Unless the listener has gone elsewhere.
      if (audio.currentTime < until + 1) audio.pause();
    };
    Object.assign(audio, { currentTime: offset + from }).play().catch(() => {});
  }

  function momentText([name, start, end]) {
    const when = [start, end].filter((time) => time !== null).map((time) => time.toFixed(1));
    return `${spaced(name)} ${[...new Set(when)].join("–")} s`;
  }

  // A detail named reference_... is about the source's clip, which may be the true recording.
  function momentEntry([label, found], item) {
    const roles = label.startsWith("reference") ? ["source", "true"] : ["output"];
    const [role, source] = roles.flatMap((own) => (item.audio ?? []).filter(([name]) => name === own))[0] ?? [];
    const clip = `audio[data-label="${role}"]`;
    const buttons = found.map((moment) => {
      const [, start, end] = moment;
      const button = element("button", { className: "moment", disabled: typeof source !== "number" }, momentText(moment));
      button.onclick = () => {
        const audio = button.closest("dl").querySelector(clip) ?? button.closest("td").querySelector(clip);
        if (audio) play(audio, start, end ?? start + LEAST_SECONDS);
      };
      return button;
    });
    return entry(label, buttons);
  }
