// The browser's half of app.py. It sends requests, and draws the view that answers each.
// Nothing goes through model.set, since front ends may save a widget's state in the notebook.
const HEIGHT = 320; // Of the whole photo, before zooming.
const PIECE = 4 * 2 ** 20; // Jupyter silently drops a message over 10 MiB.

const slider = (name) => `<label><span>${name}</span>
  <input type="range" min="-4" max="4" step="0.25" aria-label="${name}"><output></output></label>`;
const sliders = (point) => `<div>${slider(`${point} x`)}${slider(`${point} y`)}</div>`;
const panel = (overlay = "") => `<figure><figcaption></figcaption><div><img>${overlay}</div></figure>`;
const PAGE = `
<form class="row open">
  <button type="button" class="choose">Choose a photo…</button><input type="file" hidden>
  <label>or type its path <input type="text" placeholder="~/Pictures/class.jpg"></label>
  <button>Open</button>
</form>
<p class="heading">The app starts when no cell is running. If it does not, run its cell again.</p>
<div class="photo" hidden>
  <div class="view"><div class="stage">
    <img draggable="false"><div class="frames"></div><div class="band" hidden></div>
  </div></div>
  <label>zoom <input class="zoom" type="range" max="3" step="0.1"></label>
  <form class="row add">
    <label>Drag a box round a missed head, or type
      <input type="text" placeholder="x, y, width, height"></label>
    <button>Add face</button>
    <button type="button" class="drop">Drop face</button>
    <button type="button" class="undo">Undo drop</button>
  </form>
  <div class="face">
    <p class="about"></p>
    <div class="row nudges">${["left eye", "right eye", "mouth"].map(sliders).join("")}</div>
    <div class="row methods">
      <label>compare <select></select></label><label>with, and save <select></select></label>
    </div>
    <div class="row">${panel("<svg><polygon/></svg>")}${panel()}${panel()}</div>
  </div>
  <form class="row save">
    <label>what to save <select></select></label><label>file name <input type="text"></label>
    <button>Save</button>
  </form>
</div>
<p class="outcome" role="status"></p>`;

function setPicture(image, bytes) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(new Blob([bytes]));
}

// Children are replaced only if their items have changed, or a click under way would be lost.
function redraw(parent, items, make) {
  if (parent.dataset.items === JSON.stringify(items)) return;
  parent.dataset.items = JSON.stringify(items);
  parent.replaceChildren(...items.map(make));
}

function setOptions(menu, options, chosen) {
  redraw(menu, options, ([text, value]) => new Option(text, value));
  menu.value = chosen;
}

