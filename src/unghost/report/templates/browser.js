// The list of cards: its filters, its pages and its keys.
const PAGE = 10;
const FILTERS = ["show", "setting", "sort", "search"];
const KEY_MARKS = { r: "right", w: "wrong", u: "unsure" };
const list = byId("questions");
let matches = [];

// Search ignores case and accents.
function plain(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function searchedText(card) {
  const replies = card.sides.flatMap((side) => [...side.gold, ...side.replies.map((reply) => reply.parts.join(""))]);
  const checked = (card.check?.reply ?? []).map(([text]) => text).join("");
  const evidence = card.check ? [card.check, ...card.check.claims].flatMap((judged) => judged.evidence) : [];
  const quotes = evidence.flatMap((item) => [item.quote, item.source]);
  card.searched ??= plain([card.id, card.question, ...card.passages, ...replies, checked, ...quotes].join("\n"));
  return card.searched;
}

function isShown(card, view) {
  if (view === "marked") return isMarked(card);
  return view === "all" || card.views.includes(view);
}

function matchingCards() {
  const view = byId("show").value;
  const setting = byId("setting").value;
  const words = plain(byId("search").value).split(/\s+/).filter(Boolean);
  return data.cards.filter((card) => isShown(card, view) && (!setting || card.setting === Number(setting))
    && words.every((word) => searchedText(card).includes(word)));
}

function sorted(cards) {
  const signal = byId("sort").value;
  const scored = signal ? cards.filter((card) => signal in card.scores) : cards;
  const unscored = signal ? cards.filter((card) => !(signal in card.scores)) : [];
  if (signal) scored.sort((a, b) => b.scores[signal] - a.scores[signal]);
  else if (byId("show").value === "sample") scored.sort((a, b) => a.setting - b.setting || a.draw - b.draw);
  if (byId("reverse").checked) scored.reverse();
  return [...scored, ...unscored];
}

// How many questions of this view the result has, of which the page may hold only some.
function totalInView() {
  const totals = data.views.find((view) => view.name === byId("show").value)?.totals;
  if (!totals || byId("search").value.trim()) return matches.length;
  return byId("setting").value ? totals[byId("setting").value] : totals.reduce((sum, total) => sum + total, 0);
}

function showMore() {
  const shown = list.children.length;
  list.append(...matches.slice(shown, shown + PAGE).map((card) => drawCard(card, byId("show").value === "sample")));
  const partial = totalInView() > matches.length ? ` that this page holds, out of ${number(totalInView())}` : "";
  byId("count").textContent = `Showing ${number(list.children.length)} of ${counted(matches.length, "question")}${partial}.`;
  byId("more").hidden = list.children.length === matches.length;
}

function showList() {
  matches = sorted(matchingCards());
  list.replaceChildren();
  showMore();
}

function followAddress() {
  const address = readAddress();
  for (const name of FILTERS) {
    const control = byId(name);
    control.value = address.get(name) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  byId("reverse").checked = address.has("reverse");
  showList();
}

function changeFilter({ target }) {
  const stillTyping = target.id === "search" && readAddress().has("search") && target.value !== "";
  const value = target.id === "reverse" ? target.checked && "1" : target.value;
  writeAddress({ [target.id]: value }, stillTyping);
  showList();
}

function focusCard(index) {
  if (index >= list.children.length) showMore();
  const article = list.children[Math.max(0, Math.min(index, list.children.length - 1))];
  article?.focus({ preventScroll: true });
  article?.scrollIntoView({ block: "nearest" });
}

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input[type=search]")) return;
  const article = event.target.closest("article");
  const index = [...list.children].indexOf(article);
  if (event.key === "j") focusCard(index + 1);
  if (event.key === "k") focusCard(index - 1);
  const mark = KEY_MARKS[event.key];
  if (!mark || !article || (mark === "unsure" && !article.card.unlabelled)) return;
  const served = markableReplies(article.card).find((reply) => reply.served);
  if (!served) return;
  setMark(article.card, served, mark);
  showMarks(article);
  focusCard(index + 1);
}

for (const signal of new Set(data.cards.flatMap((card) => Object.keys(card.scores)))) {
  byId("sort").append(new Option(signal, signal));
}
document.querySelector(".controls").addEventListener("input", changeFilter);
document.querySelector(".controls").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => focusCard(list.children.length));
for (const link of document.querySelectorAll(".matrix a")) {
  link.addEventListener("click", () => byId("browser").scrollIntoView());
}
document.addEventListener("keydown", pressKey);
addEventListener("popstate", followAddress);
followAddress();
if (readAddress().has("show")) byId("browser").scrollIntoView();
