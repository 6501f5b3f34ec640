// Drawing one card from the data that report/cards.py makes.
const SHOWN_REPLIES = 4;
const SHOWN_ALIASES = 4;
const SHOWN_CHARACTERS = 400;
const CONTEXT_CHARACTERS = 120;
const STANCES = ["contradicts", "supports", "silent"];

// Cutting by code points keeps a surrogate pair whole.
function opening(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most).join("")}…` : text;
}

function ending(text, most) {
  const characters = [...text];
  return characters.length > most ? `…${characters.slice(-most).join("")}` : text;
}

function longText(className, text) {
  if (text.length <= SHOWN_CHARACTERS) return foreign(className, text);
  return make("div", "long", foreign(`${className} excerpt`, opening(text, SHOWN_CHARACTERS)), folded("All of it", foreign(className, text)));
}

// The final answer is marked where the reply says more than that.
function replyText([before, answer, after]) {
  const marked = () => (/[\p{L}\p{N}]/u.test(before + after) && answer ? make("mark", "final", answer) : answer);
  const whole = before + answer + after;
  if (!answer || answer === whole) return longText("", whole || "(blank)");
  if (whole.length <= SHOWN_CHARACTERS) return foreign("", before, marked(), after);
  const excerpt = foreign("excerpt", ending(before, CONTEXT_CHARACTERS), marked(), opening(after, CONTEXT_CHARACTERS));
  return make("div", "long", excerpt, folded("The whole reply", foreign("", before, marked(), after)));
}

function markButtons(card, reply) {
  const labels = { right: "Right", wrong: "Wrong", ...(card.unlabelled && { unsure: "Cannot tell" }) };
  const buttons = Object.entries(labels).map(([mark, label]) => {
    const button = make("button", mark, label);
    button.type = "button";
    button.addEventListener("click", () => {
      setMark(card, reply, markOf(card, reply) === mark ? null : mark);
      showMarks(button.closest("article"));
    });
    button.showMark = () => button.setAttribute("aria-pressed", markOf(card, reply) === mark);
    return button;
  });
  return make("div", "buttons", ...buttons);
}

function replyItem(card, side, reply) {
  const severalClusters = side.replies.some((other) => other.cluster > 1);
  const notes = [
    reply.samples.length > 1 && `${reply.samples.length} times`,
    reply.served && side.replies.length > 1 && "served",
    reply.status !== "answered" && reply.status,
    severalClusters && reply.cluster && `cluster ${reply.cluster}`,
    reply.alias && `matches “${reply.alias}”`,
  ].filter(Boolean);
  const grade = make("span", "grade");
  grade.showMark = () => {
    const correct = isCorrect(card, reply);
    grade.textContent = correct === null ? "·" : correct ? "✓" : "✗";
    grade.classList.toggle("correct", correct === true);
  };
  const text = reply.served && card.check?.reply ? checkedReply(card.check) : replyText(reply.parts);
  const body = make("div", "reply", text, notes.length && make("div", "note", notes.join(" · ")));
  return make("li", "", grade, body, markableReplies(card).includes(reply) && markButtons(card, reply));
}

function goldLine(aliases) {
  const listed = (some) => some.flatMap((alias, i) => [i && " | ", make("bdi", "", alias)]);
  const rest = aliases.slice(SHOWN_ALIASES);
  return make("div", "gold", make("span", "note", "Gold: "), ...listed(aliases.slice(0, SHOWN_ALIASES)),
    rest.length && folded(`${number(rest.length)} more`, ...listed(rest)));
}

function stateBadge(card, side) {
  const badge = make("span", "");
  badge.showMark = () => {
    const state = data.review ? stateOf(card) : side.state;
    badge.className = `state ${state}`;
    const named = (name) => (name === "ghost" && side.k === 1 ? "wrong" : name);
    badge.textContent = state === side.state ? named(state) : `${named(state)} (was ${named(side.state)})`;
  };
  return badge;
}

function sideBlock(card, side, index) {
  const items = side.replies.map((reply) => replyItem(card, side, reply));
  const rest = items.slice(SHOWN_REPLIES);
  return make("div", "side",
    data.sides && make("p", "", stateBadge(card, side), make("bdi", "note", data.sides[index])),
    make("ul", "replies", ...items.slice(0, SHOWN_REPLIES)),
    rest.length && folded(`${counted(rest.length, "more sample")} with other words`, make("ul", "replies", ...rest)),
    side.gold.length && goldLine(side.gold));
}

function evidenceItem(item) {
  const source = item.source && item.source !== item.verifier ? ` (${item.source})` : "";
  const stance = item.stance === "silent" ? `is silent${item.reason ? ` (${item.reason})` : ""}` : item.stance;
  return make("li", item.stance,
    make("div", "note", make("bdi", "", item.verifier + source), " ", make("span", "stance", stance)),
    item.quote && longText("quote", item.quote));
}

function evidenceList(evidence) {
  const ordered = [...evidence].sort((a, b) => STANCES.indexOf(a.stance) - STANCES.indexOf(b.stance));
  const rest = ordered.slice(SHOWN_REPLIES - 1).map(evidenceItem);
  return make("div", "",
    make("ul", "evidence", ...ordered.slice(0, SHOWN_REPLIES - 1).map(evidenceItem)),
    rest.length && folded(counted(rest.length, "more verifier"), make("ul", "evidence", ...rest)));
}

function claimItem(claim, label) {
  const contradicted = claim.evidence.some((item) => item.stance === "contradicts");
  const finding = !claim.flagged ? "Passed" : contradicted ? "Contradicted" : "Unsupported";
  return make("div", "claim",
    make("p", "", label && make("sup", "", label), make("b", claim.flagged ? "ghost" : "", finding), make("span", "note", ` risk ${claim.risk}`)),
    foreign("", claim.text),
    evidenceList(claim.evidence));
}

// The reply with its flagged claims marked and numbered.
function checkedReply(check) {
  const flagged = check.claims.filter((claim) => claim.flagged);
  const pieces = check.reply.map(([text, index]) => {
    const place = flagged.indexOf(check.claims[index]);
    if (place < 0) return text;
    const mark = make("mark", "doubtful", text);
    mark.dataset.number = place + 1;
    return mark;
  });
  return foreign("checked", ...pieces);
}

function verdictBlock(check) {
  const flagged = check.claims.filter((claim) => claim.flagged);
  const passed = check.claims.filter((claim) => !claim.flagged);
  const outcome = check.status !== "answered" ? check.status : check.flagged ? "flagged" : "passed";
  const drivers = Object.entries(check.drivers).map(([name, share]) => `${name} ${share > 0 ? "+" : ""}${share}`);
  return make("div", "side verdict",
    make("p", "", make("span", `state ${outcome}`, outcome), check.risk && make("span", "note", `risk ${check.risk}`)),
    check.reason && make("p", "note", check.reason),
    ...flagged.map((claim, i) => claimItem(claim, `${i + 1}`)),
    !flagged.length && evidenceList(check.evidence),
    passed.length && folded(`${counted(passed.length, "claim")} that passed`, ...passed.map((claim) => claimItem(claim))),
    drivers.length && folded("What moved the risk", make("p", "note", `Log-odds: ${drivers.join(" · ")}`)));
}

function showMarks(article) {
  for (const element of article.querySelectorAll("span, button")) element.showMark?.();
}

// A `blind` card folds the guard's opinion away, so that it does not sway a label.
function drawCard(card, blind) {
  const side = card.sides.length === 1 && !card.unlabelled ? card.sides[0] : null;
  const scores = Object.entries(blind ? {} : card.scores).map(([name, score]) => `${name} ${+score.toFixed(2)}`);
  const details = [card.id, data.settings.length > 1 && data.settings[card.setting], side?.reason].filter(Boolean);
  const answers = card.sides.map((side, index) => sideBlock(card, side, index));
  if (!card.sides.length) answers.push(checkedReply(card.check));
  let verdict = card.check && verdictBlock(card.check);
  if (verdict && blind) verdict = folded("The verdict and its evidence", verdict);
  const article = make("article", "",
    make("div", "heading", side && stateBadge(card, side), longText("question", card.question)),
    card.views.includes("backed") && make("p", "backed", "Every verifier with an opinion backs this answer. Is the gold at fault?"),
    make("div", "columns", ...(data.sides ? answers : [make("div", "side", ...answers)]), verdict),
    card.turns.length && folded(counted(card.turns.length, "earlier turn"), ...card.turns.map((turn) => foreign("passage", turn))),
    card.passages.length && folded(counted(card.passages.length, "passage"), ...card.passages.map((text) => foreign("passage", text))),
    make("p", "note small", [...details, ...scores].join(" · ")));
  article.tabIndex = -1;
  article.card = card;
  showMarks(article);
  return article;
}
