// The evidence panel's viewer. Positions are in the photo's pixels, as a viewer shows it.
const MOST_SCALE = 48;
let view = null; // the photo's hash, the point at the canvas's centre, and screen pixels per pixel
let choice = null, drag = null, timer = null;

const part = (selector) => element.querySelector(`.viewer ${selector}`);
const facts = () => element.querySelector(".viewer")?.dataset;
const fitting = () => Math.min(part("canvas").clientWidth / facts().width, part("canvas").clientHeight / facts().height);

function draw() {
  const canvas = part("canvas");
  if (!canvas?.clientWidth) return;
  const width = +facts().width, height = +facts().height, sha256 = facts().sha256;
  if (view?.sha256 !== sha256) view = { sha256, x: width / 2, y: height / 2, scale: 0 };
  const scale = Math.max(fitting(), view.scale);
  const half = [canvas.clientWidth / scale / 2, canvas.clientHeight / scale / 2];
  const within = (at, reach, side) => (2 * reach >= side ? side / 2 : Math.min(side - reach, Math.max(reach, at)));
  view.x = within(view.x, half[0], width);
  view.y = within(view.y, half[1], height);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d"), zoom = scale * devicePixelRatio;
  pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2 - zoom * view.x, canvas.height / 2 - zoom * view.y);
  const picture = (name) => part(`img[data-name="${name}"]`);
  const paint = (image, ...box) => (image.complete ? pen.drawImage(image, ...box) : image.addEventListener("load", draw, { once: true }));
  paint(picture("photo.jpg"), 0, 0, width, height);
  const tile = document.querySelector(`#tile img[data-sha256="${sha256}"]`), step = +tile?.dataset.step;
  pen.imageSmoothingEnabled = zoom * step < 1;
  if (tile && scale > fitting()) paint(tile, +tile.dataset.x, +tile.dataset.y, tile.naturalWidth * step, tile.naturalHeight * step);
  pen.imageSmoothingEnabled = false;
  pen.globalAlpha = part("input[type=range]").value / 100;
  if (part("select").value) paint(picture(part("select").value), 0, 0, width, height);
  pen.globalAlpha = 1;
  for (const button of part("input[type=checkbox]").checked ? element.querySelectorAll("[data-box]") : []) {
    for (const [colour, thickness] of [["#fff", 4], [button.dataset.colour, 2]]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness / scale }).strokeRect(...button.dataset.box.split(","));
    }
  }
  part("output").value = `Zoom ${Math.round(100 * scale)}%, centred on ${Math.floor(view.x + 1e-6)}, ${Math.floor(view.y + 1e-6)}.`;
  return { scale, half, zoom };
}

// Draw at once from what is here, and then ask for the file's own pixels.
function move(x, y, scale = view.scale) {
  Object.assign(view, { x, y, scale: Math.min(MOST_SCALE, scale) });
  const { half, zoom } = draw();
  clearTimeout(timer);
  if (view.scale <= fitting()) return;
  const asked = {
    exhibit: facts().exhibit,
    x: Math.max(0, Math.floor(view.x - half[0])),
    y: Math.max(0, Math.floor(view.y - half[1])),
    width: Math.ceil(2 * half[0]) + 1,
    height: Math.ceil(2 * half[1]) + 1,
    step: Math.max(1, Math.floor(1 / zoom), Math.ceil(Math.max(...half) / 1024)),
  };
  timer = setTimeout(() => trigger("select", asked), 120);
}

const current = () => Math.max(fitting(), view.scale);
const zoomBy = (factor) => move(view.x, view.y, factor * current());

element.addEventListener("click", ({ target: { dataset } }) => {
  if (dataset.zoom) zoomBy(+dataset.zoom);
  if (!dataset.box) return;
  const [x, y, width, height] = dataset.box.split(",").map(Number), canvas = part("canvas");
  move(x + width / 2, y + height / 2, 0.7 * Math.min(canvas.clientWidth / width, canvas.clientHeight / height));
});
element.addEventListener("input", draw);
element.addEventListener("keydown", (event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
  if (event.target !== part("canvas") || event.ctrlKey || event.metaKey || (!way && factor === undefined)) return;
  event.preventDefault();
  way ? move(view.x + (80 * way[0]) / current(), view.y + (80 * way[1]) / current()) : zoomBy(factor);
});
element.addEventListener("wheel", (event) => {
  const canvas = part("canvas");
  if (event.target !== canvas || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const scale = Math.min(MOST_SCALE, current() * 2 ** (-event.deltaY / 200)), shift = 1 / current() - 1 / scale;
  move(view.x + (event.offsetX - canvas.clientWidth / 2) * shift, view.y + (event.offsetY - canvas.clientHeight / 2) * shift, scale);
}, { passive: false });
element.addEventListener("pointerdown", (event) => {
  if (event.target !== part("canvas")) return;
  event.target.setPointerCapture(event.pointerId);
  drag = event;
});
element.addEventListener("pointermove", (event) => {
  if (!drag) return;
  move(view.x - (event.clientX - drag.clientX) / current(), view.y - (event.clientY - drag.clientY) / current());
  drag = event;
});
element.addEventListener("lostpointercapture", () => (drag = null));
new ResizeObserver(draw).observe(element);
document.addEventListener("load", (event) => event.target.closest?.("#tile") && draw(), true);

// From the moment that a new photo is given, the last one's answer is out of sight.
for (const name of ["change", "drop"]) {
  document.addEventListener(name, (event) => event.target.closest?.("#photos") && document.body.classList.add("uploading"), true);
}
new MutationObserver((changes) => {
  if (changes.every((each) => each.target.localName === "output")) return;
  const now = element.querySelector("[data-choice]")?.dataset.choice;
  if (now !== choice) document.body.classList.remove("uploading");
  choice = now;
  const heading = element.querySelector("h2");
  if (heading && heading.id === document.body.dataset.wanted) {
    delete document.body.dataset.wanted;
    heading.focus({ preventScroll: true });
    heading.scrollIntoView();
  }
  draw();
}).observe(element, { childList: true, subtree: true, attributeFilter: ["data-choice", "src"] });
