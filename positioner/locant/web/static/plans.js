// Uploading a floor plan, giving it a scale, and drawing rooms on it.

import { ask, askToDelete, button, field, h, list, row } from "./dom.js";
import * as stage from "./stage.js";
import { change, store } from "./store.js";
import { byName, levelName, metres } from "./words.js";

const INK = "#db2777";

const intro = h("p.soft", "Without one you get rooms. With one you also get a dot on the map.");
const [planRow, roomList] = [h("ul"), h("ul")];
const uploadButton = button("", upload);
const scaleButton = button("Set scale", () => setScale([]));
const drawButton = button("Draw a room", () => drawRoom([]));

export const planPanel = [
  intro,
  planRow,
  h("div.buttons", uploadButton, scaleButton, drawButton),
  roomList,
];

export function updatePlanPanel() {
  const plan = stage.level()?.plan;
  uploadButton.textContent = plan ? "Add a plan" : "Upload a plan";
  intro.hidden = Boolean(plan);
  scaleButton.hidden = !plan;
  scaleButton.classList.toggle("primary", stage.isUnscaled());
  drawButton.hidden = !stage.level() || stage.isUnscaled();
  list(planRow, plan ? [plan] : [], () => {
    const sides = [plan.width_px, plan.height_px].map((px) => metres(px * plan.metres_per_px));
    const size = plan.metres_per_px ? sides.join(" × ") : "It has no scale yet";
    return row(
      levelName(plan) || "Plan",
      size,
      button("Delete", () => removePlan(plan), "link"),
    );
  });
  list(
    roomList,
    stage.roomsInView().sort((a, b) => byName(a.name, b.name)),
    (room) =>
      row(
        room.name,
        "",
        button("Rename", () => nameRoom(room), "link"),
        button("Delete", () => removeRoom(room), "link"),
      ),
  );
}

const addressOf = ({ building, floor }) => ({ building, floor });
const cancel = () => button("Cancel", () => stage.useTool(null));

function upload() {
  const { levels } = store.site;
  const bare = stage.level()?.plan ? null : stage.level();
  let number = 1;
  while (levels.some((each) => each.floor === `${number}`)) number++;
  const file = h("input", {
    type: "file",
    required: true,
    accept: "image/png,image/jpeg,image/webp,image/gif",
  });
  const floor = h("input", { maxLength: 64, value: bare?.floor ?? number });
  const building = h("input", { maxLength: 64, value: stage.level()?.building ?? "" });
  ask({
    title: "Upload a plan",
    text: "A picture of one floor, up to 20 MB. It replaces any plan that this floor has.",
    fields: [
      field("Picture", file),
      h("div.fields", field("Floor", floor), field("Building, if several", building)),
    ],
    verb: "Upload",
    async submit() {
      const query = { building: building.value.trim(), floor: floor.value.trim() };
      const plan = await change("PUT", "plan", { query, body: file.files[0] });
      stage.showLevel(plan);
      if (!plan.metres_per_px) setScale([]);
    },
  });
}

function removePlan(plan) {
  stage.useTool(null);
  askToDelete("Delete this plan?", "The floor's rooms and survey stay.", () =>
    change("DELETE", "plan", { query: addressOf(plan) }),
  );
}

function drawCorners(pen, points) {
  pen.line(points, { stroke: INK, width: 2.5 });
  for (const point of points) pen.circle(point, 5.5, { fill: "#fff", stroke: INK, width: 2.5 });
}

function setScale(ends) {
  const { plan } = stage.level();
  stage.useTool({
    hint:
      ends.length === 1 ? "Now tap the other end." : "Tap one end of a wall whose length you know.",
    buttons: [
      button("Type the width", () => askLength("How wide is the whole picture?", plan.width_px)),
      cancel(),
    ],
    draw: (pen) => drawCorners(pen, ends),
    tap(point) {
      if (ends.length !== 1) return setScale([point]);
      setScale([...ends, point]);
      const drawnM = Math.hypot(point[0] - ends[0][0], point[1] - ends[0][1]);
      askLength("How long is that line?", drawnM / stage.metresPerPx(plan));
    },
  });
}

function askLength(title, lengthPx) {
  const level = stage.level();
  const length = h("input", {
    required: true,
    inputMode: "decimal",
    pattern: " *[0-9]*[.,]?[0-9]+ *m? *",
  });
  const isUsed = level.spots.length || stage.roomsInView().length;
  ask({
    title,
    text:
      isUsed &&
      "This floor's survey and rooms keep their metres. Only the picture under them is resized.",
    fields: [field("Metres", length)],
    verb: "Set scale",
    async submit() {
      const json = { metres_per_px: parseFloat(length.value.replace(",", ".")) / lengthPx };
      await change("PATCH", "plan", { query: addressOf(level), json });
      stage.useTool(null);
    },
  });
}

function drawRoom(corners) {
  const [a, b] = corners;
  const outline = corners.length === 2 ? [a, [b[0], a[1]], b, [a[0], b[1]]] : corners;
  const finish = () => nameRoom({ ...addressOf(stage.level()), name: "", outline_m: outline });
  stage.useTool({
    hint:
      ["Tap two opposite corners, or each corner in turn.", "Tap the next corner."][
        corners.length
      ] ?? "More corners, or done?",
    buttons: [
      b && button("Done", finish, "primary"),
      a ? button("Undo", () => drawRoom(corners.slice(0, -1))) : cancel(),
    ],
    draw(pen) {
      if (b) pen.area([outline], { fill: `${INK}22`, stroke: INK });
      drawCorners(pen, corners.length === 2 ? [a] : corners);
      if (corners.length === 2) drawCorners(pen, [b]);
    },
    tap(point) {
      const closes =
        corners.length > 2 && Math.hypot(point[0] - a[0], point[1] - a[1]) * stage.pxPerM() < 12;
      if (closes) finish();
      else drawRoom([...corners, point.map((value) => +value.toFixed(2))]);
    },
  });
}

function nameRoom({ id, ...room }) {
  const name = h("input", { required: true, maxLength: 64, value: room.name });
  ask({
    title: id ? "Rename the room" : "Name the room",
    fields: [field("Room name", name)],
    verb: "Save",
    async submit() {
      await change(id ? "PUT" : "POST", id ? `rooms/${id}` : "rooms", {
        json: { ...room, name: name.value },
      });
      stage.useTool(null);
    },
  });
}

function removeRoom({ id, name }) {
  askToDelete(`Delete ${name}?`, "Only its outline goes. The survey inside it stays.", () =>
    change("DELETE", `rooms/${id}`),
  );
}
