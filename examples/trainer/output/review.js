// The report's review. Users' text enters the page through text nodes alone.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("review-data").textContent);
// Classes that are digits have those for their keys.
const classKeys = data.classes.every((name) => /^[0-9]$/.test(name)) ? data.classes : [..."1234567890"];
const storageKey = `candor-answers-${data.fingerprint}`;

let queue = [];
let place = 0;
/** For each answered row: its class's name, and its line in the saved file. */
let answers = {};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Reads the answers anew, since another tab may have added some, and keeps a change to them. */
function syncAnswers(change = () => {}) {
  try {
    answers = JSON.parse(localStorage.getItem(storageKey)) ?? answers;
    change();
    localStorage.setItem(storageKey, JSON.stringify(answers));
  } catch {
    change();
    byId("storage-warning").hidden = false;
  }
}

/** Those that a run has taken in are that run's to keep. */
function newAnswers() {
  const verified = new Set(data.verified_rows);
  return Object.entries(answers).filter(([row]) => !verified.has(Number(row)));
}

const namesOf = (labels) => labels.map((label) => data.classes[label]).join(" | ") || "no label";

function showQueue() {
  const lines = queue.map((row, n) => {
    const given = namesOf(data.rows[row].given);
    const text = answers[row] ? `✓ ${row}: ${given} → ${answers[row].name}` : `${row}: ${given}`;
    const properties = { role: "option", ariaSelected: n === place, className: answers[row] ? "answered" : "" };
    return element("div", { ...properties, onclick: () => go(n) }, text);
  });
  const list = byId("queue");
  list.replaceChildren(...lines);
  if (lines[place]) list.scrollTop = lines[place].offsetTop - list.clientHeight / 2;
  const count = newAnswers().length;
  byId("count").textContent = `${count} answered`;
  byId("save").disabled = count === 0;
}

/** With more classes than keys: the row's own, those that are suggested, and its neighbours'. */
function offeredClasses(own) {
  if (data.classes.length <= classKeys.length) return [...data.classes.keys()];
  const near = own.neighbours.flatMap((other) => data.rows[other].given);
  const likely = [own.given[0], own.suggested, own.alternative, ...own.given, ...near];
  return [...new Set(likely.filter((label) => label >= 0))].slice(0, classKeys.length);
}

function showAnswers(row) {
  const offered = offeredClasses(data.rows[row]);
  const chosen = data.classes.indexOf(answers[row]?.name);
  const buttons = offered.map((label, n) =>
    element("button", { ariaPressed: label === chosen, onclick: () => answer(label) },
      element("kbd", {}, classKeys[n]), " ", data.classes[label]));
  if (offered.length < data.classes.length) {
    const field = element("input", { id: "other-class", placeholder: "/ another class", ariaLabel: "Another class" });
    field.setAttribute("list", "class-names");
    field.value = chosen < 0 || offered.includes(chosen) ? "" : data.classes[chosen];
    field.onchange = () => data.classes.includes(field.value) && answer(data.classes.indexOf(field.value));
    buttons.push(field);
  }
  byId("answers").replaceChildren(...buttons);
}

function showCells(row) {
  const own = data.rows[row];
  const rows = [row, ...own.neighbours];
  const line = (title, cellOf) =>
    element("tr", {}, element("th", {}, title), ...rows.map((other) => cellOf(data.rows[other], other)));
  const differs = (other) =>
    own.given.length > 0 && other.given.length > 0 && !other.given.some((label) => own.given.includes(label));
  const lines = [
    line("", (_, number) => element("th", {}, number === row ? "This row" : `Neighbour ${number}`)),
    line("Label", (other) => element("td", { className: differs(other) ? "other" : "" }, namesOf(other.given))),
  ];
  if (own.picture) lines.push(line("", (other, number) => element("td", {}, element("img", { src: other.picture, alt: `row ${number}` }))));
  if ("caption" in own) lines.push(line("Caption", (other) => element("td", {}, other.caption)));
  data.columns.forEach((name, j) => lines.push(line(name, (other) => element("td", {}, other.cells[j]))));
  byId("cells").replaceChildren(...lines);
}

function go(n) {
  place = Math.max(0, Math.min(n, queue.length - 1));
  showQueue();
  const row = queue[place];
  byId("title").textContent = row === undefined ? "No row fits these filters." : `Row ${row}, ${place + 1} of ${queue.length}`;
  if (row === undefined) {
    for (const id of ["verdict", "answers", "cells"]) byId(id).replaceChildren();
    return;
  }
  const own = data.rows[row];
  byId("verdict").replaceChildren("Given ", element("b", {}, namesOf(own.given)), ", suggested ",
    element("b", {}, data.classes[own.suggested]), `. The verdict is ${own.verdict}, with the score ${own.score.toFixed(3)}.`);
  showAnswers(row);
  showCells(row);
}

function answer(label) {
  const row = queue[place];
  const line = `${row},${data.class_cells[label]}${data.rows[row].line_end}`;
  syncAnswers(() => (answers[row] = { name: data.classes[label], line }));
  go(place + 1);
}

function applyFilters() {
  const [label, verdict] = [byId("class-filter").value, byId("verdict-filter").value];
  queue = data[byId("list").value].filter((row) => {
    const own = data.rows[row];
    return (!label || own.given.includes(Number(label))) && (!verdict || own.verdict === verdict);
  });
  go(queue.findIndex((row) => !answers[row]));
}

/** The file also has the answers that this run knew, so it can replace an earlier one. */
function save() {
  syncAnswers();
  const text = data.verified_csv.replace(/^\ufeff/, "") + newAnswers().map(([, own]) => own.line).join("");
  const mark = /[^\0-\x7f]/.test(text) ? "\ufeff" : "";
  const address = URL.createObjectURL(new Blob([mark, text], { type: "text/csv" }));
  element("a", { href: address, download: "answers.csv" }).click();
}

function actionFor(key, row) {
  const own = data.rows[row];
  const label = offeredClasses(own)[classKeys.indexOf(key)];
  if (label !== undefined) return () => answer(label);
  const [next, previous] = [() => go(place + 1), () => go(place - 1)];
  const clear = () => {
    syncAnswers(() => delete answers[row]);
    go(place);
  };
  return {
    g: () => own.given.length === 1 && answer(own.given[0]),
    s: () => answer(own.suggested),
    arrowright: next, j: next, arrowleft: previous, k: previous, backspace: clear, delete: clear,
    "/": () => byId("other-class")?.focus(),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || queue.length === 0) return;
  const action = actionFor(event.key.toLowerCase(), queue[place]);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not answer rows unseen.
  if (!event.repeat || /^(Arrow.*|j|k)$/.test(event.key)) action();
});

data.classes.forEach((name, label) => {
  byId("class-filter").append(element("option", { value: label }, name));
  byId("class-names").append(element("option", { value: name }));
});
for (const filter of document.querySelectorAll("#controls select")) {
  filter.onchange = () => {
    filter.blur();
    applyFilters();
  };
}
byId("save").onclick = save;
// On a busy machine, Chromium may show an empty storage to a local file that is still loading.
addEventListener("load", () => {
  syncAnswers();
  applyFilters();
});
