// The address map: self time over a module's addresses, with the cumulative curve on top.

const MOST_LABELS = 50;
const FORCED_LABELS = 10;
const LABEL_HEIGHT = 14;
const PLOT_TOP = 24;

/** @typedef {{func: Func, start: number, end: number}} Code */

/** @param {number} address */
function hexText(address) {
  return `0x${Math.round(address).toString(16)}`;
}

/** @param {Code} code */
function heatOf({ func }) {
  return net(...selfOf(func));
}

/** By module, the hottest first; 0 stands for generated code. @param {Run} run */
function codeOf(run) {
  const code = run.functions
    .flatMap((func) => {
      const start = func.address;
      return start === null ? [] : [{ func, start, end: start + (func.size || 1) }];
    })
    .sort((a, b) => a.start - b.start);
  const modules = [...grouped(code, ({ func }) => func.module ?? 0)];
  return new Map(modules.sort(([, a], [, b]) => sumOf(b, heatOf) - sumOf(a, heatOf)));
}

class AddressesView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.modules = codeOf(run);
    /** @type {Code[]} */
    this.code = [];
    /** @type {{code: Code, x: number, y: number, width: number}[]} */
    this.labels = [];
    this.surface = new Surface("Address map", (x, y) => {
      const code = this.codeAt(x, y);
      if (!code) return undefined;
      const { func, start, end } = code;
      const self = `${netText(...selfOf(func))} self, ${countText(func.calls, "call")}`;
      return [func.name, self, `${hexText(start)}, ${countText(end - start, "byte")}`];
    });
    this.axis = new Axis(this.surface, [68, 48], () => this.show(), {
      dragSelects: true,
      onClick: (x, y) => {
        const code = this.codeAt(x, y);
        if (code) location.hash = `function/${code.func.id}`;
      },
    });
    this.surface.onKeys(this.axis.arrows);
    const names = new Map(run.modules.map(({ id, name }) => [id, name]));
    this.module = chooser(
      [...this.modules.keys()].map((id) => [id, names.get(id) ?? "(generated code)"]),
      () => this.choose(),
    );
    const field = () => element("input", { size: 14, onchange: () => this.showTyped() });
    this.first = field();
    this.last = field();
    this.status = statusLine();
    const controls = box(
      "controls",
      labelled("Module", this.module),
      labelled("From", this.first),
      labelled("To", this.last),
      ...this.axis.buttons,
      legendKey("program", "self time"),
      legendKey("curve", "cumulative share of the module"),
    );
    const help = note("Drag over a range to zoom, and click a function to open it. W and S zoom, " +
      "arrows pan, Esc resets.");
    this.root = box("", controls, help, box("picture", this.surface.canvas), this.status);
    this.choose();
  }

  choose() {
    this.code = this.modules.get(Number(this.module.value)) ?? [];
    const [first, last] = [this.code[0].start, maxOf(this.code, (code) => code.end)];
    const margin = Math.ceil((last - first) / 100);
    this.axis.setExtent(Math.max(0, first - margin), last + margin);
    if (this.root.isConnected) this.show();
  }

  showTyped() {
    const [from, to] = [this.first, this.last].map(({ value }) => parseInt(value, 16));
    if (from < to) this.axis.show(Math.max(from, this.axis.least), Math.min(to, this.axis.most));
    else this.axis.redraw();
  }

  /** A label, or else the hottest function near the pointer. @param {number} x @param {number} y */
  codeAt(x, y) {
    const label = this.labels.find(
      (label) => x >= label.x && x < label.x + label.width && Math.abs(y - label.y) < 7,
    );
    const [from, to] = [this.axis.valueAt(x - 2), this.axis.valueAt(x + 2)];
    const near = this.code.filter(({ start, end }) => end > from && start < to);
    return label?.code ?? near.sort((a, b) => heatOf(b) - heatOf(a))[0];
  }

  /** @param {number} floor @param {number} most the self time at the top */
  drawScales(floor, most) {
    const { surface, axis } = this;
    const [left] = axis.margins;
    for (let quarter = 0; quarter <= 4; quarter++) {
      const y = Math.round(floor - ((floor - PLOT_TOP) * quarter) / 4);
      surface.rectangle(surface.colour("line"), left, y, axis.width, 1);
      surface.text(durationText((most * quarter) / 4).padStart(8), 6, y, Infinity, "faint");
      surface.text(`${25 * quarter}%`, left + axis.width + 8, y, Infinity, "curve");
    }
    const place = axis.placer();
    for (const address of axis.ticks(2, [1]).values) {
      surface.rectangle(surface.colour("faint"), Math.round(place(address)), floor, 1, 6);
      surface.text(hexText(address), place(address) + 4, floor + 13, Infinity, "faint");
    }
  }

  /** @param {Code[]} visible @param {number} floor */
  drawCurve(visible, floor) {
    const { pen } = this.surface;
    const { from, to } = this.axis;
    const place = this.axis.placer();
    const scale = (floor - PLOT_TOP) / (sumOf(this.code, heatOf) || 1);
    let y = floor - scale * sumOf(this.code, (code) => (code.end <= from ? heatOf(code) : 0));
    pen.beginPath();
    if (!visible.length || visible[0].start > from) pen.moveTo(place(from), y);
    for (const code of visible) {
      const rise = (scale * heatOf(code)) / (code.end - code.start);
      for (const address of [Math.max(code.start, from), Math.min(code.end, to)])
        pen.lineTo(place(address), y - rise * (address - code.start));
      y -= rise * (Math.min(code.end, to) - code.start);
    }
    pen.lineTo(place(to), y);
    pen.strokeStyle = this.surface.colour("curve");
    pen.lineWidth = 2;
    pen.stroke();
  }

  /**
   * The lowest free place above a bar that hides no other bar. The first few labels may hide some.
   * @param {number} middle @param {number} top of the bar @param {number} width of the label
   * @param {number[]} skyline the top of the bars at each x
   */
  labelPlace(middle, top, width, skyline) {
    const [left] = this.axis.margins;
    const places = Array.from({ length: 16 }, (_, i) => top - 10 - (i * LABEL_HEIGHT) / 2)
      .flatMap((y) =>
        [middle - width / 2, middle - 2, middle + 2 - width].map((x) => {
          return { x: clamp(x, left, left + this.axis.width - width), y };
        }),
      )
      .filter(({ x, y }) => {
        const rivals = this.labels.filter((it) => x < it.x + it.width + 8 && it.x < x + width + 8);
        return y > 6 && rivals.every((rival) => Math.abs(rival.y - y) >= LABEL_HEIGHT);
      });
    const clear = places.find(({ x, y }) => skyline.slice(x, x + width).every((at) => at > y + 6));
    return clear ?? (this.labels.length < FORCED_LABELS ? places[0] : undefined);
  }

  /** The hottest choose first. @param {Code[]} visible @param {(code: Code) => number} topOf */
  drawLabels(visible, topOf) {
    const { surface } = this;
    const place = this.axis.placer();
    const wanted = visible.filter((code) => heatOf(code) > 0 && matchesSearch(code.func.name));
    const skyline = new Array(surface.width).fill(Infinity);
    for (const code of wanted.sort((a, b) => heatOf(a) - heatOf(b)))
      skyline.fill(topOf(code), place(code.start), place(code.end) + 1);
    this.labels = [];
    for (const code of wanted.slice(-MOST_LABELS).reverse()) {
      const width = Math.min(code.func.name.length, 36) * surface.letterWidth + 1;
      const middle = (place(code.start) + place(code.end)) / 2;
      const at = this.labelPlace(middle, topOf(code), width, skyline);
      if (!at) continue;
      surface.rectangle(surface.colour("hatch"), middle - 0.5, at.y + 6, 1, topOf(code) - at.y - 6);
      this.labels.push({ code, ...at, width });
    }
    for (const { code, x, y, width } of this.labels) {
      surface.rectangle(surface.colour("veil"), x - 2, y - 6, width + 4, 12);
      surface.text(code.func.name, x, y, width);
    }
  }

  show() {
    const { surface, axis } = this;
    const height = clamp(innerHeight - surface.canvas.offsetTop - 64, 260, 760);
    const floor = height - 26;
    surface.begin(height);
    const visible = this.code.filter(({ start, end }) => end > axis.from && start < axis.to);
    const most = maxOf(visible, heatOf) || 1;
    /** @param {Code} code */
    const topOf = (code) => floor - Math.max(1, ((floor - PLOT_TOP) * heatOf(code)) / most);
    const place = axis.placer();
    this.drawScales(floor, most);
    for (const code of visible) {
      const x = place(code.start);
      const shade = isUnresolved(...selfOf(code.func)) ? "pale" : "accent";
      const fill = surface.colour(matchesSearch(code.func.name) ? shade : "line");
      const width = Math.max(2, place(code.end) - x - 1);
      surface.rectangle(fill, x, topOf(code), width, floor - topOf(code));
    }
    this.drawCurve(visible, floor);
    this.drawLabels(visible, topOf);
    this.first.value = hexText(axis.from);
    this.last.value = hexText(axis.to);
    const share = shareText(sumOf(visible, heatOf), sumOf(this.code, heatOf));
    this.status.textContent =
      `${countText(visible.length, "function")} in view, with ${share} of the module's self ` +
      `time; ${this.labels.length} labelled.${settings.raw ? "" : " Pale bars are unresolved."}`;
  }
}
