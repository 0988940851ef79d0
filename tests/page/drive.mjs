// Usage: drive.mjs CHROMIUM PAGE SCENARIO FACTS. Opens the page and plays one of scenarios.mjs,
// which is given FACTS, a JSON object. Any request or console message is a failure.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as scenarios from "./scenarios.mjs";

const [executablePath, path, scenario, facts] = process.argv.slice(2);
const url = pathToFileURL(path).href;
const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
const browser = await chromium.launch({ executablePath, args });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const complaints = [];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(error.stack));
page.on("request", (request) => request.url() === url || complaints.push(request.url()));

/** Waits until what the last event asked for is drawn. */
const settled = () =>
  page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
  );

const user = {
  page,
  async open(title) {
    await page.locator("nav").getByText(title).click();
    await page.locator("nav [aria-current]").getByText(title).waitFor();
  },
  async follow(link, view) {
    await link.click();
    await page.locator(`main[data-name=${view}]`).waitFor();
  },
  async press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  },
  async text(selector) {
    await settled();
    return page.locator(selector).first().innerText();
  },
  async sees(selector, expected) {
    const text = await this.text(selector);
    if (typeof expected === "string") assert.ok(text.includes(expected), `${expected} in ${text}`);
    else assert.match(text, expected);
  },
  async rows(card) {
    await settled();
    const scope = card ? page.locator(".card", { has: page.getByRole("heading", { name: card }) })
      : page;
    const rows = await scope.locator("tbody tr").allInnerTexts();
    return rows.map((row) => row.split("\t").map((cell) => cell.trim()));
  },
  /** `share` is of the canvas's width right of `left`, and `y` is in pixels. */
  async point(share, y, left = 0) {
    await settled();
    const area = await page.locator("canvas").boundingBox();
    const point = [area.x + left + share * (area.width - left), area.y + y];
    await page.mouse.move(...point);
    return point;
  },
  async click(...where) {
    await page.mouse.click(...(await this.point(...where)));
  },
  async drag(from, to, y, left) {
    await this.point(from, y, left);
    await page.mouse.down();
    await this.point(to, y, left);
    await page.mouse.up();
  },
  /** The different [red, green, blue, alpha] among 12 pixels in a line. */
  async colours(...where) {
    return page.locator("canvas").evaluate((canvas, [x, y]) => {
      const area = canvas.getBoundingClientRect();
      const pen = new OffscreenCanvas(12, 1).getContext("2d");
      pen.drawImage(canvas, Math.round(area.x - x), Math.round(area.y - y));
      const { data } = pen.getImageData(0, 0, 12, 1);
      const pixels = Array.from({ length: 12 }, (_, i) => data.slice(4 * i, 4 * i + 4).join());
      return [...new Set(pixels)].map((pixel) => pixel.split(",").map(Number));
    }, await this.point(...where));
  },
};

try {
  await page.goto(url);
  await page.locator("main[data-name]").waitFor();
  await scenarios[scenario](user, JSON.parse(facts));
  await settled();
} finally {
  await browser.close();
  assert.deepEqual(complaints, []);
}
