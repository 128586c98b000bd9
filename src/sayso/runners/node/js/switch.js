// Appended to a file that holds several versions of its functions: see deep.py. It gives the
// number in the name of the test file that is running, and throws where a version never ends.
function __saysoVersion() {
  const self = __saysoVersion;
  // A global is slow to read in Jest's sandbox.
  const jest = self.jest || (self.jest = globalThis[Symbol.for("$$jest-matchers-object")]);
  const vitest = self.isolated ? undefined : globalThis.__vitest_worker__;
  self.isolated = !vitest;
  const file = (vitest && vitest.filepath) || (jest && jest.state.testPath) || "";
  if (self.file !== file) {
    self.file = file;
    self.calls = 0;
    self.number = +(/-sayso(\d+)[^\\/]*$/.exec(file) || [])[1];
  }
  if (++self.calls > 1e6) throw new Error("sayso: this seems to loop forever");
  return self.number;
}
