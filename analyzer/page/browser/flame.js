// The flame graph: of one run, or coloured by what changed between older runs and newer ones.

/** A canvas has a greatest height. Zooming in shows what lies deeper. */
const FLAME_MOST_ROWS = 240;
const FLAME_MOST_ANCESTORS = 20;
const FLAME_CLEARANCE = 110;

/** @typedef {{frame: Frame, x: number, width: number}} FlameBar */

class FlameView {
  /** @param {Run[]} runs */
  constructor(runs) {
    this.runs = runs;
    this.isDiff = runs.length > 1;
    /** @type {Step[]} */
    this.steps = [];
    /** @type {FlameBar[][]} */
    this.rows = [];
    /** @type {{x: number, width: number, row: number}[]} frames too thin to draw one by one,
     * whose time must not pass for their caller's own */
    this.slivers = [];
    this.top = this.zoomed = this.selected = Frame.root([], false);
    this.surface = new Surface("Flame graph", (x, y) => {
      const frame = this.frameAt(x, y);
      return frame && this.describe(frame);
    });
    this.status = statusLine();
    this.remarks = element("span", { className: "remarks" });

    const redraw = () => this.show();
    const threads = this.isDiff || runs[0].threads.length < 2 ? [] : runs[0].threads;
    /** @type {[number, string][]} */
    const choices = threads.map((thread) => [thread.id, threadText(thread)]);
    this.thread = chooser([[0, "All threads"], ...choices], () => this.plant());
    this.measure = chooser([["time", "Time"], ["calls", "Calls"]], redraw);
    this.side = chooser([["now", "The new run"], ["old", "The old run"]], redraw);
    this.inverted = element("input", { type: "checkbox", onchange: () => this.plant() });
    const controls = box(
      "controls",
      labelled("Width", this.measure),
      this.isDiff ? labelled("In", this.side) : labelled("Thread", this.thread),
      labelled("Inverted", this.inverted),
      button("Reset", () => this.zoom(this.top)),
      this.remarks,
    );
    const colours = this.isDiff
      ? "Red grew, blue shrank, and grey is unresolved or the same. Paths that are gone show in " +
        "the old run."
      : "Pale frames, marked ?, are unresolved; hatched ones are too thin to draw.";
    const help = note(`Click to zoom. Arrows move, Enter zooms, Esc resets. ${colours}`);
    this.root = box("", controls, help, box("picture", this.surface.canvas), this.status);
    this.listen();
  }

  listen() {
    this.surface.canvas.onclick = ({ offsetX, offsetY }) => {
      const frame = this.frameAt(offsetX, offsetY);
      if (frame) this.zoom(frame);
    };
    this.surface.onKeys({
      ArrowUp: () => this.move(-1, 0),
      ArrowDown: () => this.move(1, 0),
      ArrowLeft: () => this.move(0, -1),
      ArrowRight: () => this.move(0, 1),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(this.top),
    });
  }

  /** Several runs on one side are averaged. */
  plant() {
    const sides = grouped(this.runs, (run) => run.isOld);
    this.steps = [...sides.values()].flatMap((runs) =>
      runs.flatMap((run) => stepsOf(run, Number(this.thread.value), 1 / runs.length)),
    );
    const wasInverted = this.top.isInverted;
    this.top = Frame.root(this.steps, this.inverted.checked);
    this.zoom(wasInverted === this.top.isInverted ? this.zoomed.counterpart(this.top) : this.top);
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = frame;
    this.select(frame);
  }

  get selectedRow() {
    return this.rows.findIndex((bars) => bars[0].frame.depth === this.selected.depth);
  }

  /** Scrolls it clear of the header and the status line. @param {Frame} frame */
  select(frame) {
    this.selected = frame;
    this.draw();
    const y = this.surface.canvas.getBoundingClientRect().top + this.selectedRow * ROW_HEIGHT;
    scrollBy(0, y - clamp(y, FLAME_CLEARANCE, innerHeight - FLAME_CLEARANCE));
  }

  /** @param {number} down @param {number} right */
  move(down, right) {
    const { selected } = this;
    const frames = (this.rows[this.selectedRow + down] ?? []).map((bar) => bar.frame);
    const next = down
      ? frames.find((frame) => frame.parent === selected || frame === selected.parent)
      : frames[frames.indexOf(selected) + right];
    this.select(next ?? selected);
  }

  /** @param {Sums} sums */
  amount(sums) {
    return this.measure.value === "calls" ? sums.calls : net(sums.time, sums.overhead);
  }

  /** @param {Frame} frame */
  weight(frame) {
    return this.amount(this.side.value === "old" ? frame.total.old : frame.total.now);
  }

  /** @param {Sums} sums */
  amountText(sums) {
    if (this.measure.value === "calls") return countText(Math.round(sums.calls), "call");
    return netText(sums.time, sums.overhead);
  }

  /** @param {Sums} sums */
  isDoubtful(sums) {
    return this.measure.value === "time" && isUnresolved(sums.time, sums.overhead);
  }

