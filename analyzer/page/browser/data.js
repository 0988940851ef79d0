// Unpacks the tables that analyzer/page/pack.c wrote, and declares what their rows hold.

/**
 * The rows are those of page.sql.
 * @typedef {{id: number, name: string, signature: string, file: ?string, line: ?number,
 *   module: ?number, address: ?number, size: ?number, calls: number, self: number,
 *   overhead: number, total: number, totalOverhead: number, p50: ?number, p99: ?number,
 *   max: ?number, maxAt: ?number}} Func
 * @typedef {{thread: number, parent: number, func: number, calls: number, self: number,
 *   overhead: number}} Path
 * @typedef {{id: number, pid: ?number, tid: ?number, name: ?string, kind: string, start: number,
 *   end: number, cpu: ?number, calls: number, self: number, overhead: number,
 *   rank: ?number}} Thread
 * @typedef {{thread: number, start: number, duration: number}} Span
 * @typedef {Span & {func: number, depth: number, gap: number, ended: number, omitted: number,
 *   omittedTime: number}} Call
 * @typedef {Span & {name: string, depth: number}} ProbeSpan
 * @typedef {Span & {state: string}} State
 * @typedef {Span & {label: string, value: ?string}} Mark
 * @typedef {{caller: ?number, callee: number, place: ?string, calls: number, total: number,
 *   overhead: number}} Site
 * @typedef {{pid: ?number, command: ?string, exitCode: ?number, signal: ?string, execed: ?number,
 *   life: ?number, rank: ?number}} Process
 * @typedef {Span & {id: number, framework: string, name: string, ended: string,
 *   functions: number, entries: number}} Test
 * @typedef {{test: number, func: number, phase: string, calls: number, total: number}} TestFunc
 * @typedef {{source: string, narrowing: ?string, from: ?number, to: ?number, growing: number,
 *   caveats: string, waiting: ?string,
 *   callCost: number, errorRatio: number, foldedPaths: number, foldedThreadPaths: number}} Facts
 * @typedef {{facts: Facts[], functions: Func[], paths: Path[], threads: Thread[],
 *   processes: Process[], modules: {id: number, name: string}[], sites: Site[], calls: Call[],
 *   marks: Mark[], states: State[], probes: ProbeSpan[], tests: Test[], testFunctions: TestFunc[],
 *   buckets: {func: number, low: number, high: number, calls: number}[],
 *   anomalies: {kind: string, sentence: string, gravity: number, at: ?number}[],
 *   stack: {func: number, depth: number, place: ?string}[],
 *   omissions: {what: string, shown: number, known: number}[]}} Tables
 * @typedef {Tables & Facts & {isOld: boolean, byId: Map<number, Func>,
 *   byName: Map<string, Func[]>}} Run
 */

const CELL_NULL = 0;
const CELL_TEXT = 1;
const CELL_REAL = 2;
const CELL_INTEGERS = 3;

class Unpacker {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.bytes = new Uint8Array(buffer);
    this.at = 0;
    this.decoder = new TextDecoder();
  }

  /** By multiplication, since shifts stop at 32 bits. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  text() {
    const length = this.number();
    return this.decoder.decode(this.bytes.subarray(this.at, (this.at += length)));
  }

  cell() {
    const tag = this.number();
    if (tag === CELL_NULL) return null;
    if (tag === CELL_TEXT) return this.text();
    return tag === CELL_REAL ? Number(this.text()) : tag - CELL_INTEGERS;
  }

  table() {
    const count = this.number();
    const names = Array.from({ length: this.number() }, () => this.text());
    // Rows that are born with all their keys share one layout, and are much faster to fill.
    const blank = Object.fromEntries(names.map((name) => [name.replace("+", ""), null]));
    /** @type {Record<string, unknown>[]} */
    const rows = Array.from({ length: count }, () => ({ ...blank }));
    Object.keys(blank).forEach((key, column) => {
      let sum = 0;
      if (names[column] === key) for (const row of rows) row[key] = this.cell();
      else for (const row of rows) row[key] = sum += Number(this.cell());
    });
    return rows;
  }
}

/** @param {HTMLElement} holder @returns {Promise<Run>} */
async function loadRun(holder) {
  const text = atob(holder.textContent ?? "");
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const unpacker = new Unpacker(await new Response(stream).arrayBuffer());
  /** @type {any} */
  const found = {};
  while (unpacker.at < unpacker.bytes.length) found[unpacker.text()] = unpacker.table();
  /** @type {Tables} */
  const tables = found;
  const byId = new Map(tables.functions.map((func) => [func.id, func]));
  const byName = grouped(tables.functions, (func) => func.name);
  return { ...tables, ...tables.facts[0], byId, byName, isOld: holder.dataset.side === "old" };
}

/** @template T, K @param {T[]} rows @param {(row: T) => K} keyOf @returns {Map<K, T[]>} */
function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

/** @template T @param {T[]} rows @param {(row: T) => number} valueOf */
function sumOf(rows, valueOf) {
  return rows.reduce((sum, row) => sum + valueOf(row), 0);
}

/** @template T @param {T[]} rows @param {(row: T) => number} valueOf */
function maxOf(rows, valueOf) {
  return rows.reduce((most, row) => Math.max(most, valueOf(row)), 0);
}

/** @param {Run} run @param {number} id 0 stands for the paths that the page has no room for */
function nameOf(run, id) {
  return run.byId.get(id)?.name ?? "(smaller paths)";
}
