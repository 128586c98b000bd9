// Appended to a watched file: see watch.py, which fills in the names in capitals. It notes which
// test file ran a line. Where it cannot, it throws, so that no line is taken for one that never ran.
/* istanbul ignore next */
function PROBE(line) {
  const world = globalThis;
  const jest = world[Symbol.for("$$jest-matchers-object")];
  const vitest = world.__vitest_worker__;
  const node = PROBE.node || (PROBE.node = world.process);
  const file =
    (vitest && vitest.filepath) ||
    (jest && jest.state.testPath) ||
    world[Symbol.for("sayso.testFile")] ||
    (node.env.NODE_TEST_CONTEXT && node.argv[1]);
  const seen = PROBE.seen || (PROBE.seen = {});
  if (seen[line] !== (file || "")) {
    seen[line] = file || "";
    const fs = node.getBuiltinModule ? node.getBuiltinModule("fs") : module.require("fs");
    fs.appendFileSync(LOG, `NUMBER ${line} ${file || ""}\n`);
  }
}