  /** @param {Frame} frame */
  changeText({ total }) {
    const [old, now] = [this.amount(total.old), this.amount(total.now)];
    if (old === now) return "no change";
    if (!total.old.time && !total.old.calls) return "new";
    if (!total.now.time && !total.now.calls) return "gone";
    if (!old || (this.isDoubtful(total.old) && this.isDoubtful(total.now))) return "unresolved";
    const doubt = this.isDoubtful(total.old) || this.isDoubtful(total.now) ? "?" : "";
    return (now > old ? "+" : "−") + shareText(Math.abs(now - old), old) + doubt;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const { total, own } = frame;
    if (this.isDiff) {
      const amounts = `${this.amountText(total.old)} → ${this.amountText(total.now)}`;
      return [frame.name, amounts, this.changeText(frame)];
    }
    const share = shareText(this.weight(frame), this.weight(this.top));
    const lines = [frame.name, `${this.amountText(total.now)}, ${share} of all`];
    if (frame.parent) {
      const self = netText(own.now.time, own.now.overhead);
      lines.push(`${countText(own.now.calls, "call")}, ${self} self`);
    }
    if (this.isDoubtful(total.now)) lines.push("unresolved: within the error in the hooks' cost");
    return frame.func?.file ? [...lines, placeText(frame.func)] : lines;
  }

  /** @param {number} x @param {number} y */
  frameAt(x, y) {
    const bars = this.rows[Math.floor(y / ROW_HEIGHT)];
    return bars?.find((bar) => x >= bar.x && x < bar.x + bar.width)?.frame;
  }

  /** Heaviest first. Returns whether frames lie below the last row. */
  layOut() {
    const { width } = this.surface;
    const scale = width / this.weight(this.zoomed);
    const ancestors = this.zoomed.lineage().slice(-FLAME_MOST_ANCESTORS, -1);
    this.slivers = [];
    this.rows = ancestors.map((frame) => [{ frame, x: 0, width }]);
    let bars = [{ frame: this.zoomed, x: 0, width }];
    while (bars.length && this.rows.length < FLAME_MOST_ROWS) {
      this.rows.push(bars);
      bars = bars.flatMap((above) => {
        let { x } = above;
        const all = above.frame.children.map((frame) => {
          return { frame, width: this.weight(frame) * scale };
        });
        const wide = all
          .filter((bar) => bar.width >= 1)
          .sort((a, b) => b.width - a.width)
          .map((bar) => ({ ...bar, x: (x += bar.width) - bar.width }));
        const rest = above.x + sumOf(all, (bar) => bar.width) - x;
        if (rest >= 0.5) this.slivers.push({ x, width: rest, row: this.rows.length });
        return wide;
      });
    }
    return bars.length > 0;
  }

  /** None for the paths that the page has no room for. @param {Frame} frame */
  fill(frame) {
    const { surface } = this;
    const { old, now } = frame.total;
    if (!this.isDiff) {
      if (!frame.func) return frame.parent ? null : surface.tint(0, 0);
      const strength = this.isDoubtful(now) && !settings.search ? 0.55 : 1;
      return surface.functionColour(frame.name, frame.func.file, strength);
    }
    const [before, after] = [this.amount(old), this.amount(now)];
    const isKnown = before !== after && !(this.isDoubtful(old) && this.isDoubtful(now));
    if (settings.search) return surface.tint(95, Number(matchesSearch(frame.name)));
    const change = isKnown ? (after - before) / Math.max(before, after) : 0;
    return surface.tint(change > 0 ? 25 : 250, Math.min(1, 2 * Math.abs(change)));
  }

  /** @param {boolean} isCut */
  remark(isCut) {
    const remarks = [];
    if (settings.search) {
      const isOld = this.side.value === "old";
      const steps = stepsUnderMatches(this.steps).filter((step) => step.isOld === isOld);
      const found = sumOf(steps, (step) => this.amount(step.own));
      remarks.push(`Matches hold ${shareText(found, this.weight(this.top))}.`);
    }
    const isOneThread = this.thread.value !== "0";
    if (this.runs.some((run) => (isOneThread ? run.foldedThreadPaths : run.foldedPaths)))
      remarks.push('Light paths are summed as "(smaller paths)".');
    if (this.runs.some((run) => run.anomalies.some(({ kind }) => /^(depth|node)_cap$/.test(kind))))
      remarks.push("Paths past the database's caps count as their callers' own time.");
    if (isCut) remarks.push("Zoom in on the last row to go deeper.");
    this.remarks.textContent = remarks.join(" ");
  }

  draw() {
    const { surface } = this;
    this.remark(this.layOut());
    surface.begin(Math.max(this.rows.length, (this.slivers.at(-1)?.row ?? 0) + 1) * ROW_HEIGHT);
    const hatching = surface.hatching();
    for (const { x, width, row } of this.slivers)
      surface.bar(hatching, "", x, row * ROW_HEIGHT, width);
    this.rows.forEach((bars, row) => {
      for (const { frame, x, width } of bars) {
        const figure = this.isDiff ? this.changeText(frame) : this.amountText(frame.total.now);
        const full = `${frame.name}  ${figure}`;
        const label = full.length * surface.letterWidth < width - 8 ? full : frame.name;
        surface.pen.globalAlpha = frame.depth < this.zoomed.depth ? 0.5 : 1;
        surface.bar(this.fill(frame) ?? hatching, label, x, row * ROW_HEIGHT, width);
        if (frame === this.selected && frame.parent) surface.outline(x, row * ROW_HEIGHT, width);
      }
    });
    const [name, ...details] = this.describe(this.selected);
    const { func } = this.selected;
    const subject = func && !this.isDiff ? functionLink(this.runs[0], func.id) : name;
    this.status.replaceChildren(subject, ` · ${details.join(" · ")}`);
  }

  /** @param {number[]} [target] a thread's id */
  show(target) {
    if (target?.length && this.thread.length > 1) this.thread.value = `${target[0]}`;
    if (target?.length || !this.steps.length) this.plant();
    else this.draw();
  }
}
