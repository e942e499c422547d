// Set up: four steps from an empty site to a working one.

import { collectors, showCollectors } from "./collectors.js";
import { ask, askToDelete, attempt, button, field, h, list, row } from "./dom.js";
import { planPanel, updatePlanPanel } from "./plans.js";
import { change, devices, store, url } from "./store.js";
import { count } from "./words.js";

const steps = [1, 2, 3, 4].map(() => h("span.step"));
const [collectorList, deviceList] = [h("ul"), h("ul")];
const noCollector = h(
  "p.soft",
  "None has reported yet. Install locant on a Pi and it shows up here. If it does not, run ",
  h("code", "locant-collector doctor"),
  " there.",
);
const name = h("input", { required: true, maxLength: 64, placeholder: "Ana's phone" });
const mac = h("input", {
  required: true,
  placeholder: "02:00:00:00:00:a1",
  autocapitalize: "off",
  spellcheck: false,
});
const find3Address = h("code");
const find3Note = h(
  "p.soft",
  "A phone cannot reach this address. Serve with --http 0.0.0.0:8003 and a password file.",
);
const importReport = h("p.note.good");
const surveySummary = h("p.soft");
const exportLink = h("a.button", { href: url("api/export"), download: "" }, "Export");

function enrol(event) {
  event.preventDefault();
  attempt(async () => {
    const macs = mac.value.split(/[,;]/).filter((each) => each.trim());
    await change("POST", "devices", { json: { name: name.value, macs } });
    name.value = mac.value = "";
  });
}

function importTable() {
  const file = h("input", { type: "file", required: true });
  ask({
    title: "Import a table",
    text: "CSV, xlsx or a FIND3 dump. All of it is added, or nothing.",
    fields: [field("File", file)],
    verb: "Import",
    async submit() {
      const [body] = file.files;
      const { report } = await change("POST", "import", { query: { name: body.name }, body });
      importReport.textContent = report.join("\n");
    },
  });
}

export const panel = [
  h("section", h("h2", steps[0], "Start the collectors"), collectorList, noCollector),
  h(
    "section",
    h("h2", steps[1], "Choose what to locate"),
    h(
      "p.soft",
      "A mobile collector locates itself. For fixed ones, enrol a phone or tag by the MAC in its " +
        "Wi-Fi settings for your network. All other devices are ignored.",
    ),
    deviceList,
    h(
      "form",
      { onsubmit: enrol },
      h("div.fields", field("Name", name), field("MAC address", mac)),
      h("button", "Enrol"),
    ),
    h(
      "details",
      h("summary", "Use an Android phone as the scanner"),
      h("p.soft", "In FIND3's app, give any family name and this server address:"),
      h("p", find3Address),
      find3Note,
    ),
  ),
  h("section", h("h2", steps[2], "Add a floor plan", h("small", "optional")), planPanel),
  h(
    "section",
    h("h2", steps[3], "Survey"),
    surveySummary,
    h(
      "div.buttons",
      h("a.button.primary", { href: "#survey" }, "Record"),
      button("Import a table", importTable),
      exportLink,
    ),
    importReport,
  ),
];

export function update() {
  const { site } = store;
  const done = [
    collectors().some(({ state }) => state === "online"),
    devices().length,
    site.levels.some(({ plan }) => plan?.metres_per_px),
    site.runs.length,
  ];
  steps.forEach((step, index) => {
    step.textContent = done[index] ? "✓" : index + 1;
    step.classList.toggle("done", Boolean(done[index]));
  });
  showCollectors(collectorList, 6);
  noCollector.hidden = collectors().length > 0;
  list(deviceList, Object.entries(site.devices), ([device, macs]) =>
    row(
      device,
      macs.join(", "),
      button("Remove", () => remove(device), "link"),
    ),
  );
  const address = location.origin + site.find3_path;
  if (find3Address.textContent !== address) find3Address.textContent = address;
  find3Note.hidden = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  updatePlanPanel();
  const scans = site.runs.reduce((sum, run) => sum + run.scans, 0);
  surveySummary.textContent = scans
    ? `${count(scans, "scan")} in ${count(site.runs.length, "run")} so far.`
    : "Take the device into each room, and record for a minute.";
  exportLink.hidden = !scans;
}

function remove(device) {
  askToDelete(
    `Forget ${device}?`,
    "Its MACs and its history go. The survey that it recorded stays.",
    () => change("DELETE", `devices/${encodeURIComponent(device)}`),
  );
}
