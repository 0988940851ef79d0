// What a user does on the pages that test_page.py makes, and must see there.
import assert from "node:assert/strict";

const STATUS = "[role=status]";
const GUTTER = 170;
const flameRow = (row) => 18 * row + 9;
const laneRow = (row) => 28 + 18 * row + 9;

export async function overview(user) {
  await user.sees(".tiles", /1\.00 ms\s+Traced for\s+1,?007\s+Calls\s+7\s+Functions\s+2\s+Threads/);
  assert.deepEqual((await user.rows("Hottest"))[0], ["render", "400 µs", "33.3%", "1"]);
  await user.sees("main", "fanout_cap 990 calls");
  await user.sees("main", "all times are raw");
  assert.ok(await user.page.isDisabled("#raw"));

  const ground = () => user.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await user.page.emulateMedia({ colorScheme: "dark" });
  await user.page.locator("html[data-theme=dark]").waitFor();
  assert.notEqual(await ground(), light);
  await user.page.click("#theme");
  assert.equal(await ground(), light);
}

export async function flame(user) {
  const { page } = user;
  await user.open("Flame graph");
  await user.sees(STATUS, "all · 1.20 ms");
  await user.point(0.1, flameRow(2));
  await user.sees("#tooltip", /render\s+400 µs, 33\.3% of all/);
  await user.click(0.5, flameRow(2));
  await user.sees(STATUS, "parse · 300 µs, 25.0% of all");
  await user.point(0.02, flameRow(3));
  await user.sees("#tooltip", /^lex\s+100 µs/);

  await user.press("Escape", "ArrowDown", "ArrowDown", "ArrowRight");
  await user.sees(STATUS, "parse · ");
  await user.press("ArrowLeft", "Enter");
  await user.point(0.95, flameRow(2));
  await user.sees("#tooltip", /^render/);
  await user.press("Escape");

  const plain = [await user.colours(0.25, flameRow(2)), await user.colours(0.5, flameRow(2))];
  await user.press("/", "P", "a", "r");
  await user.sees(".remarks", "Matches hold 25.0%");
  assert.notDeepEqual(await user.colours(0.25, flameRow(2)), plain[0]);
  assert.deepEqual(await user.colours(0.5, flameRow(2)), plain[1]);

  await page.getByLabel("Width").selectOption("Calls");
  await user.sees(STATUS, "all · 1,007 calls");
  await page.getByLabel("Width").selectOption("Time");
  await page.getByLabel("Inverted").check();
  await user.click(0.4, flameRow(1));
  await user.sees(STATUS, "wait · 300 µs");
  await user.press("ArrowDown", "ArrowRight");
  await user.sees(STATUS, "main · 100 µs");
  await user.press("Escape");
  await page.getByLabel("Thread").selectOption("worker");
  await user.sees(STATUS, "all · 200 µs");
}

export async function timeline(user) {
  const { page } = user;
  await user.open("Timeline");
  await user.sees(STATUS, "17 of 1,007 calls");
  await user.sees(".remarks", "(1.00 ms)");
  // parse has lost short calls, and render made none.
  assert.equal((await user.colours(0.25, laneRow(2), GUTTER)).length, 2);
  await user.sees("#tooltip", /Short calls left out\s+990 calls, 99\.0 µs, somewhere in parse/);
  assert.deepEqual(await user.colours(0.65, laneRow(2), GUTTER), [[0, 0, 0, 0]]);
  assert.ok(await page.isHidden("#tooltip"));

  await user.click(0.65, laneRow(1), GUTTER);
  await user.sees(STATUS, "render · 400 µs at 500.0 µs");
  await user.press("Enter");
  await user.sees(".remarks", "450.0 µs to 950.0 µs");
  await user.drag(0.2, 0.6, 10, GUTTER);
  await user.sees(".remarks", /^2[45]\d\.\d µs to .*\(500 µs\)/);
  await user.press("w");
  await user.sees(".remarks", "(250 µs)");
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await page.getByText("(152 µs)").waitFor();
  await user.press("Escape");
  await page.keyboard.down("Shift");
  await user.drag(0.1, 0.3, 10, GUTTER);
  await page.keyboard.up("Shift");
  await user.sees(".remarks", /\(20\d µs\)/);

  await user.press("ArrowLeft");
  await user.sees(STATUS, "wait · 100 µs");
  await user.press("ArrowUp");
  await user.sees(STATUS, "main · 1.00 ms");
  await user.press("/", "w", "a", "i", "t", "Enter", "n", "n");
  await user.sees(STATUS, /^wait · .*first$/);
  await user.follow(page.locator(`${STATUS} a`), "function");
}

