// Users' text reaches the page only as text nodes, and only one page of items is ever drawn.
(() => {
  "use strict";
  const PAGE = 20;
  const MOST_COLUMNS = 5;
  const BY_ID = "";
  const OPPOSITE = { worst: "best", best: "worst", behind: "ahead", ahead: "behind" };
  // What the systems were given. It is shown once where they all have the same.
  const GIVEN = ["source", "reference", "script", "label", "prompt"];
  const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
  const TOKEN = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|[^]`, "gu");
  const find = (id) => document.getElementById(id);
  const data = JSON.parse(find("data").textContent);
  const collator = new Intl.Collator("en", { numeric: true });
  const state = { run: data.runs[0], other: null, key: BY_ID, order: "worst", page: 0, shown: [] };

  for (const [number, run] of data.runs.entries()) {
    run.number = number;
    run.byRow = new Map(run.items.map((item) => [item.row, Object.assign(item, { run })]));
    run.byKey = new Map(run.keys.map((key, place) => [key.name, Object.assign(key, { place })]));
  }

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    for (const child of children.flat()) node.append(child);
    return node;
  }

  // The same item in every run that has it.
  const versions = (item) => data.runs.flatMap((run) => run.byRow.get(item.row) ?? []);
  const partners = (run) => data.runs.filter((other) => other !== run && run.items.some((item) => other.byRow.has(item.row)));
  const scoreOf = (item, name) => item?.scores[item.run.byKey.get(name)?.place] ?? null;
  const byGap = () => state.order === "behind" || state.order === "ahead";

  function written(key, value, signed = false) {
    if (value === null) return "–";
    const digits = { minimumFractionDigits: key.places, maximumFractionDigits: key.places };
    return value.toLocaleString("en", { ...digits, useGrouping: false, signDisplay: signed ? "exceptZero" : "auto" });
  }

  function badness(key, value) {
    if (key.better === "lower") return value;
    return key.better === "higher" ? -value : Math.abs(value - key.usual);
  }

  // The baseline and the system, if the two chosen runs have the chosen score by one method.
  function pair() {
    const { run, other, key } = state;
    if (!other || key === BY_ID || run.byKey.get(key).baseline !== other.byKey.get(key)?.baseline) return null;
    return run.number < other.number ? [run, other] : [other, run];
  }

  // The system's score less the baseline's, and by how much it is worse, or else lower.
  function gap(item) {
    const key = state.run.byKey.get(state.key);
    const [before, after] = pair().map((run) => scoreOf(run.byRow.get(item.row), key.name));
    if (before === null || after === null) return { difference: null, loss: null };
    const loss = key.ranked ? badness(key, after) - badness(key, before) : before - after;
    return { difference: after - before, loss };
  }

  const gapWords = (key) => (key.ranked ? ["worse", "better"] : ["lower", "higher"]);

{% include "search.js" %}

  function arrange() {
    const { run, order } = state;
    const key = run.byKey.get(state.key);
    const query = plain(find("search").value);
    const sign = order === "worst" || order === "behind" ? 1 : -1;
    state.shown = run.items.filter((item) => !query || versions(item).some((own) => matches(own, query)));
    for (const item of key ? state.shown : []) {
      const score = scoreOf(item, key.name);
      item.rank = byGap() ? gap(item).loss : score === null ? null : badness(key, score);
    }
    state.shown.sort((a, b) => {
      if (!key) return sign * collator.compare(a.id, b.id);
      if (a.rank === null || b.rank === null) return (a.rank === null) - (b.rank === null);
      return sign * (b.rank - a.rank);
    });
    state.page = 0;
    draw();
  }

  function alignment(joint, runs) {
    return runs.flatMap((run, place) => {
      const gap = place ? joint : "";
      if (typeof run === "string") return gap + run;
      const [operation, reference, prediction, keyword] = run;
      const className = operation === "s" ? "replaced" : "";
      const struck = operation === "i" ? [] : [element("del", { className }, reference)];
      const added = operation === "d" ? [] : [element("ins", { className }, prediction)];
      if (!keyword) return [gap, ...struck, ...added];
      return [gap, element("span", { className: "keyword", title: `keyword: ${keyword}` }, struck, added)];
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

  const spaced = (name) => name.replaceAll("_", " ");
  const entry = (label, ...content) => [element("dt", {}, spaced(label)), element("dd", { dir: "auto" }, ...content)];

  // With no alignment to show, a reference is held against the outputs, and an output against it.
  function textEntry([label, text], items) {
    const all = (...labels) => items.flatMap((item) => (item.alignments ? [] : labelled(item, ...labels)));
    const isOutput = !GIVEN.includes(label);
    const others = isOutput ? all("reference") : label === "reference" ? all("output", "heard") : [];
    return entry(label, others.length ? unmatched(text, others, isOutput ? "ins" : "del") : text || []);
  }

  const note = (text) => element("i", { className: "faint" }, text);

{% include "players.js" %}

{% include "lanes.js" %}

  // The texts, players and moments that are to be kept.
  function entries(item, items, keep) {
    return [
      ...(item.texts ?? []).filter(keep).flatMap((text) => textEntry(text, items)),
      ...(item.audio ?? []).filter(keep).flatMap(playerEntry),
      ...(item.moments ?? []).filter(keep).flatMap((found) => momentEntry(found, item)),
    ];
  }

  const withErrors = (item) => (item.alignments ?? []).filter(([, , runs]) => runs.some(Array.isArray));

  function findings(item) {
    const details = (item.details ?? []).map(([label, text]) => `${spaced(label)}: ${text}`).join(" · ");
    return [
      ...(item.lanes ?? []).flatMap(lanesEntry),
      ...(item.speakers ?? []).flatMap(([label, text]) => entry(label, text)),
      ...withErrors(item).flatMap(([label, joint, runs]) => entry(label, alignment(joint, runs))),
      ...(item.keywords ?? []).flatMap(([label, text]) => entry(label, text)),
      ...(details ? entry("details", element("span", { className: "faint small" }, details)) : []),
      ...(item.skipped ?? []).flatMap((cause) => entry("skipped", element("span", { className: "worse" }, cause))),
    ];
  }

  function account(item, keep) {
    const list = element("dl", {}, entries(item, [item], keep), findings(item));
    if (!item.timeline) return [list];
    const [narrow, wide] = item.timeline;
    // Side by side, a system has a phone's width on any screen.
    const fitting = state.other ? [] : [element("source", { srcset: wide, media: "(min-width: 1100px)" })];
    const pictures = item.timeline.map((src) => element("img", { src, alt: "When each word was written" }));
    const properties = { className: "drawn", open: Boolean(state.run.byKey.get(state.key)?.lag) };
    return [list, element("details", properties, element("summary", {}, "Timeline"), element("div", { className: "pictures" }, pictures))];
  }

  function columns(run) {
    const headlines = run.keys.filter((key) => key.headline).slice(0, MOST_COLUMNS);
    return run.keys.filter((key) => key.name === state.key || headlines.includes(key));
  }

  function card(item, keep) {
    const { run } = item;
    const scores = columns(run).map((key) => {
      const score = scoreOf(item, key.name);
      const text = `${key.title} ${written(key, score)}${score === null ? "" : key.suffix}`;
      return element("span", { className: key.name === state.key ? "score" : "faint" }, text);
    });
    const chip = element("span", { className: "chip", title: run.name }, run.label);
    const top = element("div", { className: "top" }, chip, scores);
    return element("div", { className: `system ${run.colour}` }, top, account(item, keep));
  }

  function sideBySide(items) {
    const parts = (item) => [...(item.texts ?? []), ...(item.audio ?? []), ...(item.moments ?? [])];
    const held = items.map((item) => new Set(parts(item).map((part) => JSON.stringify(part))));
    const isGiven = ([label]) => GIVEN.includes(label.split("_")[0]);
    const isShared = (part) => isGiven(part) && held.every((own) => own.has(JSON.stringify(part)));
    const cards = items.map((item) => card(item, (part) => !isShared(part)));
    return [element("dl", {}, entries(items[0], items, isShared)), element("div", { className: "side-by-side" }, cards)];
  }

  function gapCell(item) {
    const key = state.run.byKey.get(state.key);
    const { difference, loss } = gap(item);
    const verdict = loss ? gapWords(key)[Number(loss < 0)] : "";
    const cell = element("td", { className: `number score gap ${verdict}` }, written(key, difference, true));
    if (verdict) cell.append(element("small", {}, `${pair()[1].label} is ${verdict}`));
    return cell;
  }

  function scoreCell(item, key) {
    const cell = element("td", { className: key.name === state.key ? "number score" : "number" }, written(key, scoreOf(item, key.name)));
    cell.dataset.label = key.heading;
    return cell;
  }

  function row(item) {
    const tags = (item.tags ?? []).map(([name, value]) => element("small", {}, `${name}: ${value}`));
    const body = state.other ? sideBySide(versions(item)) : account(item, () => true);
    const scores = pair() ? [gapCell(item)] : state.other ? [] : columns(item.run).map((key) => scoreCell(item, key));
    return element("tr", {}, element("th", { scope: "row" }, item.id, tags), element("td", { className: "words" }, body), scores);
  }

  // A click sorts by this column, or turns the order round.
  function heading(text, key, order, className) {
    const sorted = key === state.key && [order, OPPOSITE[order]].includes(state.order);
    const onclick = () => choose({ key, order: sorted ? OPPOSITE[state.order] : order });
    // A long name may break after each underscore.
    const label = text.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]);
    const cell = element("th", { className }, element("button", { onclick, name: JSON.stringify([key, order]) }, label));
    if (sorted) {
      const better = state.run.byKey.get(key)?.better;
      const rising = (key === BY_ID || better === "higher") === (state.order === order);
      cell.setAttribute("aria-sort", key !== BY_ID && !better ? "other" : rising ? "ascending" : "descending");
    }
    return cell;
  }

  function headings() {
    const { run, other } = state;
    const key = run.byKey.get(state.key);
    if (!other) return [element("th"), ...columns(run).map((own) => heading(own.heading, own.name, "worst", "number"))];
    const own = key ? heading(`${key.heading} of ${run.label}`, key.name, "worst", "") : element("th");
    return pair() ? [own, heading(`difference in ${key.title}`, key.name, "behind", "number")] : [own];
  }

  function draw() {
    const { run, shown, page } = state;
    const focused = find("head").querySelector("button:focus")?.name;
    find("head").replaceChildren(element("tr", {}, heading("id", BY_ID, "worst", ""), headings()));
    [...find("head").querySelectorAll("button")].find(({ name }) => name === focused)?.focus({ preventScroll: true });
    const visible = shown.slice(page * PAGE, (page + 1) * PAGE);
    find("rows").replaceChildren(...visible.map(row));
    const count = (number) => number.toLocaleString("en");
    const range = `${count(page * PAGE + 1)}–${count(page * PAGE + visible.length)} of ${count(shown.length)}`;
    const kept = run.items.length < run.total ? ` (the most telling of ${count(run.total)})` : "";
    find("position").textContent = (shown.length ? range : "No items") + kept;
    // A disabled button would lose the keyboard's focus.
    find("previous").ariaDisabled = page === 0;
    find("next").ariaDisabled = (page + 1) * PAGE >= shown.length;
  }

  function offer(id, options, chosen) {
    find(id).replaceChildren(...options.map(([value, text]) => new Option(text, value, false, value === chosen)));
    find(id).parentElement.hidden = options.length < 2;
  }

  function orders() {
    const key = state.run.byKey.get(state.key);
    if (!key) return [["worst", "the first id"], ["best", "the last id"]];
    const own = key.ranked ? ["worst", "best"] : ["least usual", "most usual"];
    const alone = [["worst", `the ${own[0]}`], ["best", `the ${own[1]}`]];
    if (!pair()) return alone;
    const [behind, ahead] = gapWords(key).map((word) => `where ${pair()[1].label} is ${word}`);
    return [...alone, ["behind", behind], ["ahead", ahead]];
  }

  // Whatever does not fit the choice gives way to what does.
  function choose(choice) {
    const { run } = Object.assign(state, choice);
    const others = (run.partners ??= partners(run));
    if (!others.includes(state.other)) state.other = others[0] ?? null;
    if (choice.run && !run.byKey.has(state.key)) state.key = run.lead ?? BY_ID;
    if (byGap() && !pair()) state.order = "worst";
    const named = (runs) => runs.map((own) => [own.number, own.label]);
    offer("run", named(data.runs), run.number);
    offer("other", named(others), state.other?.number);
    offer("key", [...run.keys.map((key) => [key.name, key.title]), [BY_ID, "id"]], state.key);
    offer("order", orders(), state.order);
    arrange();
  }

  function turn(button, pages) {
    if (button.ariaDisabled === "true") return;
    state.page += pages;
    draw();
  }

  for (const id of ["run", "other"]) find(id).onchange = ({ target }) => choose({ [id]: data.runs[target.value] });
  find("key").onchange = ({ target }) => choose({ key: target.value, order: byGap() ? state.order : "worst" });
  find("order").onchange = ({ target }) => choose({ order: target.value });
  find("search").oninput = arrange;
  find("previous").onclick = ({ target }) => turn(target, -1);
  find("next").onclick = ({ target }) => turn(target, 1);
  for (const link of document.querySelectorAll(".jumps a")) {
    const { run, other, key, order } = link.dataset;
    link.onclick = () => {
      find("search").value = "";
      choose({ run: data.runs[run], other: data.runs[other], key, order });
    };
  }
  for (const audio of document.querySelectorAll("audio[data-source]")) connect(audio, audio.dataset.source);
  find("browser").hidden = false;
  choose({ run: data.runs[0] });
})();
