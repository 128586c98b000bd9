const { describe, write } = require("./report.cjs");

function outcome({ status, failing }) {
  if (status === "failed") return "failed";
  return status === "passed" && !failing ? "passed" : "skipped";
}

module.exports = class {
  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    for (const test of testResults) {
      write({
        file,
        name: [...test.ancestorTitles, test.title],
        outcome: outcome(test),
        line: test.location?.line,
        message: test.failureMessages?.[0]?.slice(0, 4000),
      });
    }
    if (testExecError) {
      const message = failureMessage?.replace(/.*Test suite failed to run.*/, "");
      write({ file, message: message || describe(testExecError) });
    }
  }

  onRunComplete(_, { wasInterrupted }) {
    if (!wasInterrupted) write({ end: true });
  }
};
