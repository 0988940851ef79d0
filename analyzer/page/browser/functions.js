// The table of all functions.

/** @param {Run} run @returns {Column<Func>[]} */
function functionColumns(run) {
  /** @param {Func} func */
  const heat = (func) => net(...selfOf(func));
  const [whole, most] = [sumOf(run.functions, heat), maxOf(run.functions, heat)];
  return [
    functionColumn(run, (func) => func.id),
    netColumn("Self", selfOf),
    { title: "Share", key: heat, cell: (func) => shareCell(heat(func), whole, most) },
    countColumn("Calls", (func) => func.calls),
    netColumn("Total", (func) => [func.total, func.totalOverhead]),
    durationColumn("Median", (func) => func.p50),
    durationColumn("p99", (func) => func.p99),
    durationColumn("Longest", (func) => func.max),
    { title: "Source", isText: true, key: placeText },
  ];
}

/** @param {Run} run @returns {View} */
function functionsView(run) {
  const columns = functionColumns(run);
  const table = new Table(columns, "Self", 100);
  const summary = note();
  function show() {
    // The shares depend on whether times are raw.
    functionColumns(run).forEach((column, i) => Object.assign(columns[i], column));
    const rows = run.functions.filter(
      (func) => matchesSearch(func.signature) || matchesSearch(func.name),
    );
    const doubt = settings.raw || !run.callCost ? "" : " A time marked ? is unresolved.";
    summary.textContent =
      `${countText(rows.length)} of ${countText(run.functions.length, "function")}. Total counts ` +
      `recursion once. Median, p99 and longest are as measured, hooks included.${doubt}`;
    table.show(rows);
  }
  return { root: box("", summary, box("card", table.root)), show };
}
