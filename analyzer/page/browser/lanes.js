// What the timeline shows of each thread and fiber, in rows that are sorted by time.

const LANE_PADDING = 6;
const STRIP_HEIGHT = 10;

/**
 * @typedef {{kind: "states", spans: State[]} | {kind: "marks", spans: Mark[]} |
 *   {kind: "probes", spans: ProbeSpan[]} | {kind: "calls", spans: Call[]}} Track
 * @typedef {Track & {y: number, height: number}} PlacedTrack
 */

/** The first and last moment of what the page covers. @param {Run} run */
function extentOf(run) {
  const last = maxOf(run.threads, (thread) => thread.end);
  const first = run.threads.reduce((least, thread) => Math.min(least, thread.start), last);
  return [clamp(run.from ?? first, first, last), clamp(run.to ?? last, first, last)];
}

/** The index of the first span that ends at `time` or later.
 * @param {Span[]} spans @param {number} time */
function firstReaching(spans, time, low = 0) {
  for (let high = spans.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (spans[middle].start + spans[middle].duration < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @template {Span} T @param {T[]} spans */
function byTime(spans) {
  return spans.sort((a, b) => a.start - b.start || a.duration - b.duration);
}

/** @template {Span & {depth: number}} T @param {T[]} spans */
function byDepth(spans) {
  const levels = [...grouped(spans, (span) => span.depth)];
  return levels.sort(([a], [b]) => a - b).map(([, level]) => byTime(level));
}

class Lane {
  /**
   * @param {Thread} thread
   * @param {{calls?: Call[], states?: State[], marks?: Mark[], probes?: ProbeSpan[]}} spans
   */
  constructor(thread, { calls = [], states = [], marks = [], probes = [] }) {
    this.thread = thread;
    this.levels = byDepth(calls);
    /** @type {Track[]} */
    this.strips = [];
    if (states.length) this.strips.push({ kind: "states", spans: byTime(states) });
    if (marks.length) this.strips.push({ kind: "marks", spans: byTime(marks) });
    for (const spans of byDepth(probes)) this.strips.push({ kind: "probes", spans });
    // The last row holds nothing but the hatching under the deepest calls.
    if (!calls.length || this.levels.at(-1)?.some((call) => call.omitted)) this.levels.push([]);
    /** The time in outermost calls that were not kept. */
    this.omittedTime = thread.self - sumOf(this.levels[0], (call) => call.duration - call.gap);
    this.isOpen = false;
    this.y = this.height = this.hiddenLevels = 0;
    /** @type {PlacedTrack[]} */
    this.tracks = [];
  }

  /** @param {number} y @param {number} foldedLevels how many it shows unless it is open */
  place(y, foldedLevels) {
    const levels = this.levels.slice(0, this.isOpen ? Infinity : foldedLevels);
    this.hiddenLevels = this.levels.length - levels.length;
    /** @type {Track[]} */
    const calls = levels.map((spans) => ({ kind: "calls", spans }));
    let bottom = y + LANE_PADDING;
    this.tracks = [...this.strips, ...calls].map((track) => {
      const height = track.kind === "states" ? STRIP_HEIGHT : ROW_HEIGHT;
      return { ...track, height, y: (bottom += height) - height };
    });
    this.y = y;
    this.height = Math.max(bottom - y, 2 * ROW_HEIGHT) + LANE_PADDING;
  }
}

/** @param {Run} run */
function lanesOf(run) {
  /** @template {Span} T @param {T[]} spans */
  const byThread = (spans) => grouped(spans, (span) => span.thread);
  const [calls, states] = [byThread(run.calls), byThread(run.states)];
  const [marks, probes] = [byThread(run.marks), byThread(run.probes)];
  return run.threads.map((thread) => {
    const { id } = thread;
    const spans = { calls: calls.get(id), states: states.get(id), marks: marks.get(id) };
    return new Lane(thread, { ...spans, probes: probes.get(id) });
  });
}
