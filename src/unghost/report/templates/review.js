// Marks: keeping them, what they do to the Ghost share, and the file that --labels reads.
const CORRECT = { right: true, wrong: false, unsure: null };
const storageKey = `unghost-marks-${data.review?.key}`;
let marks = new Map();
let storageWorks = true;

function loadMarks() {
  try {
    marks = new Map(JSON.parse(localStorage.getItem(storageKey) ?? "[]"));
  } catch {
    storageWorks = false;
  }
}

function markKey(card, reply) {
  return JSON.stringify([card.setting, card.id, reply.samples]);
}

function markOf(card, reply) {
  return marks.get(markKey(card, reply));
}

// A mark of null removes it.
function setMark(card, reply, mark) {
  if (storageWorks) loadMarks(); // another tab may have added some
  if (mark) marks.set(markKey(card, reply), mark);
  else marks.delete(markKey(card, reply));
  try {
    localStorage.setItem(storageKey, JSON.stringify([...marks]));
  } catch {
    storageWorks = false;
  }
  showProgress();
}

// Without gold, only the served answer is reviewed, since that is what the estimate is about.
function markableReplies(card) {
  if (!data.review) return [];
  return card.sides[0].replies.filter((reply) => reply.status !== "lost" && (reply.served || !card.unlabelled));
}

function isMarked(card) {
  return markableReplies(card).some((reply) => markOf(card, reply));
}

function isCorrect(card, reply) {
  return CORRECT[markOf(card, reply)] ?? reply.correct;
}

// The state that an audit with these marks as labels would give.
function stateOf(card) {
  const side = card.sides[0];
  if (!isMarked(card) || side.stateIfWrong === "excluded") return side.state;
  const grades = side.replies.filter((reply) => reply.samples.length).map((reply) => isCorrect(card, reply));
  if (grades.includes(true)) return "correct";
  return grades.includes(null) ? "excluded" : side.stateIfWrong;
}

// The random few, up to the first that has no mark. A mark beyond that was chosen, and would bias the estimate.
function randomlyMarked() {
  const cards = [];
  data.settings.forEach((_, setting) => {
    const drawn = data.cards.filter((card) => card.setting === setting && Number.isInteger(card.draw));
    drawn.sort((a, b) => a.draw - b.draw);
    const gap = drawn.findIndex((card) => !isMarked(card));
    cards.push(...(gap < 0 ? drawn : drawn.slice(0, gap)));
  });
  return new Set(cards);
}

function ghostShareText(setting, marked) {
  const before = data.review.settings[setting];
  const after = { ghost: before.ghost, flickering: before.flickering };
  for (const card of marked.filter((card) => card.setting === setting)) {
    if (card.sides[0].state in after) after[card.sides[0].state] -= 1;
    if (stateOf(card) in after) after[stateOf(card)] += 1;
  }
  const share = (counts) => percent(counts.ghost, counts.ghost + counts.flickering);
  const name = data.settings.length > 1 ? ` of ${data.settings[setting]}` : "";
  return `The Ghost share${name} goes from ${share(before)} to ${share(after)}.`;
}

function showProgress() {
  const marked = data.cards.filter(isMarked);
  const sentences = [marked.length ? `You have marked ${counted(marked.length, "question")}.` : "Nothing is marked yet."];
  for (const setting of new Set(marked.map((card) => card.setting))) {
    if (data.review.settings[setting].hasShare) sentences.push(ghostShareText(setting, marked));
  }
  if (data.cards.some((card) => card.unlabelled)) {
    sentences.push(`Only the random few count towards the estimate, marked in their order: ${randomlyMarked().size} so far.`);
  }
  if (!storageWorks) sentences.push("This browser cannot keep marks, so download them before you leave.");
  byId("progress").textContent = sentences.join(" ");
  byId("download").disabled = !marked.length;
}

function labelRows() {
  const random = randomlyMarked();
  const rows = [...data.review.earlier];
  for (const card of data.cards) {
    for (const reply of markableReplies(card).filter((reply) => markOf(card, reply))) {
      const correct = CORRECT[markOf(card, reply)];
      const picked = card.unlabelled && !random.has(card);
      rows.push({
        id: card.id,
        ...data.review.settings[card.setting].place,
        sample: reply.samples,
        response: reply.cut ? null : reply.parts.join(""),
        ...(picked ? { correct: null, picked_correct: correct } : { correct }),
      });
    }
  }
  return rows;
}

function downloadLabels() {
  const lines = labelRows().map((row) => `${JSON.stringify(row)}\n`);
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  link.download = "labels.jsonl";
  link.click();
}

if (data.review) {
  loadMarks();
  showProgress();
  byId("download").addEventListener("click", downloadLabels);
}