export async function strips(user) {
  await user.open("Timeline");
  await user.point(0.45, 31, GUTTER);
  await user.sees("#tooltip", /^blocked\s+100 µs/);
  const seen = [];
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "ArrowDown"]) {
    await user.press(key);
    seen.push((await user.text(STATUS)).split(" · ")[0]);
  }
  assert.deepEqual(seen,
    ["blocked", "begun", "size = -9007199254740993", "probe frame", "probe shade"]);
}

export async function functions(user) {
  const { page } = user;
  await user.press("4");
  await page.getByRole("button", { name: "Median" }).waitFor();
  await page.getByRole("button", { name: "Calls" }).click();
  assert.deepEqual((await user.rows())[0].slice(0, 4), ["lex", "100 µs", "8.3%", "1,000"]);
  await page.getByRole("button", { name: "Function" }).click();
  await page.getByRole("button", { name: "Function" }).press("Enter");
  assert.equal((await user.rows())[0][0], "work");
  await page.fill("#search", "WAI");
  assert.equal((await user.rows()).length, 1);

  await user.follow(page.getByRole("link", { name: "wait" }), "function");
  assert.deepEqual(await user.rows("Callers"),
    [["work", "", "1", "200 µs"], ["main", "", "1", "100 µs"]]);
  await user.point(0.01, 100);
  await user.sees("#tooltip", /^1 call\s+9\d\.\d µs to 10\d µs/);
  await user.follow(page.getByRole("link", { name: "100 µs" }), "timeline");
  await user.sees(STATUS, /^wait · 200 µs .*worker$/);
  await user.sees(".remarks", "(250 µs)");
  await page.goBack();
  await user.follow(page.getByRole("link", { name: "main" }), "function");
  await page.getByRole("heading", { name: "main" }).waitFor();
  const callees = (await user.rows("Callees")).map(([name]) => name);
  assert.deepEqual(callees, ["render", "parse", "wait", "close"]);
}

export async function addresses(user, { hottest, start, end, count }) {
  const { page } = user;
  await user.open("Address map");
  await user.sees(STATUS, `${count} functions in view, with 100.0%`);
  const labels = Number(/(\d+) labelled/.exec(await user.text(STATUS))[1]);
  assert.ok(labels >= 1 && labels <= 50, `${labels} labels`);
  await user.drag(0.3, 0.5, 200);
  assert.ok(parseInt(await user.text(STATUS)) < count / 2);
  await user.press("Escape");
  for (const [label, address] of [["From", start], ["To", end]]) {
    await user.text(STATUS);
    await page.getByLabel(label, { exact: true }).fill(address);
    await user.press("Enter");
  }
  await user.sees(STATUS, /^1 function in view.* 1 labelled/);
  await user.click(0.5, 200);
  await page.getByRole("heading", { name: hottest }).waitFor();
}

/** The row of a function is its name, self time, share, calls and total time. */
export async function correction(user) {
  const selves = async () => Object.fromEntries((await user.rows()).map((row) => row.slice(0, 2)));
  await user.sees(".tiles", /9\.2%\s+Spent in hooks/);
  await user.open("Functions");
  const net = await selves();
  assert.deepEqual([net.lex, net.render], ["10.0 µs?", "380 µs"]);
  await user.open("Flame graph");
  await user.sees(STATUS, "all · 1.09 ms");
  await user.page.check("#raw");
  await user.sees(STATUS, "all · 1.20 ms");
  await user.open("Functions");
  const raw = await selves();
  assert.deepEqual([raw.lex, raw.render], ["100 µs", "400 µs"]);
}

export async function selves(user, expected) {
  await user.open("Functions");
  assert.deepEqual(Object.fromEntries((await user.rows()).map((row) => row.slice(0, 2))), expected);
}

export async function ranked(user) {
  await user.sees("#warnings", "Part of the trace was lost or damaged");
  await user.sees("main", "rank 3: worker");
}

export async function anomalies(user, { sentences }) {
  for (const sentence of sentences) await user.sees("main", sentence);
  await user.sees("li .alarm", "lost_notes");
}

export async function raw(user) {
  assert.ok(await user.page.isChecked("#raw"));
  assert.deepEqual((await user.rows("Hottest"))[0].slice(0, 2), ["render", "400 µs"]);
}

/** A mark's label is the tenth of the run that it lies in. */
export async function thinned(user) {
  await user.sees("main", "It holds 50,000 of 125,000 marks");
  await user.open("Timeline");
  await user.point(0.95, laneRow(0), GUTTER);
  await user.sees("#tooltip", /^9\s+at 95/);
}

export async function fibers(user, { count }) {
  await user.sees(".tiles", new RegExp(`${count}\\s+Fibers`));
  await user.open("Timeline");
  const lanes = new Set();
  for (let row = 0; row < 20; row++) {
    await user.press("ArrowDown");
    lanes.add((await user.text(STATUS)).split(" · ").at(-1));
  }
  assert.equal([...lanes].filter((name) => name.includes("fiber")).length, count);
}

