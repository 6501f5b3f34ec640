// A guard's page: its risks as histograms, under a threshold that the reader can move.
const BINS = 40;
const KINDS = { right: "Right answers", ghost: "Ghosts", other: "Other wrong answers" };

function histogram(kind) {
  const counts = Array(BINS).fill(0);
  for (const risk of data.guard.risks[kind]) counts[Math.max(0, Math.min(BINS - 1, Math.floor(risk * BINS)))] += 1;
  const bars = counts.map((count) => {
    const bar = make("span", "");
    bar.style.height = `${(100 * count) / Math.max(...counts)}%`;
    return bar;
  });
  return make("div", `histogram ${kind}`, make("p", "", KINDS[kind]), make("div", "bars", ...bars));
}

function rateItem(id, risks, threshold, label) {
  const flagged = risks.filter((risk) => risk > threshold).length;
  const item = make("li", "", make("b", "", percent(flagged, risks.length)), ` ${label} `,
    make("span", "note", `(${number(flagged)} of ${number(risks.length)})`));
  item.id = id;
  return item;
}

function showThreshold() {
  const moved = parseFloat(readAddress().get("threshold"));
  const isSaved = !(moved >= 0 && moved <= 1);
  const threshold = isSaved ? data.guard.threshold : moved;
  const { right, ghost, other } = data.guard.risks;
  byId("threshold").value = threshold;
  byId("line").style.left = `${100 * threshold}%`;
  byId("saved").disabled = isSaved;
  byId("rates").replaceChildren(
    make("li", "", `At ${isSaved ? "the saved" : "a"} threshold of ${+threshold.toPrecision(4)}:`),
    rateItem("ghost-recall", ghost, threshold, "of Ghosts are caught"),
    rateItem("recall", [...ghost, ...other], threshold, "of all wrong answers are caught"),
    rateItem("false-alarms", right, threshold, "of right answers are flagged"));
}

if (data.guard) {
  byId("histograms").append(...Object.keys(KINDS).filter((kind) => data.guard.risks[kind].length).map(histogram));
  byId("threshold").addEventListener("input", (event) => {
    writeAddress({ threshold: event.target.value }, readAddress().has("threshold"));
    showThreshold();
  });
  byId("saved").addEventListener("click", () => {
    writeAddress({ threshold: "" });
    showThreshold();
    byId("threshold").focus();
  });
  addEventListener("popstate", showThreshold);
  showThreshold();
}
