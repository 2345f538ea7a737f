// The open work, the server, and making elements. A user's text only ever becomes text nodes.

import { say } from "./words.js";

export const $ = (id) => document.getElementById(id);

/** `chosen` is a range of one section: {section, start, end, kind}. */
export const state = { name: "", sections: [], labels: [], tags: [], chosen: null, doubts: [] };

export function make(tag, properties = {}, ...children) {
  const { data, ...own } = properties;
  const element = Object.assign(document.createElement(tag), own);
  Object.assign(element.dataset, data);
  element.append(...children);
  return element;
}

export function report(message, error = false) {
  Object.assign($("status"), { textContent: message, className: error ? "error" : "" });
}

export async function ask(path, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  const reply = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error(say("offline"));
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

export const workPath = () => `works/${encodeURIComponent(state.name)}`;

/** Offsets count code points, as they do on the server. */
export const characters = (section) => (section.characters ??= Array.from(section.text));

export const textOf = (section, start, end) => characters(section).slice(start, end).join("");
