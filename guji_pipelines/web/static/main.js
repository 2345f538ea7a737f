// Open a work, or the list of them, and wire up the page.

import { $, ask, make, report, state, workPath } from "./common.js";
import { choose, copy, inTurn, isSaving, pick, position, press, refresh, send, step, undo } from "./editor.js";
import { listNames } from "./names.js";
import { layOut } from "./text.js";
import { say, speak } from "./words.js";

const EXPORTS = ["punctuated", "tei", "html", "csv", "side-by-side", "jsonl", "conllu", "evahan", "spacy"];
const FIRST = ["PERSON", "LOC", "TIME", "OFFICE", "BOOK"];
const failing = (action) => (...values) => action(...values).catch((error) => report(error.message, true));

const open = failing(async () => {
  const name = decodeURIComponent(location.hash.slice(1));
  Object.assign(state, { name, sections: [], chosen: null });
  $("export").replaceChildren(...["export", ...EXPORTS].map((value) => make("option", { value }, say(value))));
  $("start").hidden = Boolean(name);
  $("reader").hidden = $("tools").hidden = $("keys").hidden = !name;
  $("editor").hidden = true;
  $("text").replaceChildren();
  $("title").textContent = name;
  document.title = name || "Guji";
  report("");
  if (!name) {
    const { works, folder } = await ask("works");
    $("works").replaceChildren(...works.map((one) => make("li", {}, make("a", { href: `#${encodeURIComponent(one)}` }, one))));
    $("folder").textContent = `${say("savedIn")} ${folder}`;
    return;
  }
  const { sections, labels, tags, edits } = await ask(workPath());
  if (name !== state.name) return;
  Object.assign(state, { sections, tags, labels: [...new Set([...FIRST.filter((one) => labels.includes(one)), ...labels])] });
  $("undo").disabled = !edits;
  layOut((ids, reviewed) => ids.forEach((section) => inTurn(() => send("edits", { kind: "review", section, reviewed }))));
  refresh();
  $("scroller").focus();
});

const add = failing(async (name, content, extra = {}) => {
  report(say("working"));
  const query = new URLSearchParams({ name, notes: $("notes").value.trim(), column: $("column").value, ...extra });
  location.hash = encodeURIComponent((await ask(`works?${query}`, content)).name);
});

for (const option of ["vertical", "judou", "words", "translation"]) {
  const show = () => document.body.classList.toggle(option, $(option).checked);
  $(option).checked = localStorage[option] === "true";
  show();
  $(option).onchange = () => {
    localStorage[option] = $(option).checked;
    show();
    refresh();
  };
}

$("read").onclick = () => {
  const text = $("pasted").value, name = text.match(/\p{L}{1,8}/u)?.[0] ?? "text";
  if (/^\s*<(\?xml|TEI)/.test(text)) add("text.xml", text.trimStart(), { encoding: "utf-8" });
  else add(`${name}.txt`, text, { encoding: "utf-8" });
};
$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => add(target.files[0].name, target.files[0]).then(() => (target.value = ""));
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  for (const file of event.dataTransfer.files) add(file.name, file);
};
$("export").onchange = ({ target }) => {
  const href = `/api/${workPath()}/export/${target.value}${$("judou").checked ? "?style=judou" : ""}`;
  inTurn(() => make("a", { href, download: "" }).click());
  target.selectedIndex = 0;
};
$("language").onclick = () => {
  speak(true);
  open();
};
$("undo").onclick = () => inTurn(undo);
$("doubt").onclick = () => inTurn(() => step(1));
$("search").oninput = () => listNames(choose);
$("scroller").onmouseup = (event) => event.target.closest(".margin") || event.target === $("scroller") || pick(event);
$("scroller").onscroll = position;
$("scroller").addEventListener("wheel", (event) => {
  if ($("vertical").checked && !event.deltaX) $("scroller").scrollLeft -= event.deltaY;
}, { passive: true });
document.onkeydown = press;
document.oncopy = copy;
window.onbeforeunload = (event) => (isSaving() ? event.preventDefault() : undefined);
window.onhashchange = open;
speak();
open();
