// Quality: the survey's cross-validation, where it is thin, and each source's signal map.

import { choice, field, figures, h, list, put, row, setOptions } from "./dom.js";
import * as stage from "./stage.js";
import { call, notify, store } from "./store.js";
import { count, metres, percent } from "./words.js";

// From pale to dark, so that they read without colour vision too.
const ERROR_RAMP = ["#fde9a9", "#fbb862", "#f0763b", "#cf3a37", "#7f1440"];
const SIGNAL_RAMP = ["#d6ecd2", "#8fd0b8", "#3fa7c0", "#2a6cb0", "#1d2f7a"];
const SIGNAL_DBM = [-90, -40];
const MOST_ROWS = 12;
const RETRY_MS = 30_000; // Each try may start the whole work again.
const WHY_UNSCORED = {
  only_room: "The survey's only room, so no other could be the answer. Record another.",
  too_thin: "Too thin to hold out: nothing of it would be left. Record more of it.",
  not_in_survey: "Not in the survey. Record it.",
};

const message = h("p.note");
const [modeChoice, summary, layerChoice, legend] = [h("div"), h("div"), h("div"), h("div")];
const source = h("select", { onchange: notify });
const sourceField = field("Source", source);
const [roomSignals, confused, unscored, thin] = [h("ul"), h("ul"), h("ul"), h("ul")];
const details = h(
  "div",
  h("section", h("h2", "Rooms that were not scored"), unscored),
  h("section", layerChoice, sourceField, legend, roomSignals),
  h("section", h("h2", "Rooms that get confused"), confused),
  h("section", h("h2", "Too little survey"), thin),
);

let wantedMode;
let layer = "error";
let [report, signal] = [null, null];
let [reportKey, signalKey] = ["", ""];
let isAsking = false;
let retryMs = 0;

export const panel = [
  h("section", h("h2", "How good the survey is"), modeChoice, message, summary),
  details,
];

export function update() {
  const modes = ["mobile", "fixed"].filter((each) =>
    store.site.runs.some((run) => run.mode === each),
  );
  const mode = modes.includes(wantedMode) ? wantedMode : modes[0];
  list(modeChoice, modes.length > 1 ? [mode] : [], (value) =>
    choice(
      { mobile: "Mobile survey", fixed: "Fixed survey" },
      value,
      (next) => ((wantedMode = next), notify()),
    ),
  );
  if (!mode) show(null, "Record or import a survey, and this page tests it.");
  else if (!isAsking && store.live && performance.now() > retryMs) refresh(mode);
  details.hidden = !report;
  if (!report) return;
  const layers = stage.level() ? { error: "Error", signal: "Signal" } : null;
  const showsSignal = layer === "signal" || !layers;
  list(layerChoice, [[layer, layers]], () =>
    layers ? choice(layers, layer, chooseLayer) : h("h2", "Signal in each room"),
  );
  sourceField.hidden = !showsSignal;
  list(legend, layers ? [[layer, worstM()]] : [], legendOf);
  const strengths = Object.entries((!layers && signal?.rooms) || {}).sort(
    (a, b) => (b[1] ?? -200) - (a[1] ?? -200),
  );
  list(roomSignals, strengths, ([room, dbm]) =>
    row(room, "", h("span.soft", dbm === null ? "not heard" : `${Math.round(dbm)} dBm`)),
  );
  showThin();
}

async function refresh(mode) {
  const key = `${mode} ${store.site.revision}`;
  isAsking = true;
  try {
    if (key !== reportKey) {
      const answer = await call("GET", "quality", { query: { mode } });
      if (answer.working)
        return show(report?.mode === mode ? report : null, "Testing the survey against itself…");
      reportKey = key;
      show(answer, whyNoFigures(answer));
    }
    const name = source.value;
    if (report && name && signalKey !== key + name) {
      const answer = await call("GET", "quality", { query: { mode, source: name } });
      if (!answer.working) [signal, signalKey] = [answer, key + name];
      stage.redraw();
    }
  } catch (error) {
    [reportKey, retryMs] = ["", performance.now() + RETRY_MS];
    show(null, error.message);
  } finally {
    isAsking = false;
  }
}

function whyNoFigures({ scores }) {
  if (!scores) return "The survey is too small to test. Record more places.";
  return headlines(scores).length ? "" : "Nothing can be scored yet.";
}

function show(next, text) {
  message.textContent = text;
  if (next === report) return;
  report = next;
  stage.redraw();
  put(summary, report?.scores ? summaryOf(report) : []);
  if (!report) return;
  setOptions(
    source,
    report.sources.map((name) => [name, name]),
  );
  showUnscored();
  const mistaken = report.rooms.filter(({ hit }) => hit < 0.95).slice(0, MOST_ROWS);
  confused.parentNode.hidden = !report.rooms.length;
  put(
    confused,
    mistaken.length
      ? mistaken.map(confusionRow)
      : h("p.soft", "None: each scored room is found at least 19 times in 20."),
  );
  notify();
}

