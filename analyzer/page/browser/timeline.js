// The timeline: a lane for each thread and fiber, to be zoomed, panned and walked through.

const RULER_HEIGHT = 22;
const ENDINGS = ["", "ended by a tail call", "unwound", "unfinished"];

/** @typedef {{lane: Lane, row: number, index: number}} Position a span of one of its tracks */

class TimelineView {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.lanes = lanesOf(run);
    /** @type {?Position} */
    this.position = null;
    this.surface = new Surface("Timeline", (x, y) => this.describePoint(x, y));
    this.axis = new Axis(this.surface, [GUTTER_WIDTH, 8], () => this.draw(), {
      dragSelects: false,
      onClick: (x, y) => this.click(x, y),
    });
    const [from, to] = extentOf(run);
    this.axis.setExtent(from, to);
    // The canvas stays put, and the spacer gives the scroll bar its length.
    this.spacer = box("");
    this.scroller = box("picture scroller", this.surface.canvas, this.spacer);
    this.scroller.onscroll = () => this.axis.redraw();
    this.status = statusLine();
    this.window = element("span", { className: "remarks" });
    const keys = [legendKey("omitted", "short calls left out")];
    if (run.calls.some(isMostlyPaused)) keys.push(legendKey("paused", "faint: mostly paused"));
    if (run.probes.length) keys.push(legendKey("probe", "probe"));
    if (run.marks.length) keys.push(legendKey("mark", "mark"));
    if (run.states.length)
      keys.push(...["running", "blocked", "preempted"].map((state) => legendKey(state, state)));
    const help = note(
      "Drag to pan; Shift-drag, Ctrl-wheel or a double click zooms, as do W and S. Arrows move, " +
        "Enter zooms, N finds the next match, Esc resets. Times here include the hooks.",
    );
    const controls = box("controls", ...this.axis.buttons, ...keys, this.window);
    this.root = box("", controls, help, this.scroller, this.status);
    this.listen();
  }

  listen() {
    const zoom = () => this.selected && this.frame(this.selected);
    this.surface.canvas.ondblclick = ({ offsetX }) => offsetX >= GUTTER_WIDTH && zoom();
    this.surface.onKeys({
      ArrowUp: () => this.move(-1, 0),
      ArrowDown: () => this.move(1, 0),
      ArrowLeft: () => this.move(0, -1),
      ArrowRight: () => this.move(0, 1),
      Enter: zoom,
      n: () => this.findNext(),
    });
  }

  get selected() {
    const { position } = this;
    return position && position.lane.tracks[position.row].spans[position.index];
  }

  /** Lanes share the height, down to a few levels each. */
  layOut() {
    const room = Math.max(200, innerHeight - this.scroller.offsetTop - 56);
    const share = Math.floor((room - RULER_HEIGHT) / this.lanes.length / ROW_HEIGHT) - 1;
    let y = RULER_HEIGHT;
    for (const lane of this.lanes) {
      lane.place(y, this.lanes.length === 1 ? Infinity : Math.max(4, share));
      y += lane.height;
    }
    // A smaller window may have folded it away.
    if (!this.position?.lane.tracks[this.position.row]) this.position = null;
    const height = Math.min(room, y);
    this.scroller.style.height = this.surface.canvas.style.height = `${height}px`;
    this.spacer.style.height = `${y - height}px`;
  }

  /** @param {number} x @param {number} y */
  locate(x, y) {
    const at = y < RULER_HEIGHT ? -1 : y + this.scroller.scrollTop;
    const lane = this.lanes.find((lane) => at >= lane.y && at < lane.y + lane.height);
    if (!lane) return null;
    const row = lane.tracks.findIndex((track) => at >= track.y && at < track.y + track.height);
    return { lane, row, index: x < GUTTER_WIDTH ? -1 : this.indexAt(lane.tracks[row], x) };
  }

  /** A span too thin to point at is found from two pixels away.
   * @param {Track | undefined} track @param {number} x */
  indexAt(track, x) {
    const time = this.axis.valueAt(x);
    for (const slack of track ? [0, 2 * this.axis.perPixel] : []) {
      const index = firstReaching(track?.spans ?? [], time - slack);
      if ((track?.spans[index]?.start ?? Infinity) <= time + slack) return index;
    }
    return -1;
  }

  /** @param {Position} position */
  describe({ lane, row, index }) {
    const track = lane.tracks[row];
    const { start, duration } = track.spans[index];
    const when = `at ${momentText(start, Math.min(duration || Infinity, this.axis.perPixel))}`;
    const extent = `${durationText(duration)} ${when}`;
    if (track.kind === "marks") return [markText(track.spans[index]), when];
    if (track.kind === "states") return [track.spans[index].state, extent];
    if (track.kind === "probes") return [`probe ${track.spans[index].name}`, extent];
    const { func, gap, omitted, omittedTime, ended } = track.spans[index];
    return [
      nameOf(this.run, func),
      extent,
      gap ? `${durationText(gap)} of that paused or switched out` : "",
      omitted ? `${countText(omitted, "short call")} left out, ${durationText(omittedTime)}` : "",
      ENDINGS[ended],
    ].filter(Boolean);
  }

  /** @param {number} x @param {number} y */
  describePoint(x, y) {
    const found = this.locate(x, y);
    if (!found) return undefined;
    const { lane, row, index } = found;
    const { thread } = lane;
    if (x < GUTTER_WIDTH) {
      const process = thread.pid === null ? "" : `pid ${thread.pid}`;
      return [threadText(thread), process, countText(thread.calls, "call")];
    }
    if (index >= 0) return this.describe(found);
    const depth = row - lane.strips.length;
    const time = this.axis.valueAt(x);
    if (depth === 0 && lane.omittedTime > 0 && time >= thread.start && time <= thread.end)
      return ["Short calls left out", `${durationText(lane.omittedTime)} in this thread`];
    const caller = depth > 0 && lane.levels[depth - 1][this.indexAt(lane.tracks[row - 1], x)];
    if (!caller || !caller.omitted) return undefined;
    const sum = `${countText(caller.omitted, "call")}, ${durationText(caller.omittedTime)}`;
    return ["Short calls left out", `${sum}, somewhere in ${nameOf(this.run, caller.func)}`];
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    const found = this.locate(x, y);
    if (found && x < GUTTER_WIDTH) found.lane.isOpen = found.lane.hiddenLevels > 0;
    this.position = found && found.index >= 0 ? found : null;
    this.show();
  }

  /** Selects it, and opens and scrolls its lane as far as need be. @param {Position} position */
  reveal(position) {
    const { lane, row } = position;
    lane.isOpen ||= row >= lane.tracks.length - 1 && lane.hiddenLevels > 0;
    this.layOut();
    this.position = position;
    const { y } = lane.tracks[row];
    const { scrollTop, clientHeight } = this.scroller;
    const least = y + Math.min(8 * ROW_HEIGHT, clientHeight / 2) - clientHeight;
    this.scroller.scrollTop = clamp(scrollTop, least, y - RULER_HEIGHT - LANE_PADDING);
    const { from, to } = this.axis;
    const { start, duration } = lane.tracks[row].spans[position.index];
    const shift = start > to || start + duration < from ? start - (from + to) / 2 : 0;
    this.axis.show(from + shift, to + shift);
  }

  /** @param {{start: number, duration: number}} span */
  frame({ start, duration }) {
    const margin = (duration || (this.axis.to - this.axis.from) / 4) / 8;
    this.axis.show(start - margin, start + duration + margin);
  }

  /** Up and down pass from one lane into the next. @param {number} down @param {number} right */
  move(down, right) {
    const { position } = this;
    if (position && right) {
      const last = position.lane.tracks[position.row].spans.length - 1;
      return this.reveal({ ...position, index: clamp(position.index + right, 0, last) });
    }
    const rows = this.lanes
      .flatMap((lane) =>
        [...lane.strips.map(({ spans }) => spans), ...lane.levels].map((spans, row) => {
          return { lane, row, spans };
        }),
      )
      .filter(({ spans }) => spans.length);
    const at = rows.findIndex(({ lane, row }) => lane === position?.lane && row === position.row);
    const next = rows[position ? at + down : 0];
    if (!next) return undefined;
    const time = Math.max(this.selected?.start ?? 0, this.axis.from);
    const index = Math.min(firstReaching(next.spans, time + 1), next.spans.length - 1);
    return this.reveal({ lane: next.lane, row: next.row, index });
  }

  /** @param {Span & {depth: number}} span Selects it too, if it is a kept call. */
  goTo({ thread, depth, start, duration }) {
    this.frame({ start, duration });
    const lane = this.lanes.find((lane) => lane.thread.id === thread);
    const level = lane?.levels[depth] ?? [];
    const index = level.findIndex((call) => call.start === start && call.duration === duration);
    this.position = null;
    if (lane && index < 0) this.scroller.scrollTop = lane.y - RULER_HEIGHT;
    if (!lane || index < 0) return;
    lane.isOpen ||= lane.hiddenLevels > 0;
    this.reveal({ lane, row: lane.strips.length + depth, index });
  }

  findNext() {
    const ids = new Set(this.run.functions.filter((f) => matchesSearch(f.name)).map((f) => f.id));
    const matches = byTime(this.run.calls.filter((call) => ids.has(call.func)));
    const at = matches.findIndex((call) => call === this.selected);
    if (matches.length) this.goTo(matches[(at + 1) % matches.length]);
  }

  showStatus() {
    const { position, axis } = this;
    const ends = [axis.from, axis.to].map((time) => momentText(time, axis.perPixel));
    this.window.textContent = `${ends.join(" to ")} (${durationText(axis.to - axis.from)})`;
    if (!position) {
      const all = sumOf(this.run.threads, (thread) => thread.calls);
      const kept = countText(this.run.calls.length);
      this.status.textContent =
        all > this.run.calls.length
          ? `${kept} of ${countText(all)} calls, the long ones. A page made with --from and --to ` +
            "holds shorter ones."
          : `All ${kept} calls.`;
      return;
    }
    const [name, ...details] = this.describe(position);
    const track = position.lane.tracks[position.row];
    const subject =
      track.kind === "calls" ? functionLink(this.run, track.spans[position.index].func) : name;
    details.push(threadText(position.lane.thread));
    this.status.replaceChildren(subject, ` · ${details.join(" · ")}`);
  }

  draw() {
    const { surface, axis } = this;
    const { scrollTop, clientHeight } = this.scroller;
    surface.begin(clientHeight);
    const painter = new LanePainter(this.run, axis, this.selected);
    const { step, values } = axis.ticks(10, [1, 2, 5]);
    for (const time of values)
      surface.rectangle(surface.colour("line"), Math.round(painter.place(time)), 0, 1, innerHeight);
    for (const lane of this.lanes)
      if (lane.y + lane.height > scrollTop && lane.y < scrollTop + clientHeight)
        painter.paint(lane, -scrollTop, RULER_HEIGHT, clientHeight);
    surface.rectangle(surface.colour("ground"), 0, 0, surface.width, RULER_HEIGHT);
    for (const time of values) {
      const x = Math.round(painter.place(time));
      surface.rectangle(surface.colour("faint"), x, RULER_HEIGHT - 8, 1, 8);
      surface.text(momentText(time, step), x + 4, RULER_HEIGHT / 2, surface.width - x, "faint");
    }
    this.showStatus();
  }

  /** @param {number[]} [target] a start, a duration, a thread's id and a depth */
  show(target) {
    this.layOut();
    if (target?.length === 4 && target.every(Number.isFinite)) {
      const [start, duration, thread, depth] = target;
      this.goTo({ start, duration, thread, depth });
    }
    this.draw();
  }
}
