// Runs first in the process that `node --test` starts for each file.
const { writeSync } = require("fs");

// What a test forks inherits both this file and the variables.
if (process.env.NODE_TEST_CONTEXT && process.env.SAYSO_REPORT) {
  const { isSelected, write } = require("./report.cjs");
  const file = process.argv[1];
  delete process.env.SAYSO_REPORT;

  // Leaving here narrows the project's own choice of files, where a path would add to it.
  if (!isSelected(file)) process.exit(0);

  // Output is the only event that names the file being run, and not the one that called `test`.
  writeSync(1, "\n");

  // Node.js counts a file that exits with 0 as passed, whatever it had yet to run.
  process.on("exit", (code) => {
    const trace = {};
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: undefined, stackTraceLimit: 50 });
    Error.captureStackTrace(trace);
    const caller = /at process\.exit .*\n(.*)/.exec(trace.stack)?.[1];
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    if (code === 0 && caller !== undefined && !caller.includes("node:internal/test_runner")) {
      write({ file, problem: "process.exit(0) ended its tests early. Remove the call." });
    }
  });
}