function render({ model, el }) {
  el.classList.add("fhlib-app");
  el.innerHTML = PAGE;
  const one = (selector) => el.querySelector(selector);
  const all = (selector) => [...el.querySelectorAll(selector)];
  const [scroller, stage, band, zoom] = [".view", ".stage", ".band", ".zoom"].map(one);
  const [nudges, methods] = [".nudges input", ".methods select"].map(all);
  let view, size, unanswered, nextNudge, latestFile;

  // Requests. During a drag only one is under way, and the latest move waits for its answer.
  function send(request, buffers) {
    const earlier = nextNudge;
    nextNudge = null;
    if (earlier) send(earlier);
    unanswered = Math.random();
    model.send({ ...request, id: unanswered }, undefined, buffers);
  }

  function say(text, isProblem = false) {
    one(".outcome").textContent = text;
    one(".outcome").classList.toggle("problem", isProblem);
  }

  function onSubmit(form, request, waiting) {
    one(form).onsubmit = (event) => {
      event.preventDefault();
      say(waiting);
      send(request(one(`${form} input[type=text]`).value));
    };
  }

  // JupyterLab would take Enter and the arrows for its own shortcuts. Leave it those like Ctrl+S.
  el.onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
  };

  // The second click of a double click does nothing.
  for (const button of all("button")) {
    button.addEventListener("click", (event) => {
      if (event.detail < 2) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    });
  }
  onSubmit(".open", (path) => ({ do: "open", path }), "Reading…");
  onSubmit(".add", (box) => ({ do: "add", box }), "Looking…");
  onSubmit(".save", (name) => ({ do: "save", name }), "Saving…");
  one(".choose").onclick = () => one("[type=file]").click();
  one(".drop").onclick = () => send({ do: "drop", face: view.face.number });
  one(".undo").onclick = () => send({ do: "undo" });
  one(".save select").onchange = ({ target }) => send({ do: "scale", scale: Number(target.value) });
  one(".methods").onchange = () => {
    say("Working. The first use of a method may take a minute…");
    send({ do: "methods", names: methods.map((menu) => menu.value) });
  };
  one(".nudges").oninput = () => {
    const request = { do: "nudge", face: view.face.number, nudges: drawLandmarks() };
    if (unanswered) nextNudge = request;
    else send(request);
  };
  one("[type=file]").onchange = async ({ target }) => {
    const file = target.files[0];
    if (!file) return;
    latestFile = file;
    target.value = ""; // So that the same file can be chosen again.
    say("Reading…");
    for (let start = 0; start === 0 || start < file.size; start += PIECE) {
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      if (file !== latestFile) return;
      send({ do: "upload", name: file.name, size: file.size, start }, [piece]);
    }
  };

  function pointOf(event) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((share, i) => Math.min(Math.max(share, 0), 1) * size[i]);
  }

  stage.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const [x0, y0] = pointOf(down);
    let box;
    stage.onpointermove = (move) => {
      // Until the pointer has travelled a little, this may still be a click on a frame.
      if (!box && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < 6) return;
      stage.setPointerCapture(move.pointerId);
      const [x, y] = pointOf(move);
      box = [Math.min(x, x0), Math.min(y, y0), Math.abs(x - x0), Math.abs(y - y0)];
      place(band, box);
      band.hidden = false;
    };
    stage.onpointerup = stage.onpointercancel = stage.onpointerleave = (end) => {
      stage.onpointermove = stage.onpointerup = null;
      band.hidden = true;
      if (box && end.type === "pointerup") send({ do: "add", box: box.join(" ") });
    };
  };

  // Drawing. Boxes are placed in percent, so they follow any zoom.
  function place(element, box) {
    const [left, top, width, height] = box.map((value, i) => `${(100 * value) / size[i % 2]}%`);
    Object.assign(element.style, { left, top, width, height });
  }

  function applyZoom() {
    const [width, height] = size;
    const across = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
    const down = (scroller.scrollTop + scroller.clientHeight / 2) / scroller.scrollHeight;
    stage.style.width = `calc(${2 ** zoom.value} * min(100%, ${(HEIGHT * width) / height}px))`;
    scroller.scrollLeft = across * scroller.scrollWidth - scroller.clientWidth / 2;
    scroller.scrollTop = down * scroller.scrollHeight - scroller.clientHeight / 2;
    stage.style.imageRendering = width * height < 250_000 || zoom.value > 1 ? "pixelated" : "auto";
  }
  zoom.oninput = applyZoom;

  function drawPhoto(photo, bytes) {
    size = photo.size;
    setPicture(one(".stage img"), bytes);
    one(".stage img").alt = `${photo.name}, with a numbered frame round each face.`;
    for (const field of all("input[type=text]")) field.value = "";
    nextNudge = null;
    zoom.value = 0;
    applyZoom();
  }

  function drawFrames() {
    redraw(one(".frames"), view.frames.map(([number]) => number), (number) => {
      const frame = Object.assign(document.createElement("button"), { className: "frame" });
      frame.appendChild(document.createElement("span")).textContent = number;
      frame.setAttribute("aria-label", `face ${number}`);
      frame.onclick = () => send({ do: "select", face: number });
      return frame;
    });
    all(".frame").forEach((frame, i) => {
      const [number, box] = view.frames[i];
      frame.setAttribute("aria-pressed", number === view.face.number);
      place(frame, box);
    });
  }

  // The triangle follows the sliders without waiting for the kernel. Returns their values.
  function drawLandmarks() {
    const amounts = nudges.map((input) => input.valueAsNumber);
    nudges.forEach((input, i) => (input.nextElementSibling.value = amounts[i].toFixed(2)));
    one("polygon").setAttribute("points", view.face.found.map((at, i) => at + amounts[i]).join(" "));
    return amounts;
  }

  function drawFace(face, pictures) {
    one(".about").textContent = face.about;
    one("svg").setAttribute("viewBox", face.window.join(" "));
    all("figure").forEach((figure, i) => {
      const image = figure.querySelector("img");
      figure.hidden = i >= pictures.length;
      if (figure.hidden) return;
      figure.firstChild.textContent = image.alt = ["your pixels", ...view.methods][i];
      setPicture(image, pictures[i]);
    });
    if (!unanswered) nudges.forEach((input, i) => (input.value = face.nudges[i]));
    drawLandmarks();
  }

  model.on("msg:custom", (message, buffers) => {
    if (message.photo) return drawPhoto(message.photo, buffers[0]);
    if (!size) return; // This answers another view, and our photo has not come yet.
    view = message;
    if (view.id === unanswered) unanswered = null;
    if (!unanswered && nextNudge) {
      const request = nextNudge;
      nextNudge = null;
      send(request);
    }
    one(".photo").hidden = false;
    one(".heading").textContent = view.heading;
    drawFrames();
    one(".face").hidden = one(".drop").disabled = !view.face;
    one(".undo").disabled = !view.can_undo;
    const names = view.all_methods.map((name) => [name, name]);
    methods.forEach((menu, i) => setOptions(menu, names, view.methods[i]));
    setOptions(one(".save select"), view.scales, view.scale);
    one(".save input").placeholder = view.suggested_name;
    if (view.face) drawFace(view.face, buffers);
    const news = view.problem || view.outcome;
    if (news || !unanswered) say(news, Boolean(view.problem));
  });
  send({ do: "start" });
  return () => all("img").forEach((image) => URL.revokeObjectURL(image.src));
}

export default { render };
