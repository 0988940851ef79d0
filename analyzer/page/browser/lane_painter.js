// Paints lanes. The work follows the number of pixels, and not the number of calls.

const GUTTER_WIDTH = 170;

/** @param {Mark} mark */
function markText(mark) {
  return mark.value === null ? mark.label : `${mark.label} = ${mark.value}`;
}

/** As a fiber is, while others run. @param {Call} call */
function isMostlyPaused(call) {
  return 2 * call.gap > call.duration;
}

class LanePainter {
  /** Good for one picture. @param {Run} run @param {Axis} axis @param {?Span} selected */
  constructor(run, axis, selected) {
    this.run = run;
    this.axis = axis;
    this.selected = selected;
    this.surface = axis.surface;
    this.place = axis.placer();
    this.perPixel = axis.perPixel;
    this.hatching = this.surface.hatching();
    /** @type {Map<number, string>} */
    this.fills = new Map();
  }

  /**
   * Visits the spans in view, but only one of those that share a pixel.
   * @template {Span} T @param {T[]} spans
   * @param {(span: T, x: number, width: number, index: number) => void} visit
   */
  sweep(spans, visit) {
    const { from, to } = this.axis;
    for (let i = firstReaching(spans, from); i < spans.length && spans[i].start <= to; ) {
      const span = spans[i];
      const x = Math.round(this.place(span.start));
      const width = Math.max(1, Math.round(this.place(span.start + span.duration)) - x);
      visit(span, x, width, i);
      i = firstReaching(spans, span.start + Math.max(span.duration, this.perPixel), i + 1);
    }
  }

  /** @param {Call} call */
  fill({ func }) {
    const fill =
      this.fills.get(func) ??
      this.surface.functionColour(nameOf(this.run, func), this.run.byId.get(func)?.file);
    this.fills.set(func, fill);
    return fill;
  }

  /** Hatches the row under each call that has lost callees; kept ones are painted over that.
   * @param {Lane} lane @param {number} depth @param {number} y */
  paintOmitted({ thread, levels, omittedTime }, depth, y) {
    /** @param {number} x @param {number} width */
    const hatch = (x, width) => this.surface.rectangle(this.hatching, x, y, width, ROW_HEIGHT - 1);
    const start = this.place(thread.start);
    if (depth > 0) this.sweep(levels[depth - 1], (call, x, wide) => call.omitted && hatch(x, wide));
    else if (omittedTime > 0) hatch(start, this.place(thread.end) - start);
  }

  /** @param {Mark[]} marks @param {number} y */
  paintMarks(marks, y) {
    const { surface } = this;
    this.sweep(marks, (mark, x, _, index) => {
      surface.rectangle(surface.colour("mark"), x - 1, y + 2, 2, ROW_HEIGHT - 4);
      const room = this.place(marks[index + 1]?.start ?? Infinity) - x - 8;
      surface.text(markText(mark), x + 4, y + ROW_HEIGHT / 2, room, "mark");
    });
  }

  /** @param {Track} track @param {number} y */
  paintTrack(track, y) {
    const { surface } = this;
    if (track.kind === "marks") this.paintMarks(track.spans, y);
    else if (track.kind === "states")
      this.sweep(track.spans, ({ state }, x, width) =>
        surface.rectangle(surface.colour(state), x, y, width, STRIP_HEIGHT - 3),
      );
    else if (track.kind === "probes")
      this.sweep(track.spans, ({ name }, x, width) =>
        surface.bar(surface.colour("probe"), name, x, y, width),
      );
    else
      this.sweep(track.spans, (call, x, width) => {
        surface.pen.globalAlpha = isMostlyPaused(call) ? 0.45 : 1;
        surface.bar(this.fill(call), nameOf(this.run, call.func), x, y, width);
        surface.pen.globalAlpha = 1;
      });
  }

  /** @param {Lane} lane @param {number} y @param {number} top where the lanes' area begins */
  paintLabel(lane, y, top) {
    const { thread, hiddenLevels } = lane;
    // The name stays in view as long as any of the lane does.
    const at = clamp(top, y, y + lane.height - 2 * ROW_HEIGHT - LANE_PADDING) + 14;
    const arrow = hiddenLevels ? "▸" : lane.isOpen ? "▾" : " ";
    const calls = countText(thread.calls, "call");
    const process = this.run.processes.length > 1 ? `pid ${thread.pid}` : calls;
    const detail = hiddenLevels ? countText(hiddenLevels, "more level") : process;
    this.surface.text(`${arrow} ${threadText(thread)}`, 4, at, GUTTER_WIDTH - 8);
    this.surface.text(`  ${detail}`, 4, at + 15, GUTTER_WIDTH - 8, "faint");
  }

  /** @param {Lane} lane @param {number} shift from the lanes' y to the canvas's
   * @param {number} top @param {number} bottom of the lanes' area */
  paint(lane, shift, top, bottom) {
    const { surface, selected } = this;
    const end = lane.y + shift + lane.height;
    surface.rectangle(surface.colour("line"), 0, end - 1, surface.width, 1);
    this.paintLabel(lane, lane.y + shift, top);
    lane.tracks.forEach((track, index) => {
      const y = track.y + shift;
      if (y + track.height < top || y > bottom) return;
      if (track.kind === "calls") this.paintOmitted(lane, index - lane.strips.length, y);
      this.paintTrack(track, y);
      if (selected?.thread !== lane.thread.id || !track.spans.some((span) => span === selected))
        return;
      const x = this.place(selected.start);
      surface.outline(x, y, this.place(selected.start + selected.duration) - x);
    });
  }
}