export async function narrowed(user) {
  await user.sees("#warnings", "Narrowed with --from 450us --threads first.");
  assert.deepEqual((await user.rows("Threads")).map(([name]) => name), ["first"]);
  await user.open("Timeline");
  await user.sees(".remarks", /^450\.0 µs to /);
}

export async function crash(user) {
  await user.sees(".alarm", "killed by SIGSEGV");
  assert.deepEqual((await user.rows("Open calls")).map(([name]) => name), ["fall", "main"]);
}

export async function hostile(user, { names }) {
  const { page } = user;
  await user.open("Functions");
  assert.deepEqual((await user.rows()).map(([name]) => name).sort(), names.sort());
  for (let row = 0; row < names.length; row++) {
    await user.follow(page.locator("tbody a").nth(row), "function");
    assert.ok(names.includes(await user.text(".signature")));
    await user.open("Functions");
  }
  for (const title of ["Overview", "Flame graph", "Timeline"]) {
    await user.open(title);
    await user.press("ArrowDown");
    assert.equal(await page.locator("img, main script, b b").count(), 0);
  }
  await user.sees(STATUS, "<img");
  assert.equal(await page.title(), "<b>&amp;.db · tranalyze");
}

export async function crowded(user, { calls, threads }) {
  await user.sees("main", /It holds [\d,]+ of [\d,]+ kept calls/);
  await user.sees("main", /In single threads' graphs, [\d,]+ paths are summed/);
  await user.open("Flame graph");
  await user.page.getByLabel("Width").selectOption("Calls");
  await user.sees(STATUS, `all · ${calls.toLocaleString("en-US")} calls`);
  await user.page.fill("#search", "smaller paths");
  await user.sees(".remarks", "Matches hold 0.0%");
  await user.page.getByLabel("Thread").selectOption(`t${threads - 1}`);
  await user.sees(STATUS, `all · ${calls / threads} calls`);
  await user.sees(".remarks", /Matches hold [1-9]/);

  await user.open("Timeline");
  await user.page.locator(".scroller").evaluate((it) => it.scrollTo(0, it.scrollHeight));
  const { height } = await user.page.locator("canvas").boundingBox();
  await user.point(0.01, height - 10);
  await user.sees("#tooltip", `t${threads - 1}`);
}

/** main has made 3,000 different calls in its first half, each too thin for a pixel. */
export async function slivers(user) {
  await user.open("Flame graph");
  assert.equal((await user.colours(0.25, flameRow(2))).length, 2);
  assert.deepEqual(await user.colours(0.75, flameRow(2)), [[0, 0, 0, 0]]);
}

export async function empty(user) {
  for (const title of ["Flame graph", "Timeline", "Functions", "Overview"]) {
    await user.open(title);
    await user.press("ArrowDown", "Enter", "w", "n");
    assert.doesNotMatch(await user.text("main"), /NaN|undefined|Infinity/);
  }
  await user.sees(".tiles", /0\s+Calls/);
}

/** parse also owns the thread that begins while it runs. */
export async function tests(user) {
  await user.open("Tests");
  assert.deepEqual(await user.rows("Tests"),
    [["render", "glob", "return", "1", "400 µs"], ["parse", "glob", "return", "4", "300 µs"]]);
  await user.page.fill("#search", "lex");
  assert.deepEqual((await user.rows("Tests")).map(([name]) => name), ["parse"]);
  await user.page.fill("#search", "");
  await user.page.getByRole("link", { name: "render" }).first().click();
  await user.page.getByRole("heading", { name: "render" }).waitFor();
  await user.page.getByRole("link", { name: "parse" }).click();
  await user.page.getByRole("heading", { name: "parse" }).waitFor();
  assert.deepEqual((await user.rows("parse")).at(-1), ["lex", "body", "1,000", "100 µs"]);
  await user.follow(user.page.getByRole("link", { name: "Show on the timeline" }), "timeline");
  await user.sees(".remarks", "(375 µs)");
}

export async function difference(user) {
  await user.sees(STATUS, "all · 600 µs → 700 µs · +16.7%");
  const [[grewRed, , grewBlue]] = await user.colours(0.5, flameRow(2));
  await user.sees("#tooltip", /grew\s+200 µs → 400 µs\s+\+100\.0%/);
  const [[shrankRed, , shrankBlue]] = await user.colours(0.82, flameRow(2));
  await user.sees("#tooltip", /shrank\s+300 µs → 200 µs\s+−33\.3%/);
  assert.ok(grewRed > grewBlue && shrankBlue > shrankRed);
  await user.click(0.95, flameRow(2));
  await user.sees(STATUS, /^added · .* · new$/);
  await user.page.getByLabel("In", { exact: true }).selectOption("The old run");
  await user.click(0.5, flameRow(0));
  await user.click(0.95, flameRow(2));
  await user.sees(STATUS, /^removed · .* · gone$/);
}
