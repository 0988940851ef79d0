// A horizontal axis that is zoomed and panned by mouse and keyboard.

const LEAST_SPAN = 16;

class Axis {
  /**
   * @param {Surface} surface @param {[number, number]} margins left and right, in pixels
   * @param {() => void} draw
   * @param {{dragSelects: boolean, onClick: (x: number, y: number) => void}} options
   *   a drag selects a range or pans, and does the other with Shift
   */
  constructor(surface, margins, draw, options) {
    this.surface = surface;
    this.margins = margins;
    this.draw = draw;
    this.options = options;
    this.least = this.from = 0;
    this.most = this.to = LEAST_SPAN;
    this.isDrawDue = false;
    /** @type {?[number, number]} the pixels that a drag has covered */
    this.band = null;
    surface.canvas.onpointerdown = (event) => this.drag(event);
    surface.canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
    const closer = () => this.zoom(0.5);
    const farther = () => this.zoom(2);
    const whole = () => this.show(this.least, this.most);
    const left = () => this.pan(-this.width / 5);
    const right = () => this.pan(this.width / 5);
    surface.onKeys({ "+": closer, "=": closer, w: closer, "-": farther, s: farther });
    surface.onKeys({ a: left, d: right, Escape: whole });
    this.arrows = { ArrowLeft: left, ArrowRight: right };
    this.buttons = [button("Zoom in", closer), button("Zoom out", farther), button("Reset", whole)];
  }

  get width() {
    return Math.max(1, this.surface.width - this.margins[0] - this.margins[1]);
  }

  get perPixel() {
    return (this.to - this.from) / this.width;
  }

  /** @param {number} least @param {number} most */
  setExtent(least, most) {
    this.least = this.from = least;
    this.most = this.to = Math.max(most, least + LEAST_SPAN);
  }

  /** Returns a function, since reading the width is slow. @returns {(value: number) => number} */
  placer() {
    const { from, to, perPixel } = this;
    return (value) => this.margins[0] + (clamp(value, from, to) - from) / perPixel;
  }

  /** @param {number} x */
  valueAt(x) {
    return this.from + (x - this.margins[0]) * this.perPixel;
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const span = clamp(to - from, LEAST_SPAN, this.most - this.least);
    this.from = clamp((from + to - span) / 2, this.least, this.most - span);
    this.to = this.from + span;
    this.redraw();
  }

  /** Once a frame, however many events ask. */
  redraw() {
    if (this.isDrawDue) return;
    this.isDrawDue = true;
    requestAnimationFrame(() => {
      this.isDrawDue = false;
      this.draw();
      if (!this.band) return;
      const [from, to] = this.band;
      this.surface.rectangle(this.surface.colour("band"), from, 0, to - from, innerHeight);
    });
  }

  /** @param {number} factor @param {number} pivot the value that stays in place */
  zoom(factor, pivot = (this.from + this.to) / 2) {
    this.show(pivot - (pivot - this.from) * factor, pivot + (this.to - pivot) * factor);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.from + pixels * this.perPixel, this.to + pixels * this.perPixel);
  }

  /** A pinch comes as a wheel with Ctrl. The plain wheel is left to scroll.
   * @param {WheelEvent} event */
  turn(event) {
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.valueAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} press */
  drag(press) {
    if (press.button !== 0) return;
    const { canvas } = this.surface;
    const selects = this.options.dragSelects !== press.shiftKey;
    const firstX = press.offsetX;
    let lastX = firstX;
    let hasMoved = false;
    canvas.setPointerCapture(press.pointerId);
    canvas.onpointermove = ({ offsetX }) => {
      hasMoved ||= Math.abs(offsetX - firstX) > 3;
      if (!hasMoved) return;
      if (selects) this.band = [Math.min(firstX, offsetX), Math.max(firstX, offsetX)];
      this.pan(selects ? 0 : lastX - offsetX);
      lastX = offsetX;
    };
    canvas.onpointerup = canvas.onpointercancel = (release) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      if (this.band) this.show(this.valueAt(this.band[0]), this.valueAt(this.band[1]));
      else if (!hasMoved && release.type === "pointerup")
        this.options.onClick(firstX, release.offsetY);
      this.band = null;
    };
  }

  /** Round values in view. @param {number} base @param {number[]} multiples of its powers */
  ticks(base, multiples) {
    const least = Math.max(1, 110 * this.perPixel);
    const power = base ** Math.floor(Math.log(least) / Math.log(base));
    const step = power * (multiples.find((multiple) => power * multiple >= least) ?? base);
    const first = Math.ceil(this.from / step);
    const length = Math.floor(this.to / step) - first + 1;
    return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
  }
}
