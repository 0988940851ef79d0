// A table that sorts by any column, and shows more rows on request.

/**
 * `key` is what it sorts by, and shows unless there is a `cell`. Text is left-aligned.
 * @template Row
 * @typedef {{title: string, key: (row: Row) => number | string, cell?: (row: Row) => Content,
 *   isText?: boolean}} Column
 */

/** @template Row */
class Table {
  /** @param {Column<Row>[]} columns @param {string} sortTitle @param {number} pageRows */
  constructor(columns, sortTitle, pageRows) {
    this.columns = columns;
    this.pageRows = pageRows;
    this.limit = pageRows;
    this.sorted = columns.find((column) => column.title === sortTitle);
    this.isRising = false;
    /** @type {Row[]} */
    this.rows = [];
    this.headings = columns.map((column) => {
      const sorter = button(column.title, () => this.sortBy(column));
      return element("th", { className: column.isText ? "text" : "" }, sorter);
    });
    this.body = element("tbody", {});
    this.more = button("", () => {
      this.limit += Math.max(100, pageRows);
      this.show(this.rows);
    });
    const head = element("thead", {}, element("tr", {}, ...this.headings));
    this.root = box("table", element("table", {}, head, this.body), this.more);
  }

  /** @param {Column<Row>} column */
  sortBy(column) {
    this.isRising = column === this.sorted ? !this.isRising : Boolean(column.isText);
    this.sorted = column;
    this.show(this.rows);
  }

  /** @param {Row} row */
  line(row) {
    const cells = this.columns.map(({ cell, key, isText }) =>
      element("td", { className: isText ? "text" : "" }, cell ? cell(row) : `${key(row)}`),
    );
    return element("tr", {}, ...cells);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const { sorted, isRising } = this;
    this.rows = rows;
    const keyed = rows.map((row) => ({ row, key: sorted?.key(row) ?? 0 }));
    keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (isRising ? 1 : -1));
    const order = isRising ? "ascending" : "descending";
    this.headings.forEach((th, i) => (th.ariaSort = this.columns[i] === sorted ? order : null));
    this.body.replaceChildren(...keyed.slice(0, this.limit).map(({ row }) => this.line(row)));
    this.more.hidden = rows.length <= this.limit;
    this.more.textContent = `Show more (${countText(rows.length - this.limit)} left)`;
    return this.root;
  }
}

/** @template Row @param {string} title @param {(row: Row) => number} key @returns {Column<Row>} */
function countColumn(title, key) {
  return { title, key, cell: (row) => countText(key(row)) };
}

/** @template Row @param {string} title @param {(row: Row) => ?number} of @returns {Column<Row>} */
function durationColumn(title, of) {
  return { title, key: (row) => of(row) ?? -1, cell: (row) => durationText(of(row)) };
}

/**
 * @template Row @param {string} title @param {(row: Row) => [number, number]} of time and overhead
 * @returns {Column<Row>}
 */
function netColumn(title, of) {
  return { title, key: (row) => net(...of(row)), cell: (row) => timeCell(...of(row)) };
}

/** @template Row @param {Run} run @param {(row: Row) => ?number} idOf @returns {Column<Row>} */
function functionColumn(run, idOf) {
  return {
    title: "Function",
    isText: true,
    key: (row) => nameOf(run, idOf(row) ?? 0),
    cell(row) {
      const id = idOf(row);
      return id === null ? "(start of a thread)" : functionLink(run, id);
    },
  };
}
