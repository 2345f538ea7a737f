// Draw the text. A block gets an element for each character only while it is near the screen.

import { $, ask, characters, make, report, state, workPath } from "./common.js";
import { say } from "./words.js";

const BLOCK = 200;
let blocks = [], blockOf = [], watcher, translating = Promise.resolve();

export const isDoubtful = (confidence, kind) => confidence !== null && confidence < (kind === "word" ? 0.6 : 0.55);

function drawSection(section) {
  const whole = make("span", { className: section.note ? "note" : "", data: { section: section.id } });
  const chosen = state.chosen?.section === section.id ? state.chosen : {};
  const letters = characters(section).map((letter, at) => {
    const className = at >= chosen.start && at < chosen.end ? "chosen" : "";
    return make("span", { className, data: { at } }, letter);
  });
  const doubt = (start, end) => letters.slice(start, end).forEach((one) => one.classList.add("doubt"));
  for (const [start, end, label, sure] of section.entities) {
    for (const letter of letters.slice(start, end)) letter.dataset.label = label;
    if (isDoubtful(sure)) doubt(start, end);
  }
  const pieces = [...letters];
  for (const [start, end, tag, sure] of $("words").checked ? section.words : []) {
    if (isDoubtful(sure, "word")) doubt(start, end);
    const word = make("span", { className: "word", data: { tag: tag === "w" ? "" : tag } }, ...letters.slice(start, end));
    pieces.fill("", start, end)[end - 1] = word;
  }
  const marks = new Map(section.marks.map((mark) => [mark[0] - 1, mark]));
  pieces.forEach((piece, at) => {
    if (piece) whole.append(piece);
    if (!marks.has(at)) return;
    const [, mark, sure] = marks.get(at);
    const shown = $("judou").checked ? ("。？！".includes(mark) ? "。" : "、") : mark;
    whole.append(make("span", { className: `mark${isDoubtful(sure) ? " doubt" : ""}`, data: { at } }, shown));
  });
  return whole;
}

const sectionsOf = (block) => state.sections.slice(block.first, block.last + 1);

function draw(block) {
  const own = sectionsOf(block);
  block.button.ariaPressed = own.every((section) => section.reviewed);
  block.text.replaceChildren(...(block.near ? own.map(drawSection) : own.map((section) => section.text)));
  if (block.near && $("translation").checked && !block.asked) translate(block);
}

function translate(block) {
  block.asked = true;
  const path = `${workPath()}/translation/${block.first}/${block.last}`;
  // One at a time, so that a block that was only scrolled past is not translated.
  translating = translating.then(async () => {
    if (!block.near) return void (block.asked = false);
    const { translations } = await ask(path);
    const parts = sectionsOf(block).map((section, n) => (section.note ? `（${translations[n]}）` : translations[n]));
    block.modern.textContent = parts.join("");
  }).catch((error) => {
    block.asked = false;
    report(error.message, true);
  });
}

function groupSections() {
  blocks = [];
  let size = 0, paragraph = -1, ended = true;
  blockOf = state.sections.map((section) => {
    const full = (size >= BLOCK && ended && !section.note) || size >= 5 * BLOCK;
    if (full || section.paragraph !== paragraph) {
      blocks.push({ first: section.id });
      size = 0;
    }
    size += section.text.length;
    paragraph = section.paragraph;
    const [offset, mark] = section.marks.at(-1) ?? [];
    if (!section.note) ended = /[。？！][」』”’\s]*$/.test(offset === characters(section).length ? mark : section.text);
    return Object.assign(blocks.at(-1), { last: section.id });
  });
}

/** `review` is given the ids of a block's sections, and whether they are now reviewed. */
export function layOut(review) {
  watcher?.disconnect();
  groupSections();
  const byElement = new Map(), page = document.createDocumentFragment();
  watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      const block = byElement.get(target);
      if (Boolean(block.near) !== isIntersecting) draw(Object.assign(block, { near: isIntersecting }));
    }
  }, { root: $("scroller"), rootMargin: "60%" });
  let lastPage = "";
  for (const block of blocks) {
    const onclick = () => review(sectionsOf(block).map(({ id }) => id), block.button.ariaPressed !== "true");
    const name = state.sections[block.first].page;
    block.button = make("button", { title: say("reviewed"), onclick }, "✓");
    const margin = make("div", { className: "margin", title: name }, name === lastPage ? "" : name.split("_").at(-1), block.button);
    Object.assign(block, { text: make("p"), modern: make("div", { className: "modern", lang: "zh" }) });
    block.element = make("div", { className: "block" }, margin, block.text, block.modern);
    lastPage = name;
    draw(block);
    byElement.set(block.element, block);
    page.append(block.element);
    watcher.observe(block.element);
  }
  $("text").replaceChildren(page);
}

/** Redraw what is on the screen. The translations of the `changed` sections are out of date. */
export function redraw(changed = []) {
  for (const { id } of changed) blockOf[id].asked = false;
  for (const block of blocks) if (block.near) draw(block);
}

/** Return the element of a character, drawn and on the screen. */
export function reveal(section, at) {
  const block = blockOf[section];
  draw(Object.assign(block, { near: true }));
  const letter = block.text.querySelector(`[data-section="${section}"] [data-at="${at}"]`);
  const box = letter.getBoundingClientRect(), view = $("scroller").getBoundingClientRect();
  if (box.top < view.top || box.bottom > view.bottom || box.left < view.left || box.right > view.right) {
    letter.scrollIntoView({ block: "center" });
  }
  return letter;
}
