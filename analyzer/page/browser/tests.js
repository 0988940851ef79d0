// The tests of a traced suite, and the functions that each one reached.

/** @param {Run} run @returns {View} */
function testsView(run) {
  const reached = grouped(run.testFunctions, (row) => row.test);
  /** @type {Column<Test>[]} */
  const testColumns = [
    {
      title: "Test",
      isText: true,
      key: (test) => test.name,
      cell: (test) => element("a", { href: `#tests/${test.id}` }, test.name),
    },
    { title: "Framework", key: (test) => test.framework },
    { title: "Ended", key: (test) => test.ended },
    countColumn("Functions", (test) => test.functions),
    durationColumn("Took", (test) => test.duration),
  ];
  /** @type {Column<TestFunc>[]} */
  const reachColumns = [
    functionColumn(run, (row) => row.func),
    { title: "Phase", key: (row) => row.phase },
    countColumn("Calls", (row) => row.calls),
    durationColumn("Total", (row) => row.total),
  ];
  const tests = new Table(testColumns, "Took", 25);
  const functions = new Table(reachColumns, "Total", 25);
  const detail = box("");
  const isPartial = run.tests.some((test) => (reached.get(test.id)?.length ?? 0) < test.entries);
  const help = note(
    "A search finds tests by name, and by the functions that they reach. Times include the hooks.",
    isPartial ? " Only each test's heaviest functions are here; 'tranalyze tests' has all." : "",
  );
  const root = box("", help, box("columns", card("Tests", tests.root), detail));
  /** @type {Test | undefined} */
  let chosen;

  /** @param {number[]} [target] a test's id */
  function show(target) {
    const found = run.tests.filter(
      (test) =>
        matchesSearch(test.name) ||
        reached.get(test.id)?.some((row) => matchesSearch(nameOf(run, row.func))),
    );
    tests.show(found);
    chosen = run.tests.find((test) => test.id === target?.[0]) ?? chosen ?? run.tests[0];
    const link = note(timelineLink(chosen, "Show on the timeline"));
    detail.replaceChildren(card(chosen.name, link, functions.show(reached.get(chosen.id) ?? [])));
  }
  return { root, show };
}
