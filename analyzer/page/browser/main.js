// Starts the page: the header's controls, and the view that the address names.

/** @typedef {{name: string, title: string, make: () => View}} Tab one with no title is not shown */

/** @param {Run[]} runs @returns {Tab[]} */
function tabsOf(runs) {
  const [run] = runs;
  const flame = { name: "flame", title: "Flame graph", make: () => new FlameView(runs) };
  if (runs.length > 1) return [{ ...flame, title: "Differential flame graph" }];
  /** @type {Tab[]} */
  const tabs = [
    { name: "overview", title: "Overview", make: () => overviewView(run) },
    flame,
    { name: "timeline", title: "Timeline", make: () => new TimelineView(run) },
    { name: "functions", title: "Functions", make: () => functionsView(run) },
    { name: "function", title: "", make: () => functionView(run) },
  ];
  if (run.functions.some((func) => func.address !== null))
    tabs.push({ name: "addresses", title: "Address map", make: () => new AddressesView(run) });
  if (run.tests.length) tabs.push({ name: "tests", title: "Tests", make: () => testsView(run) });
  return tabs;
}

/** @param {string} id */
function part(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** Says, above every view, what the figures are not the whole of. @param {Run[]} runs */
function showHeadings(runs) {
  const sides = [...grouped(runs, (run) => run.isOld).values()];
  const title = sides.map((side) => side.map((run) => run.source).join(", ")).join(" → ");
  part("title").textContent = title;
  document.title = `${title} · tranalyze`;
  for (const run of runs) {
    const warnings = [];
    if (run.narrowing) warnings.push(`Narrowed with ${run.narrowing}.`);
    if (run.caveats) warnings.push(run.caveats);
    const whose = runs.length > 1 ? `${run.source}: ` : "";
    if (warnings.length) part("warnings").append(box("warning", whose + warnings.join(" ")));
  }
}

/** Returns the function that draws the present view anew. @param {Tab[]} tabs */
function startRouting(tabs) {
  /** @type {Map<Tab, View>} */
  const views = new Map();
  /** @type {View} */
  let view;
  const links = tabs
    .filter((tab) => tab.title)
    .map((tab, i) => element("a", { href: `#${tab.name}`, title: `Key ${i + 1}` }, tab.title));
  part("tabs").append(...links);
  function route() {
    const [name, ...target] = location.hash.slice(1).split("/");
    const tab = tabs.find((tab) => tab.name === name) ?? tabs[0];
    const current = tab.title ? `#${tab.name}` : "#functions";
    for (const link of links) link.ariaCurrent = link.hash === current ? "page" : null;
    view = views.get(tab) ?? tab.make();
    views.set(tab, view);
    tooltip.hidden = true;
    part("view").replaceChildren(view.root);
    view.show(target.map(Number));
    part("view").dataset.name = tab.name;
    scrollTo(0, 0);
    (view.root.querySelector("canvas") ?? part("view")).focus({ preventScroll: true });
  }
  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => {
    const isTyping = document.activeElement?.matches("input:not([type=checkbox]), select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    links[Number(event.key) - 1]?.click();
    if (event.key !== "/") return;
    event.preventDefault();
    part("search").select();
  });
  route();
  return () => view.show();
}

async function start() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  dataset.theme = system.matches ? "dark" : "light";
  document.body.append(tooltip);
  const holders = [...document.querySelectorAll("script")].filter((it) => it.dataset.side);
  const runs = await Promise.all(holders.map(loadRun));
  settings.errorRatio = maxOf(runs, (run) => run.errorRatio);
  settings.hasManyFiles = new Set(runs[0].functions.map((func) => func.file)).size >= 8;
  // Taking the hooks out of only one side would show as a change.
  const isCorrectable = runs.every((run) => run.callCost > 0);
  settings.raw = !isCorrectable || holders[0].dataset.times === "raw";
  Object.assign(part("raw"), { checked: settings.raw, disabled: !isCorrectable });
  showHeadings(runs);
  const redraw = startRouting(tabsOf(runs));

  /** @param {boolean} isDark */
  function setTheme(isDark) {
    dataset.theme = isDark ? "dark" : "light";
    redraw();
  }
  system.onchange = () => setTheme(system.matches);
  part("theme").onclick = () => setTheme(dataset.theme !== "dark");
  part("raw").onchange = () => {
    settings.raw = part("raw").checked;
    redraw();
  };
  part("search").oninput = () => {
    settings.search = part("search").value.trim().toLowerCase();
    if (["overview", "function"].includes(part("view").dataset.name ?? "") && settings.search) {
      addEventListener("hashchange", () => part("search").focus(), { once: true });
      location.hash = "functions";
    } else redraw();
  };
  part("search").onkeydown = ({ key }) => {
    if (key === "Enter") part("view").querySelector("canvas")?.focus({ preventScroll: true });
  };
  addEventListener("resize", redraw);
}

start().catch((error) => {
  part("view").textContent = `This page is damaged, or the browser is too old for it: ${error}`;
  throw error;
});
