// Choose a place, change it with the mouse or the keyboard, and step through the doubtful ones.

import { $, ask, characters, make, report, state, textOf, workPath } from "./common.js";
import { listNames } from "./names.js";
import { isDoubtful, redraw, reveal } from "./text.js";
import { say } from "./words.js";

const MARKS = { ",": "，", ".": "。", "\\": "、", ":": "：", ";": "；", "?": "？", "!": "！", Delete: "", Backspace: "" };
let queue = Promise.resolve(), waiting = 0, everywhere = false;

export function refresh(changed = []) {
  const doubts = (section, words) => [
    ...section.marks.filter((one) => isDoubtful(one[2])).map(([end]) => ({ start: end - 1, end, kind: "mark" })),
    ...section.entities.filter((one) => isDoubtful(one[3])).map(([start, end]) => ({ start, end, kind: "entity" })),
    ...(words ? section.words : []).filter((one) => isDoubtful(one[3], "word")).map(([start, end]) => ({ start, end, kind: "word" })),
  ].map((one) => ({ section: section.id, ...one })).sort(compare);
  const words = $("words").checked;
  state.doubts = state.sections.flatMap((section) => ((section.doubts ??= [])[+words] ??= doubts(section, words)));
  report(`${say("saved")} · ${state.doubts.length} ${say("doubts")}${$("translation").checked ? ` · ${say("aid")}` : ""}`);
  redraw(changed);
  listNames(choose);
  if (state.chosen && !document.activeElement.matches("#editor input:not([type=checkbox])")) fill();
  position();
}

const compare = (a, b) => a.section - b.section || a.start - b.start || a.kind.localeCompare(b.kind);

/** Actions run one after another, so that each sees what the one before it did. */
export function inTurn(action) {
  waiting++;
  queue = queue.then(action).catch((error) => report(error.message, true)).finally(() => waiting--);
}

export const isSaving = () => waiting > 0;

export async function send(route, body = {}) {
  const name = state.name, { sections, edits } = await ask(`${workPath()}/${route}`, JSON.stringify(body));
  if (name !== state.name) return [];
  for (const section of sections) state.sections[section.id] = section;
  $("undo").disabled = !edits;
  refresh(sections);
  return sections;
}

export async function undo() {
  const [first] = await send("undo");
  if (first && first.id !== state.chosen?.section) reveal(first.id, 0);
}

/** What the chosen characters are part of. */
function surroundings() {
  const { section: id, start, end, kind } = state.chosen, section = state.sections[id];
  const around = (one) => one[0] <= start && end <= one[1];
  const entity = section.entities.find(around), word = section.words.find((one) => one[0] < end && end <= one[1]);
  const [from, to] = kind === "range" ? [start, end] : entity ?? word ?? [start, end];
  const edit = (body) => send("edits", { section: id, ...body });
  const mark = section.marks.find((one) => one[0] === end);
  const label = entity?.[0] === from && entity[1] === to ? entity[2] : "";
  const own = {
    text: textOf(section, from, to), word, label, mark: mark?.[1] ?? "", ends: word?.[1] === end,
    sure: kind === "mark" ? mark?.[2] : kind === "word" ? word?.[3] : entity?.[3],
    setMark: (mark) => edit({ kind: "mark", offset: end, mark }),
    setLabel: (label) => edit({ kind: "entity", start: from, end: to, label, everywhere }),
    setTag: (tag) => edit({ kind: "tag", start: word[0], tag }),
    toggle: () => edit({ kind: "boundary", offset: end, present: !own.ends }),
    confirm: () => {
      if (kind === "word" && word) return own.setTag(word[2]);
      return kind === "mark" || !label ? own.setMark(own.mark) : own.setLabel(label);
    },
  };
  return own;
}

function fill() {
  const here = surroundings();
  const act = (action) => () => {
    $("scroller").focus({ preventScroll: true });
    inTurn(action);
  };
  const button = (text, onclick, pressed, data) => make("button", { onclick: act(onclick), ariaPressed: pressed ?? null, data }, text);
  const row = (name, ...items) => [make("span", { className: "hint" }, say(name)), make("div", { className: "row" }, ...items)];
  const tags = [...new Set([...state.tags, here.word?.[2]])].map((tag) => make("option", { selected: tag === here.word?.[2] }, tag));
  const box = make("input", { type: "checkbox", id: "everywhere", checked: everywhere, onchange: () => (everywhere = box.checked) });
  const other = make("input", { size: 8, placeholder: say("other"), onkeydown: (event) => {
    if (event.key === "Enter" && !event.isComposing && other.value.trim()) act(() => here.setLabel(other.value.trim()))();
  } });
  $("editor").replaceChildren(
    ...row("mark", ...[..."，。、：；？！", ""].map((mark) => button(mark || say("none"), () => here.setMark(mark), mark === here.mark, { mark }))),
    ...(here.word ? row("word", button(say(here.ends ? "join" : "split"), here.toggle, null, { word: "" }),
      make("select", { ariaLabel: say("word"), onchange: (event) => act(() => here.setTag(event.target.value))() }, ...tags)) : []),
    ...row("name", make("b", { lang: "lzh" }, here.text), make("label", {}, box, say("everywhere"))),
    ...row("", ...state.labels.map((label) => button(say(label), () => here.setLabel(label), label === here.label, { label })),
      button(say("none"), () => here.setLabel(""), !here.label), other),
    ...row("", button(say("confirm"), () => here.confirm().then(() => step(1))),
      make("span", { className: "hint" }, here.sure == null ? "" : `${Math.round(100 * here.sure)}%`)),
  );
}

