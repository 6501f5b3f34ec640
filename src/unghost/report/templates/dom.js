"use strict";
// What every part of the page uses. Text only ever becomes a text node, so none of it is parsed as HTML.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// Children that are null, false or empty are left out.
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

// A block of someone else's text, which is aligned by its own script.
function foreign(className, ...children) {
  const element = make("div", `text ${className}`, ...children);
  element.dir = "auto";
  return element;
}

function folded(summary, ...children) {
  return make("details", "", make("summary", "", summary), ...children);
}

function number(count) {
  return count.toLocaleString("en");
}

function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function percent(count, total) {
  return total ? `${((100 * count) / total).toFixed(1)}%` : "–";
}
