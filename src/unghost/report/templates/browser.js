"use strict";
// The question browser. Every text is set through textContent, so none of it is ever parsed.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 12;
const field = (id) => document.getElementById(id);
let matches = [];

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function sampleItem([text, cluster, status, correct, alias, count]) {
  const notes = [count > 1 && `×${count}`, status !== "answered" && status].filter(Boolean).join(", ");
  return make("li", "",
    make("span", "cluster", `cluster ${cluster}`),
    make("span", correct ? "mark correct" : "mark", correct ? "✓" : correct === false ? "✗" : "?"),
    make("span", "", make("bdi", "", text || "(blank)"), " ",
      make("span", "note", notes, ...(alias ? [" matches ", make("bdi", "", alias)] : []))));
}

function card(question) {
  const hidden = question.k - question.samples.reduce((sum, sample) => sum + sample[5], 0);
  const scores = data.signals.flatMap((name, i) => (question.scores[i] === null ? [] : `${name} ${+question.scores[i].toFixed(2)}`));
  const details = [question.id, data.settings.length > 1 && data.settings[question.setting], question.reason,
    hidden && `${hidden} more samples`, ...scores];
  return make("article", "",
    make("p", "", make("span", `state ${question.state}`, question.state), make("bdi", "", question.question)),
    make("ul", "", ...question.samples.map(sampleItem)),
    make("p", "note", "Gold: ", make("bdi", "", question.gold.join(" | ") || "none")),
    make("p", "note", details.filter(Boolean).join(" · ")));
}

function showMore() {
  const list = field("questions");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE).map(card));
  field("count").textContent = `Showing ${list.children.length} of ${matches.length.toLocaleString("en")} questions.`;
  field("more").hidden = list.children.length === matches.length;
}

function filter() {
  const [state, setting, sort] = ["state", "setting", "sort"].map((id) => field(id).value);
  const wanted = field("search").value.trim().toLowerCase();
  const texts = (q) => [q.id, q.question, ...q.gold, ...q.samples.map((sample) => sample[0])];
  matches = data.questions.filter((q) => (!state || q.state === state) && (!setting || q.setting === +setting)
    && (!wanted || texts(q).some((text) => text.toLowerCase().includes(wanted))));
  if (sort) {
    const sign = field("reverse").checked ? 1 : -1;
    const key = (q) => (q.scores[sort] === null ? Number.MAX_VALUE : sign * q.scores[sort]);
    matches.sort((a, b) => key(a) - key(b));
  }
  field("questions").replaceChildren();
  showMore();
}

document.querySelector(".controls").addEventListener("input", filter);
field("more").addEventListener("click", showMore);
filter();
