const { resolve } = require("path");
const { describe, write } = require("./report.cjs");

function outcome({ skip, todo, expectFailure, details }, passed) {
  if ([skip, todo, expectFailure].some((mark) => mark !== undefined && mark !== false)) {
    return "skipped";
  }
  if (passed) return "passed";
  return ["hookFailed", "cancelledByParent"].includes(details.error?.failureType) ? "error" : "failed";
}

// A file that fails to load says why only on stderr, after the line of source that threw.
function loadError(stderr, error) {
  const start = stderr.search(/^\w*(Error|Exception)\b/m);
  return start < 0 ? stderr || describe(error) : stderr.slice(start);
}

module.exports = async function* (events) {
  const titles = [];
  let running = "";
  let stderr = "";
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") {
      if (resolve(data.file) !== running) [running, stderr] = [resolve(data.file), ""];
      if (type === "test:stderr") stderr = `${stderr}${data.message}`.slice(-8000);
    } else if (type === "test:plan" && data.nesting === 0) {
      // With `--test-force-exit`, the events never come to an end.
      write({ end: true });
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind } = data.details;
      const message = error ? describe(error.cause ?? error) : "";
      const file = running || data.file || "";
      const name = [...titles.slice(0, data.nesting), data.name];
      if (data.nesting === 0 && resolve(data.name) === (data.file ?? running)) {
        // The file itself, which Node.js counts as a test when it has none, or when it crashes.
        if (error && error.failureType !== "subtestsFailed") {
          const own = resolve(data.name) === running ? stderr : "";
          write({ file: resolve(data.name), message: loadError(own, error) });
        }
      } else if (kind !== "suite") {
        const line = data.file === file ? data.line : undefined;
        write({ file, name, outcome: outcome(data, !error), line, message });
      } else if (error && error.failureType !== "subtestsFailed") {
        write({ file, message: `${name.join(" > ")}: ${message}` });
      }
    }
  }
};
