// A canvas that is sharp on any screen, and the colours that are drawn on it.

const ROW_HEIGHT = 18;
const HUES = [25, 50, 72, 95, 135, 170, 205, 240, 275, 345];

/** @param {string} text */
function hashOf(text) {
  let hash = 2166136261;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 16777619);
  return hash >>> 8;
}

class Surface {
  /**
   * @param {string} label for screen readers
   * @param {(x: number, y: number) => string[] | undefined} describe the tooltip at a point
   */
  constructor(label, describe) {
    this.canvas = element("canvas", { tabIndex: 0, role: "application", ariaLabel: label });
    this.canvas.onmousemove = (event) =>
      showTooltip(event, event.buttons ? undefined : describe(event.offsetX, event.offsetY));
    this.canvas.onmouseleave = (event) => showTooltip(event);
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.isDark = false;
    this.letterWidth = 1;
    /** @type {Map<string, string>} */
    this.colours = new Map();
  }

  get width() {
    return this.canvas.clientWidth;
  }

  /** Clears it for a new picture. @param {number} height */
  begin(height) {
    this.canvas.style.height = `${height}px`;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${getComputedStyle(this.canvas).fontFamily}`;
    this.pen.textBaseline = "middle";
    this.letterWidth = this.pen.measureText("m").width;
    this.isDark = document.documentElement.dataset.theme === "dark";
    this.colours.clear();
  }

  /** @param {string} name of a colour in page.css */
  colour(name) {
    const colour =
      this.colours.get(name) ?? getComputedStyle(this.canvas).getPropertyValue(`--${name}`);
    this.colours.set(name, colour);
    return colour;
  }

  /** A fill that text can be read on.
   * @param {number} hue @param {number} strength from 0, grey, to 1 @param {number} shade */
  tint(hue, strength, shade = 0) {
    const lightness = (this.isDark ? 0.34 + 0.14 * strength : 0.91 - 0.1 * strength) + shade;
    return `oklch(${lightness} ${strength ? `${0.1 * strength} ${hue}` : "0.015 260"})`;
  }

  /** One hue for each source file, unless that would make all alike.
   * What a search passes over is grey.
   * @param {string} name @param {?string} [file] @param {number} strength */
  functionColour(name, file, strength = 1) {
    if (!matchesSearch(name)) return this.tint(0, 0);
    const shade = ((hashOf(name) % 5) - 2) * 0.012;
    const group = settings.hasManyFiles && file ? file : name;
    return this.tint(HUES[hashOf(group) % HUES.length], strength, shade);
  }

  /** Stripes, for what was left out. */
  hatching() {
    const tile = element("canvas", { width: 6, height: 6 });
    const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = this.colour("hatch");
    pen.globalAlpha = 0.2;
    pen.fillRect(0, 0, 6, 6);
    pen.globalAlpha = 1;
    for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1, 1);
    return /** @type {CanvasPattern} */ (this.pen.createPattern(tile, "repeat"));
  }

  /** @param {string | CanvasPattern} fill
   * @param {number} x @param {number} y @param {number} width @param {number} height */
  rectangle(fill, x, y, width, height) {
    this.pen.fillStyle = fill;
    this.pen.fillRect(x, y, width, height);
  }

  /** As much of the text as fits.
   * @param {string} text @param {number} x @param {number} y @param {number} width */
  text(text, x, y, width = Infinity, colour = "text") {
    const letters = Math.floor(width / this.letterWidth);
    if (letters < Math.min(4, text.length)) return;
    this.pen.fillStyle = this.colour(colour);
    const shown = text.length > letters ? `${text.slice(0, letters - 1)}…` : text;
    this.pen.fillText(shown, x, y, Math.min(width, this.width));
  }

  /** One row high, with a label. @param {string | CanvasPattern} fill @param {string} label
   * @param {number} x @param {number} y @param {number} width */
  bar(fill, label, x, y, width) {
    this.rectangle(fill, x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    this.text(label, x + 4, y + ROW_HEIGHT / 2, width - 8);
  }

  /** Marks the selected bar. @param {number} x @param {number} y @param {number} width */
  outline(x, y, width) {
    this.pen.strokeStyle = this.colour("text");
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(x + 0.5, y + 0.5, Math.max(1, width - 2), ROW_HEIGHT - 2);
  }

  /** @param {Record<string, () => void>} actions by KeyboardEvent.key */
  onKeys(actions) {
    this.canvas.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
      event.preventDefault();
      actions[event.key]();
    });
  }
}
