// The overview: what ran, how it ended, the tracer's share, and all that is irregular or left out.

/** @param {Process} process @param {Run} run */
function endingText(process, run) {
  if (process.signal !== null) return `killed by ${process.signal}`;
  if (process.exitCode !== null) return `exited with status ${process.exitCode}`;
  if (process.execed) return "became another program";
  return run.growing ? "still running" : "not recorded";
}

/** @param {Run} run */
function processesCard(run) {
  /** @type {Column<Process>[]} */
  const columns = [
    { title: "Command", isText: true, key: (it) => rankText(it) + (it.command ?? run.source) },
    { title: "Pid", key: (process) => process.pid ?? "" },
    durationColumn("Life", (process) => process.life),
    {
      title: "End",
      key: (process) => endingText(process, run),
      cell(process) {
        const className = process.signal || process.exitCode ? "alarm" : "";
        return element("span", { className }, endingText(process, run));
      },
    },
  ];
  return card("What ran", new Table(columns, "", 5).show(run.processes));
}

/** @param {Run} run */
function stackCard(run) {
  /** @type {Column<Run["stack"][0]>[]} */
  const columns = [
    functionColumn(run, (frame) => frame.func),
    { title: "Called at", isText: true, key: (frame) => frame.place ?? "" },
    countColumn("Depth", (frame) => frame.depth),
  ];
  return card("Open calls at the signal", new Table(columns, "Depth", 10).show(run.stack));
}

/** @param {Run} run */
function threadsCard(run) {
  /** @type {Column<Thread>[]} */
  const columns = [
    {
      title: "Thread",
      isText: true,
      key: threadText,
      cell: (thread) => element("a", { href: `#flame/${thread.id}` }, threadText(thread)),
    },
    countColumn("Calls", (thread) => thread.calls),
    netColumn("In functions", (thread) => [thread.self, thread.overhead]),
    durationColumn("On CPU", (thread) => thread.cpu),
    durationColumn("Life", (thread) => thread.end - thread.start),
  ];
  return card("Threads", new Table(columns, "In functions", 8).show(run.threads));
}

/** @param {Run} run */
function tracerCard(run) {
  const title = "The tracer's share";
  if (!run.callCost)
    return card(title, note("The trace does not tell what recording cost, so all times are raw."));
  const whole = sumOf(run.functions, (func) => func.self);
  const hooks = sumOf(run.functions, (func) => func.overhead);
  const meter = box("meter");
  meter.style.setProperty("--share", shareText(whole - hooks, whole));
  const drowned = run.functions.filter((func) => isUnresolved(...selfOf(func)));
  const treatment = settings.raw
    ? "It is left in every time on this page."
    : "It is taken out of sums, but not of single calls, percentiles or the timeline.";
  const doubt =
    `The self time of ${countText(drowned.length, "function")} is marked ?, unresolved: it is ` +
    "within the error of that estimate. Trust their counts, and see 'tranalyze advise'.";
  return card(
    title,
    meter,
    legendKey("program", `The program, ${durationText(whole - hooks)}`),
    legendKey("hooks", `The hooks, ${durationText(hooks)}`),
    note(`The hooks cost about ${run.callCost.toFixed(0)} ns a call. ${treatment}`),
    drowned.length ? note(doubt) : "",
  );
}

/** @param {Run} run */
function anomaliesCard(run) {
  const items = run.anomalies.map(({ kind, sentence, gravity, at }) => {
    const first = at === null ? "" : `; first at ${durationText(at)}`;
    const heading = element("b", { className: gravity ? "" : "alarm" }, kind);
    return element("li", {}, heading, ` ${sentence}${first}.`);
  });
  return card("Anomalies", items.length ? element("ul", {}, ...items) : note("None."));
}

/** What the database holds and the page has no room for. @param {Run} run */
function omissionTexts(run) {
  const texts = run.omissions.map(
    ({ what, shown, known }) => `It holds ${countText(shown)} of ${countText(known)} ${what}.`,
  );
  const where = 'are summed as "(smaller paths)".';
  if (run.foldedPaths) texts.push(`${countText(run.foldedPaths)} light paths ${where}`);
  if (run.foldedThreadPaths)
    texts.push(`In single threads' graphs, ${countText(run.foldedThreadPaths)} paths ${where}`);
  return texts;
}

/** @param {Run} run @returns {View} */
function overviewView(run) {
  const root = box("");
  function show() {
    const whole = sumOf(run.functions, (func) => func.self);
    const hooks = sumOf(run.functions, (func) => func.overhead);
    const fibers = run.threads.filter((thread) => thread.kind === "fiber").length;
    const [from, to] = extentOf(run);
    /** @type {[string, string][]} */
    const figures = [
      ["Traced for", durationText(to - from)],
      ["Calls", countText(sumOf(run.functions, (func) => func.calls))],
      ["Functions", countText(run.functions.length)],
      ["Threads", countText(run.threads.length - fibers)],
    ];
    if (fibers) figures.push(["Fibers", countText(fibers)]);
    if (run.callCost) figures.push(["Spent in hooks", shareText(hooks, whole)]);
    const hottest = new Table(functionColumns(run).slice(0, 4), "Self", 15);
    const leaders = [run.waiting ? note(run.waiting) : "", hottest.show(run.functions)];
    const left = [processesCard(run), card("Hottest functions", ...leaders)];
    if (run.stack.length) left.splice(1, 0, stackCard(run));
    const right = [tracerCard(run), anomaliesCard(run), threadsCard(run)];
    const omissions = omissionTexts(run).map((text) => element("li", {}, text));
    if (omissions.length) {
      const advice = note("Narrow it with --from, --to, --threads or --under to see the rest.");
      right.splice(2, 0, card("Left out of this page", element("ul", {}, ...omissions), advice));
    }
    root.replaceChildren(tiles(figures), box("columns", box("", ...left), box("", ...right)));
  }
  return { root, show };
}
