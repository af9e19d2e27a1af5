// The lead's view of a running audit.

import { call } from "./api.js";
import { convergenceChart, cutOffChart } from "./chart.js";
import { $, fill, h, showAlert, table } from "./dom.js";
import { canAsk, notifyWhen } from "./notify.js";
import { send } from "./outbox.js";
import { NOUN, bounds, count, duration, fixed, level, plural, scoreTable, served, signed, strataTable, writer } from "./words.js";

const REFRESH_MS = 2_000;
const TONES = { good: "good", bad: "bad", open: "warn", neutral: "" };
const muted = (text) => h("p", { class: "muted" }, text);
let shown = "";

function tile(title, figure, detail) {
  return h("section", { class: "card" }, h("h2", { class: "eyebrow" }, title), h("p", { class: "figure" }, figure), muted(detail));
}

function figureTile(title, figure, status, write = fixed) {
  if (figure.low === null) return tile(title, write(figure.estimate), status.done ? "Not known" : figure.estimate === null ? "Known after the first round" : "No interval yet");
  if (figure.estimate === null) return tile(title, bounds(figure, write), "The bounds, with no estimate");
  return tile(title, write(figure.estimate), `${level(status.confidence)} interval ${bounds(figure, write)}`);
}

function comparisonTiles(status) {
  const { versus: { ours, theirs }, correct_links: gain, accuracy, earlier } = status;
  const links = (x) => (x === null ? "–" : Math.round(x) === 0 ? "0" : `${count(Math.abs(Math.round(x)))} ${x < 0 ? "fewer" : "more"}`);
  return [
    figureTile(["Accuracy ", h("span", {}, `of ${ours} less that of ${theirs}`)], status, status, writer(status)),
    gain && figureTile(["Correct links ", h("span", {}, `in ${ours}, against ${theirs}`)], gain, status, links),
    earlier && figureTile("Accuracy before", earlier, status),
    accuracy && figureTile("Accuracy now", accuracy, status),
  ];
}

function cutOffTiles(status) {
  const { done, cut_off, score_column, lower_is_better, kept, kept_links, kept_interval, goal } = status;
  const title = ["Cut-off ", h("span", {}, `of ${score_column}`)];
  if (cut_off === null) return tile(title, done ? "None" : "–", `Target: ${goal}`);
  return [
    tile(title, `${lower_is_better ? "≤" : "≥"} ${cut_off}`, `Keeps ${plural(kept_links, "link")}, or ${(100 * kept).toFixed(1)}% of all`),
    figureTile("Accuracy of the kept links", kept_interval, status),
  ];
}

function shareTiles(status) {
  const { precision, f1, lenient, earlier, change, carried } = status;
  return [
    figureTile(status.title, status, status),
    precision && [figureTile("Precision", precision, status), figureTile("F1", f1, status)],
    lenient && figureTile("Forgiving “too general”", lenient, status),
    earlier && figureTile("Accuracy before", earlier, status),
    change && figureTile(["Change since the last release ", carried && h("span", {}, "from the changed links alone")], change, status, signed),
  ];
}

function workTiles(status) {
  const { done, margin, minutes_modelled: modelled, minutes_spent: spent, awaiting_second: second, remaining } = status;
  const origin = modelled === spent ? "Modelled, since no time was logged. " : `${duration(modelled)} of it is modelled. `;
  return [
    !status.budget && !(done && status.estimate === null) && tile("Margin", margin === null ? "–" : `±${writer(status)(margin).replace("+", "")}`, `Target: ${status.goal}`),
    tile(NOUN === "link" ? "Links judged" : "Passages judged", count(status.judged), [
      `${count(status.counted)} counted. `,
      second > 0 && `${count(second)} await${second === 1 ? "s" : ""} a second annotator. `,
      remaining > second && `About ${count(remaining - second)} more to judge.`,
    ]),
    tile("Time spent", duration(spent), [modelled > 0 && origin, !done && remaining > 0 && `About ${duration(status.minutes_left)} left.`.replace("About under", "Under")]),
  ];
}

const tiles = (status) => [(status.versus ? comparisonTiles : status.budget ? cutOffTiles : shareTiles)(status), workTiles(status)];