function showUnscored() {
  const entries = Object.entries(report.unscored_rooms);
  unscored.parentNode.hidden = !entries.length;
  const rows = Object.entries(WHY_UNSCORED).flatMap(([reason, why]) => {
    const rooms = entries.filter(([, its]) => its === reason).map(([room]) => room);
    const more = rooms.length > MOST_ROWS ? ` and ${rooms.length - MOST_ROWS} more` : "";
    return rooms.length ? [row(rooms.slice(0, MOST_ROWS).join(", ") + more, why)] : [];
  });
  put(unscored, rows);
}

function headlines(scores) {
  const hasFloors = store.site.levels.length > 1 && scores.floor_hit !== null;
  return [
    scores.mean_m !== null && [metres(scores.mean_m), "mean error"],
    scores.p90_m !== null && [metres(scores.p90_m), "9 in 10 within"],
    scores.room_hit !== null
      ? [percent(scores.room_hit), "right room"]
      : hasFloors && [percent(scores.floor_hit), "right floor"],
  ].filter(Boolean);
}

function summaryOf({ scores, held_out_by }) {
  if (!headlines(scores).length) return [];
  return [
    figures(headlines(scores)),
    h(
      "p.soft",
      `Each ${held_out_by} was located by a map made without it: ${count(scores.scans, "scan")}, one at a time, with no tracking.`,
    ),
  ];
}

function confusionRow({ room, hit, taken_for }) {
  const others = taken_for
    .slice(0, 2)
    .map(([other, share]) => `${other ?? "no room"} ${percent(share)}`);
  return row(
    room,
    `Taken for ${others.join(", ")}`,
    h(`span.state.${hit < 0.8 ? "bad" : "warn"}`, `${percent(hit)} right`),
  );
}

function showThin() {
  const gaps = report.gaps.filter(stage.isInView);
  const area = Math.round(gaps.reduce((sum, gap) => sum + gap.area_m2, 0));
  const rows = Object.entries(report.thin_rooms).map(([room, scans]) => [
    room,
    scans ? `Only ${count(scans, "scan")}` : "Not surveyed",
  ]);
  if (gaps.length)
    rows.unshift([
      `${area.toLocaleString("en")} m², shaded on the map`,
      `Over ${metres(gaps[0].reach_m)} from any surveyed spot`,
    ]);
  list(thin, rows.length ? rows : [null], (each) =>
    each ? row(...each) : h("p.soft", "Nothing stands out."),
  );
}

function chooseLayer(value) {
  layer = value;
  stage.redraw();
  notify();
}

const worstM = () => Math.max(2, Math.ceil(1.5 * (report.scores?.p90_m ?? 0)));
const shade = (ramp, share) =>
  ramp[Math.max(0, Math.min(ramp.length - 1, Math.floor(share * ramp.length)))];

function legendOf([which, mostM]) {
  const [ramp, low, high] =
    which === "error"
      ? [ERROR_RAMP, "0 m", `${mostM} m or more`]
      : [SIGNAL_RAMP, ...SIGNAL_DBM.map((dbm) => `${dbm} dBm`)];
  const bands = ramp.map((colour, index) => `${colour} ${20 * index}% ${20 * index + 20}%`);
  return h(
    "div.legend.soft",
    { style: { backgroundImage: `linear-gradient(90deg, ${bands})` } },
    h("span", low),
    h("span", high),
  );
}

export function draw(pen) {
  if (!report) return;
  const radiusPx = Math.min(Math.max(0.45 * pen.pxPerM, 3.5), 13);
  const dot = (spot, fill) =>
    pen.circle([spot.x_m, spot.y_m], fill ? radiusPx : 2, {
      fill: fill || "#b6c0d0",
      stroke: "#17203330",
    });
  for (const gap of report.gaps.filter(stage.isInView))
    pen.area(gap.rings_m, { fill: "#7c3aed24", stroke: "#7c3aed66" });
  if (layer === "error") {
    for (const spot of report.spots.filter(stage.isInView))
      dot(spot, shade(ERROR_RAMP, spot.error_m / worstM()));
    return;
  }
  const [low, high] = SIGNAL_DBM;
  for (const spot of signal?.spots.filter(stage.isInView) ?? []) {
    dot(spot, spot.dbm !== null && shade(SIGNAL_RAMP, (spot.dbm - low) / (high - low)));
  }
}
