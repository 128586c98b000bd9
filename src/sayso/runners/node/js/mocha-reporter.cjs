const { resolve } = require("path");
const { describe, isSelected, write } = require("./report.cjs");

// The project's own copy of Mocha, which is loading this file.
const Mocha = Object.values(require.cache)
  .map((module) => module.exports)
  .find((exported) => typeof exported === "function" && exported.reporters && exported.Runner);

// Mocha gives up on every file when one fails to load.
const { loadFilesAsync } = Mocha.prototype;
if (loadFilesAsync) {
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const { files } = this;
    for (const file of files) {
      this.files = [file];
      const before = [this.suite.suites.length, this.suite.tests.length];
      try {
        await loadFilesAsync.apply(this, options);
      } catch (error) {
        [this.suite.suites.length, this.suite.tests.length] = before;
        // A `describe` that threw is still open, and would enclose the next file's tests.
        this.suite.removeAllListeners("pre-require");
        this.ui(this.options.ui);
        write({ file: resolve(file), message: describe(error) });
      }
    }
    this.files = files;
  };
}

module.exports = class extends Mocha.reporters.Dot {
  constructor(runner, options) {
    super(runner, options);
    // Every file is loaded, since any may hold hooks for all. Only the selected ones' tests run.
    const root = runner.suite;
    root.suites = root.suites.filter((suite) => isSelected(suite.file));
    root.tests = root.tests.filter((test) => isSelected(test.file));

    const results = new Map();
    const note = (test, outcome, error) => {
      if (results.get(test)?.outcome !== "failed") {
        results.set(test, { outcome, message: error && describe(error) });
      }
    };
    // For js/probe.js. What runs between tests may serve any of them.
    runner.on("test", (test) => (globalThis[Symbol.for("sayso.testFile")] = test.file));
    runner.on("test end", () => delete globalThis[Symbol.for("sayso.testFile")]);
    runner.on("pass", (test) => note(test, "passed"));
    runner.on("pending", (test) => note(test, "skipped"));
    runner.on("fail", (failed, error) => {
      if (failed.type === "test") return note(failed, "failed", error);
      // A hook's failure keeps the rest of its suite from running.
      const unrun = [];
      failed.parent?.eachTest((test) => results.has(test) || unrun.push(test));
      for (const test of unrun) note(test, "error", error);
      if (unrun.length === 0) write({ file: failed.file ?? "", message: describe(error) });
    });
    runner.once("end", () => {
      for (const [test, result] of results) {
        write({ file: test.file ?? "", name: test.titlePath(), ...result });
      }
      write({ end: true });
    });
  }
};
