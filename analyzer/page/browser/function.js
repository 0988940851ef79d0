// One function: its callers, its callees, its histogram of durations and its slowest calls.

const HISTOGRAM_HEIGHT = 190;
const HISTOGRAM_MOST_BINS = 60;

/** @param {Run} run @param {Site[]} sites @param {(site: Site) => ?number} otherOf */
function sitesTable(run, sites, otherOf) {
  /** @type {Column<Site>[]} */
  const columns = [
    functionColumn(run, otherOf),
    { title: "Called at", isText: true, key: (site) => site.place ?? "" },
    countColumn("Calls", (site) => site.calls),
    netColumn("Time", (site) => [site.total, site.overhead]),
  ];
  return sites.length ? new Table(columns, "Time", 10).show(sites) : note("None.");
}

/** Bins of equal width on a logarithmic scale. @param {Run["buckets"]} buckets */
function binsOf(buckets) {
  const least = Math.log1p(buckets.reduce((low, bucket) => Math.min(low, bucket.low), Infinity));
  const span = Math.max(1.5, Math.log1p(maxOf(buckets, (bucket) => bucket.high) + 1) - least);
  const length = Math.min(Math.round(span * 12), HISTOGRAM_MOST_BINS);
  const bins = Array.from({ length }, (_, i) => ({
    edge: Math.expm1(least + (span * i) / length),
    low: Infinity,
    high: 0,
    calls: 0,
  }));
  for (const { low, high, calls } of buckets) {
    const bin = bins[Math.floor(((Math.log1p((low + high) / 2) - least) / span) * length)];
    bin.low = Math.min(bin.low, low);
    bin.high = Math.max(bin.high, high);
    bin.calls += calls;
  }
  return bins;
}

/** Heights are logarithmic too, so that one slow call shows beside a million quick ones.
 * @param {Run["buckets"]} buckets */
function histogram(buckets) {
  const bins = binsOf(buckets);
  const binWidth = () => surface.width / bins.length;
  /** @type {Surface} */
  const surface = new Surface("Histogram of durations", (x) => {
    const bin = bins[Math.floor(x / binWidth())];
    if (!bin?.calls) return undefined;
    return [countText(bin.calls, "call"), `${durationText(bin.low)} to ${durationText(bin.high)}`];
  });
  Object.assign(surface.canvas, { tabIndex: -1, role: "img" });
  function draw() {
    surface.begin(HISTOGRAM_HEIGHT);
    const [width, floor] = [binWidth(), HISTOGRAM_HEIGHT - 20];
    const most = maxOf(bins, (bin) => bin.calls);
    const peak = bins.findIndex((bin) => bin.calls === most);
    bins.forEach((bin, i) => {
      const height = ((floor - 18) * Math.log1p(bin.calls)) / Math.log1p(most);
      surface.rectangle(surface.colour("accent"), i * width, floor - height, width - 1, height);
      if (i % Math.ceil(80 / width) || i * width > surface.width - 56) return;
      surface.rectangle(surface.colour("faint"), i * width, floor, 1, 6);
      surface.text(durationText(bin.edge), i * width + 4, floor + 11, Infinity, "faint");
    });
    surface.rectangle(surface.colour("line"), 0, floor, surface.width, 1);
    surface.text(countText(most, "call"), Math.min(peak * width, surface.width - 130), 8);
  }
  return { canvas: surface.canvas, draw };
}

/** @param {Run} run @param {Func} func */
function slowestCard(run, func) {
  const calls = run.calls.filter((call) => call.func === func.id);
  const threads = new Map(run.threads.map((thread) => [thread.id, threadText(thread)]));
  /** @type {Column<Call>[]} */
  const columns = [
    { title: "Thread", isText: true, key: (call) => threads.get(call.thread) ?? "" },
    {
      title: "Began at",
      key: (call) => call.start,
      cell: (call) => timelineLink(call, momentText(call.start, 1000), call.depth),
    },
    durationColumn("Took", (call) => call.duration - call.gap),
  ];
  const parts = calls.length ? [new Table(columns, "Took", 7).show(calls)] : [];
  if (calls.length < func.calls)
    parts.push(note(`${countText(calls.length)} of its ${countText(func.calls)} calls were kept.`));
  const { max, maxAt } = func;
  if (max !== null && maxAt !== null && !calls.some((call) => call.start === maxAt)) {
    const link = timelineLink({ thread: 0, start: maxAt, duration: max }, momentText(maxAt, 1000));
    parts.push(note(`The longest was not: it took ${durationText(max)} from `, link, "."));
  }
  return card("Slowest calls", ...parts);
}

/** @param {Run} run @returns {View} */
function functionView(run) {
  const root = box("");
  let id = 0;
  /** @param {number[]} [target] the function's id */
  function show(target) {
    id = target?.[0] ?? id;
    const func = run.byId.get(id);
    if (!func) return root.replaceChildren(note("This page has no such function."));
    const buckets = run.buckets.filter((bucket) => bucket.func === id);
    const chart = buckets.length ? histogram(buckets) : null;
    const durations = chart
      ? [chart.canvas, note("As measured, hooks included. Both scales are logarithmic.")]
      : [note("This page has no histogram for it.")];
    const callers = run.sites.filter((site) => site.callee === id);
    const callees = run.sites.filter((site) => site.caller === id);
    const module = run.modules.find((module) => module.id === func.module);
    root.replaceChildren(
      element("h2", { className: "signature" }, func.signature),
      note([placeText(func), module?.name].filter(Boolean).join(" in ")),
      tiles([
        ["Calls", countText(func.calls)],
        ["Self", netText(...selfOf(func))],
        ["Total", netText(func.total, func.totalOverhead)],
        ["Median", durationText(func.p50)],
        ["p99", durationText(func.p99)],
        ["Longest", durationText(func.max)],
      ]),
      box(
        "columns",
        card("Durations", ...durations),
        slowestCard(run, func),
        card("Callers", sitesTable(run, callers, (site) => site.caller)),
        card("Callees", sitesTable(run, callees, (site) => site.callee)),
      ),
    );
    return chart?.draw();
  }
  return { root, show };
}
