// Numbers as people read them, and the hooks' cost taken out as analyzer/report/correction.c does.

/** What all views go by: the controls in the page's header, and two facts of the trace. */
const settings = { raw: false, search: "", errorRatio: 0, hasManyFiles: false };

/** @param {number} time @param {number} overhead */
function net(time, overhead) {
  return settings.raw ? time : time - Math.min(overhead, time);
}

/** @param {number} time @param {number} overhead */
function isUnresolved(time, overhead) {
  return !settings.raw && overhead > 0 && net(time, overhead) <= overhead * settings.errorRatio;
}

/** @param {Func} func @returns {[number, number]} its own time, and the overhead in that */
function selfOf({ self, overhead }) {
  return [self, overhead];
}

/** @param {string} name */
function matchesSearch(name) {
  return name.toLowerCase().includes(settings.search);
}

/** @param {number} time in nanoseconds @returns {[number, string]} */
function unitOf(time) {
  const size = Math.abs(time);
  if (size >= 999.5e6) return [1e9, "s"];
  if (size >= 999.5e3) return [1e6, "ms"];
  return size >= 999.5 ? [1e3, "µs"] : [1, "ns"];
}

/** @param {?number} time */
function durationText(time) {
  if (time === null) return "";
  const [length, unit] = unitOf(time);
  const size = Math.abs(time / length);
  const decimals = length === 1 ? 0 : Number(size < 99.95) + Number(size < 9.995);
  return `${(time / length).toFixed(decimals)} ${unit}`;
}

/** A moment, with the digits that tell it from one `step` away.
 * @param {number} time @param {number} step */
function momentText(time, step) {
  const [length, unit] = unitOf(Math.max(time, step));
  const decimals = Math.max(0, Math.ceil(Math.log10(length / Math.max(1, step)) - 1e-9));
  return `${(time / length).toFixed(decimals)} ${unit}`;
}

/** @param {number} time @param {number} overhead */
function netText(time, overhead) {
  return durationText(net(time, overhead)) + (isUnresolved(time, overhead) ? "?" : "");
}

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} count @param {string} [noun] */
function countText(count, noun) {
  return COUNT_FORMAT.format(count) + (noun ? ` ${noun}${count === 1 ? "" : "s"}` : "");
}

/** @param {number} part @param {number} whole */
function shareText(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {{rank: ?number}} owner */
function rankText({ rank }) {
  return rank === null ? "" : `rank ${rank}: `;
}

/** @param {Thread} thread */
function threadText(thread) {
  return rankText(thread) + threadNameText(thread);
}

/** @param {Thread} thread */
function threadNameText(thread) {
  const number = thread.kind === "fiber" ? `fiber ${thread.id}` : thread.tid;
  if (thread.name && number !== null && thread.name !== `${number}`)
    return `${thread.name} (${number})`;
  return thread.name ?? `${number ?? thread.id}`;
}

/** @param {Func} func */
function placeText(func) {
  return func.file ? func.file + (func.line ? `:${func.line}` : "") : "";
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
