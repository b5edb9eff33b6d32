// Users' text reaches the page only as text nodes, and only one page of items is ever drawn.
(() => {
  "use strict";
  const PAGE = 20;
  const MOST_COLUMNS = 5;
  const BY_ID = -1;
  const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
  const TOKEN = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|[^]`, "gu");
  const find = (id) => document.getElementById(id);
  const data = JSON.parse(find("data").textContent);
  const collator = new Intl.Collator("en", { numeric: true });
  const state = { run: data.runs[0], key: BY_ID, reversed: false, page: 0, shown: [] };

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    for (const child of children.flat()) node.append(child);
    return node;
  }

  function badness(key, value) {
    if (key.better === "lower") return value;
    return key.better === "higher" ? -value : Math.abs(value - key.usual);
  }

  function searchable(item) {
    const pairs = [...(item.texts ?? []), ...(item.tags ?? []), ...(item.details ?? [])];
    const skipped = (item.skipped ?? []).map((cause) => `skipped ${cause}`);
    return (item.words ??= [item.id, ...pairs.map((pair) => pair[1]), ...skipped].join("\n").toLowerCase());
  }

  function arrange() {
    const { run, key, reversed } = state;
    const query = find("search").value.trim().toLowerCase();
    const sign = reversed ? -1 : 1;
    state.shown = run.items.filter((item) => !query || searchable(item).includes(query));
    state.shown.sort((a, b) => {
      if (key === BY_ID) return sign * collator.compare(a.id, b.id);
      const [x, y] = [a.scores[key], b.scores[key]];
      if (x === null || y === null) return (x === null) - (y === null);
      return sign * (badness(run.keys[key], y) - badness(run.keys[key], x));
    });
    state.page = 0;
    draw();
  }

  function alignment([joint, runs]) {
    return runs.flatMap((run, place) => {
      const gap = place ? joint : "";
      if (typeof run === "string") return gap + run;
      const [operation, reference, prediction] = run;
      const className = operation === "s" ? "replaced" : "";
      const struck = operation === "i" ? [] : [element("del", { className }, reference)];
      const added = operation === "d" ? [] : [element("ins", { className }, prediction)];
      return [gap, ...struck, ...added];
    });
  }

  // A translation may reorder freely, so this marks the words that the others lack anywhere.
  function unmatched(text, others, tag) {
    const known = new Set(others.flatMap((other) => other.toLowerCase().match(TOKEN) ?? []));
    const nodes = [];
    for (const token of text.match(TOKEN) ?? []) {
      const last = nodes.at(-1);
      if (known.has(token.toLowerCase()) || !/[\p{L}\p{N}]/u.test(token)) nodes.push(token);
      else if (last instanceof Node) last.append(token);
      else nodes.push(element(tag, { className: "unmatched" }, token));
    }
    return nodes;
  }

  const labelled = (item, ...labels) =>
    (item.texts ?? []).filter(([label]) => labels.includes(label)).map(([, text]) => text);

  function rivals(item) {
    const task = (own) => labelled(own, "reference", "script").join("\n");
    return data.runs.flatMap((run) => {
      run.byId ??= new Map(run.items.map((own) => [own.id, own]));
      const other = run === state.run ? null : run.byId.get(item.id);
      if (!other || !task(item) || task(other) !== task(item)) return [];
      return labelled(other, "output", "heard").slice(-1).map((text) => [run, text]);
    });
  }

  function words(item) {
    const list = element("dl");
    const add = (label, content, className = "") =>
      list.append(element("dt", { className, title: label }, label), element("dd", { dir: "auto" }, content));
    const [references, outputs] = [labelled(item, "reference"), labelled(item, "output", "heard")];
    const marking = !item.alignments && references.length && outputs.length;
    for (const [label, text] of item.texts ?? []) {
      if (marking && label === "reference") add(label, unmatched(text, outputs, "del"));
      else if (marking && outputs.includes(text)) add(label, unmatched(text, references, "ins"));
      else add(label, text || []);
    }
    for (const own of item.alignments ?? []) {
      if (own[1].some(Array.isArray)) add("errors", alignment(own));
    }
    for (const [run, text] of rivals(item)) {
      add(run.name, text ? element("span", { className: "faint" }, text) : [], `chip ${run.colour}`);
    }
    const details = (item.details ?? []).map(([label, text]) => `${label.replaceAll("_", " ")}: ${text}`);
    if (details.length) add("details", element("span", { className: "faint small" }, details.join(" · ")));
    for (const cause of item.skipped ?? []) add("skipped", element("span", { className: "worse" }, cause));
    return list;
  }

  function player([label, source]) {
    const note = (text) => element("i", {}, text);
    let control = note(String(source));
    if (typeof source === "number") {
      const audio = (control = find("player").content.firstElementChild.cloneNode());
      audio.onerror = () => audio.replaceWith(note("cannot be played from here"));
      audio.onplay = () => document.querySelectorAll("audio").forEach((other) => other !== audio && other.pause());
      audio.src = data.audio[source];
    }
    return element("label", {}, element("span", {}, label), control);
  }

  function row(item, columns) {
    const tags = (item.tags ?? []).map(([name, value]) => element("small", {}, `${name}: ${value}`));
    const cell = element("td", { className: "words" }, words(item));
    if (item.audio) cell.append(element("div", { className: "players" }, item.audio.map(player)));
    if (item.timeline) {
      const picture = element("img", { src: item.timeline, alt: "When each word was written" });
      cell.append(element("details", {}, element("summary", {}, "Timeline"), picture));
    }
    const scores = columns.map((key) => {
      const value = item.scores[key];
      const text = value === null ? "–" : value.toFixed(Math.abs(state.run.keys[key].usual) < 10 ? 3 : 1);
      return element("td", { className: key === state.key ? "number score" : "number" }, text);
    });
    return element("tr", {}, element("th", { scope: "row" }, item.id, tags), cell, scores);
  }

  function heading(key, name) {
    const onclick = () => sortBy(key, key === state.key && !state.reversed);
    // A long name may break after each underscore.
    const label = name.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);
    const cell = element("th", { className: key === BY_ID ? "" : "number" }, element("button", { onclick }, label));
    if (key === state.key) {
      const better = state.run.keys[key]?.better;
      const rising = (key === BY_ID || better === "higher") !== state.reversed;
      cell.setAttribute("aria-sort", key !== BY_ID && !better ? "other" : rising ? "ascending" : "descending");
    }
    return cell;
  }

  function draw() {
    const { run, shown, page } = state;
    const places = [...run.keys.keys()];
    const headlines = places.filter((key) => run.keys[key].headline).slice(0, MOST_COLUMNS);
    const columns = places.filter((key) => key === state.key || headlines.includes(key));
    const headings = columns.map((key) => heading(key, `${run.keys[key].name}\u00a0${run.keys[key].arrow}`));
    find("head").replaceChildren(element("tr", {}, heading(BY_ID, "id"), element("th"), headings));
    const visible = shown.slice(page * PAGE, (page + 1) * PAGE);
    find("rows").replaceChildren(...visible.map((item) => row(item, columns)));
    const count = (number) => number.toLocaleString("en");
    const range = `${count(page * PAGE + 1)}–${count(page * PAGE + visible.length)} of ${count(shown.length)}`;
    const kept = run.items.length < run.total ? ` (the worst of ${count(run.total)})` : "";
    find("position").textContent = (shown.length ? range : "No items") + kept;
    find("previous").disabled = page === 0;
    find("next").disabled = (page + 1) * PAGE >= shown.length;
  }

  function sortBy(key, reversed) {
    Object.assign(state, { key, reversed });
    find("key").value = key;
    arrange();
  }

  function showRun(run) {
    const kept = run.keys.findIndex((key) => key.name === state.run.keys[state.key]?.name);
    state.run = run;
    find("key").replaceChildren(...run.keys.map((key, place) => new Option(key.name, place)), new Option("id", BY_ID));
    sortBy(kept < 0 ? run.lead : kept, false);
  }

  function turn(pages) {
    state.page += pages;
    draw();
  }

  find("run").append(...data.runs.map((run, place) => new Option(run.name, place)));
  find("run").onchange = (event) => showRun(data.runs[event.target.value]);
  find("key").onchange = (event) => sortBy(Number(event.target.value), false);
  find("search").oninput = arrange;
  find("previous").onclick = () => turn(-1);
  find("next").onclick = () => turn(1);
  find("browser").hidden = false;
  showRun(data.runs[0]);
})();