export function choose(place) {
  state.chosen = place;
  $("editor").hidden = !place;
  if (!place) everywhere = false;
  redraw();
  if (!place) return;
  reveal(place.section, place.end - 1);
  fill();
  position();
  $("scroller").focus({ preventScroll: true });
}

/** Keep the editor beside the chosen characters, and on the screen. */
export function position() {
  const letter = [...$("text").querySelectorAll(".chosen")].at(-1), editor = $("editor");
  if (!letter) return;
  const box = letter.getBoundingClientRect(), { offsetWidth: width, offsetHeight: height } = editor;
  let left = box.left - width / 2, top = box.bottom + 14 + height < innerHeight ? box.bottom + 14 : box.top - height - 14;
  if ($("vertical").checked) [left, top] = [box.left - width - 14 > 0 ? box.left - width - 14 : box.right + 14, box.top];
  editor.style.left = `${Math.max(Math.min(left, innerWidth - width - 8), 8)}px`;
  editor.style.top = `${Math.max(Math.min(top, innerHeight - height - 8), 8)}px`;
}

export function step(direction) {
  const ahead = (one) => !state.chosen || direction * compare(one, state.chosen) > 0;
  const next = direction > 0 ? state.doubts.find(ahead) ?? state.doubts[0] : state.doubts.findLast(ahead) ?? state.doubts.at(-1);
  everywhere = false;
  choose(next ?? null);
}

export function pick(event) {
  const placeOf = (node) => {
    const letter = (node instanceof Element ? node : node?.parentElement)?.closest("[data-at]");
    return letter && [+letter.closest("[data-section]").dataset.section, +letter.dataset.at, letter.matches(".mark")];
  };
  const selection = getSelection();
  everywhere = false;
  if (!selection.isCollapsed) {
    const range = selection.getRangeAt(0), [first, last] = [range.startContainer, range.endContainer].map(placeOf);
    if (!first || first[0] !== last?.[0]) return;
    const start = first[1] + (range.startOffset > 0 || first[2]), end = last[1] + (range.endOffset > 0 || last[2]);
    // A longer selection is for copying.
    if (start < end && end - start <= 12) inTurn(() => choose({ section: first[0], start, end, kind: "range" }));
    return;
  }
  const place = placeOf(event.target);
  inTurn(() => choose(place && { section: place[0], start: place[1], end: place[1] + 1, kind: place[2] ? "mark" : "letter" }));
}

function move(by, extend) {
  const { section, start, end } = state.chosen, length = characters(state.sections[section]).length;
  if (extend) return choose({ section, start, end: Math.min(Math.max(end + by, start + 1), length), kind: "range" });
  const at = by > 0 ? end : start - 1, other = state.sections[section + by];
  if (at >= 0 && at < length) return choose({ section, start: at, end: at + 1, kind: "letter" });
  const edge = by > 0 || !other ? 0 : characters(other).length - 1;
  if (other) choose({ section: other.id, start: edge, end: edge + 1, kind: "letter" });
}

/** Return what a key does to the chosen place, if anything. */
function actionOf({ key, shiftKey }) {
  const arrows = $("vertical").checked ? { ArrowDown: 1, ArrowUp: -1 } : { ArrowRight: 1, ArrowLeft: -1 };
  if (key === "Escape") return () => choose(null);
  if (key in arrows) return () => move(arrows[key], shiftKey);
  if (key === "Enter") return () => surroundings().confirm().then(() => step(1));
  if (key in MARKS || Object.values(MARKS).includes(key)) return () => surroundings().setMark(MARKS[key] ?? key);
  if (key === " ") return () => surroundings().toggle();
  if (key === "0" || state.labels[key - 1]) return () => surroundings().setLabel(state.labels[key - 1] ?? "");
}

export function press(event) {
  if (!state.name || event.target.matches("input:not([type=checkbox]), select, textarea")) return;
  const { key } = event, held = event.ctrlKey || event.metaKey, action = actionOf(event);
  const onControl = event.target.matches("button, input") && /^( |Enter)$/.test(key);
  if (held && key === "z" && !event.shiftKey) inTurn(undo);
  else if (held || event.altKey) return;
  else if (/^[np]$/i.test(key)) inTurn(() => step(/n/i.test(key) ? 1 : -1));
  else if (action && (state.chosen || waiting) && !onControl) inTurn(() => state.chosen && action());
  else return;
  event.preventDefault();
}

/** Choosing some characters ends the browser's own selection of them. */
export function copy(event) {
  if (!state.chosen || !getSelection().isCollapsed || event.target.matches?.("input, textarea")) return;
  const { section, start, end } = state.chosen;
  event.clipboardData.setData("text/plain", textOf(state.sections[section], start, end));
  event.preventDefault();
}
