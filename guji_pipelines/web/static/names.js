// The list of names. Each click on one goes to its next mention.

import { $, make, state, textOf } from "./common.js";
import { say } from "./words.js";

const SHOWN = 60;

export function listNames(choose) {
  const labels = new Map(state.labels.map((label) => [label, new Map()]));
  for (const section of state.sections) {
    section.names ??= section.entities.map(([start, end, label]) => (
      { section: section.id, start, end, label, kind: "entity", text: textOf(section, start, end) }
    ));
    for (const mention of section.names) {
      const names = labels.get(mention.label) ?? labels.set(mention.label, new Map()).get(mention.label);
      (names.get(mention.text) ?? names.set(mention.text, []).get(mention.text)).push(mention);
    }
  }
  state.labels = [...labels.keys()];
  const wanted = $("search").value.trim(), rows = [];
  for (const [label, names] of labels) {
    const found = [...names].filter(([text]) => text.includes(wanted)).sort((a, b) => b[1].length - a[1].length);
    if (!found.length) continue;
    const row = ([text, mentions]) => {
      const count = make("small", {}, mentions.length);
      const onclick = () => {
        const at = mentions.findIndex((one) => one.section === state.chosen?.section && one.start === state.chosen.start);
        const next = (at + 1) % mentions.length;
        count.textContent = `${next + 1} / ${mentions.length}`;
        choose(mentions[next]);
      };
      return make("button", { onclick }, make("span", { data: { label } }, text), count);
    };
    const more = make("button", { onclick: () => more.replaceWith(...found.slice(SHOWN).map(row)) }, "…");
    rows.push(make("h3", {}, `${say(label)} · ${found.length}`), ...found.slice(0, SHOWN).map(row));
    if (found.length > SHOWN) rows.push(more);
  }
  $("names").replaceChildren(...rows);
}
