// The tree behind a flame graph: paths merged by name. It grows only where it is looked at.

/**
 * Figures are kept for the run, and for the older run that it is compared with.
 * @typedef {{time: number, overhead: number, calls: number}} Sums
 * @typedef {{name: string, func: ?Func, isOld: boolean, parent: ?Step, children: Step[],
 *   own: Sums, below: Sums}} Step one path; `below` is with its descendants
 * @typedef {{origin: Step, at: Step}} Strand `at` names the frame, and `origin` holds the figures
 */

/** @returns {Sums} */
function noSums() {
  return { time: 0, overhead: 0, calls: 0 };
}

/** @param {Sums} sums @param {Sums} more */
function addSums(sums, more) {
  sums.time += more.time;
  sums.overhead += more.overhead;
  sums.calls += more.calls;
}

/**
 * Parents come before their children.
 * @param {Run} run @param {number} thread 0 for all @param {number} scale
 */
function stepsOf(run, thread, scale) {
  /** @type {Map<number, Step>} by the row's number, from 1 */
  const byRow = new Map();
  run.paths.forEach((path, index) => {
    if (path.thread !== thread) return;
    const { self, overhead, calls } = path;
    const own = { time: self * scale, overhead: overhead * scale, calls: calls * scale };
    const parent = byRow.get(path.parent) ?? null;
    const name = nameOf(run, path.func);
    const func = run.byId.get(path.func) ?? null;
    const step = { name, func, isOld: run.isOld, parent, children: [], own, below: { ...own } };
    parent?.children.push(step);
    byRow.set(index + 1, step);
  });
  const steps = [...byRow.values()];
  for (const { parent, below } of steps.toReversed()) if (parent) addSums(parent.below, below);
  return steps;
}

class Frame {
  /** @param {string} name @param {?Func} func @param {?Frame} parent @param {boolean} isInverted */
  constructor(name, func, parent, isInverted) {
    this.name = name;
    this.func = func;
    /** @type {?Frame} */
    this.parent = parent;
    this.isInverted = isInverted;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = { now: noSums(), old: noSums() };
    this.own = { now: noSums(), old: noSums() };
    /** @type {Strand[]} those that go on to its children */
    this.strands = [];
    /** @type {?Frame[]} */
    this.grown = null;
  }

  /** @param {Step[]} steps @param {boolean} isInverted */
  static root(steps, isInverted) {
    const root = new Frame("all", null, null, isInverted);
    for (const step of steps) {
      addSums(step.isOld ? root.total.old : root.total.now, step.own);
      if (isInverted || !step.parent) root.strands.push({ origin: step, at: step });
    }
    return root;
  }

  /** @param {Strand} strand */
  take({ origin, at }) {
    const side = origin.isOld ? "old" : "now";
    addSums(this.own[side], origin.own);
    addSums(this.total[side], this.isInverted ? origin.own : origin.below);
    if (!this.isInverted) for (const to of at.children) this.strands.push({ origin: to, at: to });
    else if (at.parent) this.strands.push({ origin, at: at.parent });
  }

  /** @returns {Frame[]} */
  get children() {
    this.grown ??= [...grouped(this.strands, ({ at }) => at.name)].map(([name, strands]) => {
      const child = new Frame(name, strands[0].at.func, this, this.isInverted);
      for (const strand of strands) child.take(strand);
      return child;
    });
    this.strands = [];
    return this.grown;
  }

  /** From the root to itself. */
  lineage() {
    const frames = [];
    for (let at = /** @type {?Frame} */ (this); at; at = at.parent) frames.push(at);
    return frames.reverse();
  }

  /** The same path in another tree, as far as that has it. @param {Frame} root */
  counterpart(root) {
    let found = root;
    for (const { name } of this.lineage().slice(1)) {
      const child = found.children.find((frame) => frame.name === name);
      if (!child) break;
      found = child;
    }
    return found;
  }
}

/** The steps that have a match of the search on their stack. @param {Step[]} steps */
function stepsUnderMatches(steps) {
  /** @type {Set<Step>} */
  const found = new Set();
  for (const step of steps)
    if ((step.parent && found.has(step.parent)) || matchesSearch(step.name)) found.add(step);
  return [...found];
}