/** The server writes these sentences, so that `status` and the report say the same. */
function showAnswer(status, warnings, disputes) {
  const { answer, tone, progress, estimate, basis, next_step, next_command } = status;
  $("summary").className = `banner ${TONES[tone]}`;
  fill($("answer"), answer);
  fill($("progress"), progress, estimate !== null && ` ${basis}`);
  fill(
    $("next"),
    h("b", {}, "Next: "),
    next_step,
    disputes > 0 && [" ", h("a", { href: "/adjudication" }, `Decide ${plural(disputes, NOUN)}.`)],
    // Whoever reads this page has taken that step.
    next_command && !next_command.startsWith("entaudit serve") && h("code", {}, next_command),
  );
  fill($("warnings"), warnings.map((warning) => h("p", { class: "banner warn" }, warning)));
}

function showChart(status, history, curve) {
  if (status.budget) fill($("chart-title"), "Accuracy against the share kept");
  if ((status.budget ? curve : history).length > 0) fill($("chart"), status.budget ? cutOffChart(curve, status) : convergenceChart(history, status));
  else fill($("chart"), muted(status.done ? "No round was needed." : "The chart begins when the first round is complete."));
}

function annotatorsTable(annotators) {
  const rows = annotators.map((a) => [a.name, count(a.verdicts), duration(a.minutes), a.median_seconds?.toFixed(1) ?? "–"]);
  return table(["Annotator", "Verdicts", "Time", `Median seconds a ${NOUN}`], rows);
}

function agreementTable({ links, raw, alpha, ac1 }) {
  const rows = [["Raw agreement", fixed(raw)], ["Krippendorff's alpha", fixed(alpha)], ["Gwet's AC1", fixed(ac1)]];
  return [
    table([`Correct or not, on ${plural(links, "shared link")}`, ""], rows),
    muted("Unsure verdicts are left out. When nearly all links are correct, alpha can be low although annotators agree. Read the three together."),
  ];
}

const rule = (path, fields) => send(`/api/lead/${path}`, fields).then(look, (error) => showAlert(`The ruling was refused. ${error.message}`, "refused"));

function ruling({ number, text, author, time, withdrawn, withdrawn_by, verdicts_before }) {
  const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const withdraw = () => confirm(`Withdraw ruling ${number}? It stays in the report, marked as withdrawn.`) && rule("ruling/withdraw", { number });
  return h(
    "li",
    { class: "row" },
    h("div", {}, `${number}. `, h(withdrawn ? "s" : "span", { dir: "auto" }, text),
      h("small", { class: "muted" }, `${author}, ${when(time)}, after ${plural(verdicts_before, "verdict")}.`, withdrawn && ` Withdrawn by ${withdrawn_by}, ${when(withdrawn)}.`)),
    !withdrawn && h("button", { type: "button", class: "quiet", click: withdraw }, "Withdraw"),
  );
}

function show({ status, warnings, history, curve, annotators, agreement, disputes, gaps, rulings, loss, missed }) {
  showAnswer(status, warnings, disputes);
  fill($("tiles"), tiles(status));
  showChart(status, history, curve);
  fill($("annotators"), annotators.length ? annotatorsTable(annotators) : muted("No verdicts yet."), status.speed && muted(`Reading speed: ${status.speed}.`));
  fill($("agreement"), !agreement ? muted(`No shared ${NOUN}s.`) : loss ? served(agreement) : [agreementTable(agreement), served(gaps)]);
  if (loss) {
    const later = () => muted("Known after the first round.");
    fill($("scores"), status.estimate === null ? later() : scoreTable(status));
    fill($("loss"), status.estimate === null ? later() : served(loss));
    fill($("missed"), missed.rows.length ? served(missed) : muted("None yet."));
  } else {
    fill($("strata-title"), status.budget ? "Strata, with all their links, kept or not" : "Strata");
    fill($("strata"), strataTable(status));
  }
  fill($("rulings"), rulings.map(ruling));
  notifyWhen(status.done);
}

async function look() {
  try {
    const dashboard = await call("/api/lead/dashboard");
    showAlert(null);
    // Redrawing what has not changed would take the keyboard's focus away.
    if (shown !== JSON.stringify(dashboard)) show(dashboard);
    shown = JSON.stringify(dashboard);
  } catch (error) {
    showAlert(error.message);
  }
}

const refresh = () => look().then(() => setTimeout(refresh, REFRESH_MS));

$("ruling-form").addEventListener("submit", (event) => {
  event.preventDefault();
  rule("ruling", { text: $("ruling").value.toWellFormed?.() ?? $("ruling").value });
  $("ruling").value = "";
});

$("notify").hidden = !canAsk();
$("notify").addEventListener("click", async () => {
  await Notification.requestPermission();
  $("notify").hidden = !canAsk();
});
refresh();
