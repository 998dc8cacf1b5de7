// Makes the book's sliders work, by swapping frames that tools/book/frames.py drew beforehand.
// It fetches nothing but images, so it works from file:// too.
"use strict";

function enliven(figure) {
  const { address, labels, frames: listed } = JSON.parse(figure.querySelector("script").text);
  const frames = listed.map(([setting, caption, panels]) => ({ setting, caption, panels }));
  const form = figure.querySelector("form");
  const inputs = [...form.elements];
  const row = figure.querySelector(".row");
  const alt = figure.querySelector(".pictures").getAttribute("aria-label");
  const loading = new Map(); // Holding each image keeps it in the browser's memory.
  let wanted = frames[0];
  let moves = 0;
  let movePainted = 0;

  function load([, file]) {
    if (!loading.has(file)) {
      const image = new Image();
      const loaded = new Promise((resolve, reject) => {
        image.onload = () => resolve(image);
        image.onerror = () => {
          loading.delete(file); // Try again on the next move.
          reject(new Error(`${file} could not be loaded`));
        };
      });
      image.src = address + file;
      loading.set(file, loaded);
    }
    return loading.get(file);
  }

  const distance = (one, other) => one.reduce((sum, stop, i) => sum + Math.abs(stop - other[i]), 0);

  // Load what one control can reach from here, the nearest first.
  function loadAhead(control) {
    const here = wanted.setting;
    frames
      .filter(({ setting }) => setting.every((stop, i) => i === control || stop === here[i]))
      .sort((one, other) => distance(one.setting, here) - distance(other.setting, here))
      .forEach(({ panels }) => panels.forEach((panel) => load(panel).catch(() => {})));
  }

  function read(input) {
    if (input.type === "checkbox") return Number(input.checked);
    return input.type === "range" ? input.valueAsNumber : input.selectedIndex;
  }

  function write(input, stop, label) {
    if (input.type === "checkbox") input.checked = Boolean(stop);
    else if (input.type !== "range") input.selectedIndex = stop;
    else {
      input.value = stop;
      input.setAttribute("aria-valuetext", label);
      input.nextElementSibling.textContent = label;
    }
  }

  function paint({ caption, panels }) {
    while (row.children.length > panels.length) row.lastChild.remove();
    while (row.children.length < panels.length) row.append(row.firstChild.cloneNode(true));
    panels.forEach(([title, file, width, height, kind], place) => {
      const panel = row.children[place];
      panel.className = kind;
      panel.style.setProperty("--width", `${width}px`);
      panel.firstChild.textContent = title;
      const looks = { loading: "eager", decoding: "sync", alt: title || alt, width, height };
      Object.assign(panel.lastChild, looks, { src: address + file });
    });
    figure.querySelector("figcaption").textContent = caption;
  }

  async function follow(control) {
    // Where not every combination was drawn, the other controls give way to the one in hand.
    const asked = inputs.map(read);
    wanted = frames
      .filter(({ setting }) => setting[control] === asked[control])
      .reduce((best, frame) =>
        distance(frame.setting, asked) < distance(best.setting, asked) ? frame : best,
      );
    const [frame, move] = [wanted, ++moves];
    inputs.forEach((input, i) => write(input, frame.setting[i], labels[i][frame.setting[i]]));
    figure.setAttribute("aria-busy", "true");
    const arriving = Promise.all(frame.panels.map(load));
    loadAhead(control);
    try {
      await arriving; // A frame's panels change together, and never back to an earlier move's.
      if (move < movePainted) return;
      movePainted = move;
      paint(frame);
      if (move === moves) figure.removeAttribute("aria-busy");
    } catch (error) {
      if (move === moves) figure.querySelector("figcaption").textContent = error.message;
    }
  }

  inputs.forEach((input, control) => {
    input.addEventListener("input", () => follow(control));
    input.addEventListener("pointerdown", () => loadAhead(control));
    input.addEventListener("focus", () => loadAhead(control));
  });
  form.addEventListener("submit", (event) => event.preventDefault());
}

document.querySelectorAll("figure.live").forEach(enliven);
