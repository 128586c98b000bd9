// What the reporters share. A report has one JSON object a line: see `Result` in results.py.
const { appendFileSync, readFileSync } = require("fs");

// Read now, since a test in this process may change the environment.
const { SAYSO_REPORT: report, SAYSO_SELECTION: selection } = process.env;
const files = new Set(selection ? readFileSync(selection, "utf8").split("\0").slice(0, -1) : []);

// Half of a surrogate pair is not valid in JSON, and a title may hold one.
const wellFormed = (_, value) =>
  typeof value === "string" ? Buffer.from(value).toString() : value;

exports.write = (result) => appendFileSync(report, `${JSON.stringify(result, wellFormed)}\n`);

exports.isSelected = (file) => files.size === 0 || files.has(file);

// The error of the system's that another wraps, as "fetch failed" does a refused connection.
function systemCause(error) {
  for (let depth = 0, inner = error.cause; inner && depth < 20; depth++, inner = inner.cause) {
    if (inner.syscall) return [`caused by ${inner.message}`.slice(0, 300)];
  }
  return [];
}

exports.describe = (error) => {
  if (!error || typeof error !== "object") return String(error ?? "");
  const { name = "Error", message = "", stack = "" } = error;
  const text = String(stack).includes(message) && stack ? stack : `${name}: ${message}`;
  const [first, ...rest] = String(text).slice(0, 4000).split("\n");
  return [first, ...systemCause(error), ...rest].join("\n");
};
