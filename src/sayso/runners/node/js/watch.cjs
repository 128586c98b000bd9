// Preloaded into every Node.js process while sayso watches lines: see runners/watch/node.py.
// A module loader that reads a watched file is given a copy with probes. All else, such as a linter
// or a test that reads source, gets the file as it is.
const fs = require("fs");
const { resolve, sep } = require("path");
const { fileURLToPath } = require("url");

const LOADERS =
  /node:internal\/modules\/|[\\/](jest-runtime|@jest[\\/]transform|ts-jest|tsx[\\/]dist|jiti[\\/]\w+)[\\/]/;
const VITE = /[\\/](rolldown-)?vite[\\/]dist[\\/]/;
// ts-jest reads through TypeScript, into the cache from which Jest then loads.
const TS_JEST = /[\\/]ts-jest[\\/]/;
// These read source and run none of it.
const READERS =
  /[\\/](jest-(haste-map|message-util|snapshot|config|resolve)|@jest[\\/]reporters|eslint|prettier|[\w-]*source-map[\w-]*)[\\/]/;
const BUNDLERS = /[\\/]((rolldown-)?vite|next|webpack|enhanced-resolve|@?tailwindcss|postcss)[\\/]/;
const PLUMBING = /^node:(internal\/)?fs\b|graceful-fs|watch\.cjs$|^$/;
const MODULE = /^(?!.*(node_modules|\.timestamp-|\.config\.)).*\.[cm]?[jt]sx?$/;

let request;
try {
  request = JSON.parse(fs.readFileSync(JSON.parse(process.env.SAYSO_WATCH), "utf8"));
} catch {
  // The watch has ended, or a test has given this process other variables.
}
if (request) watch(request);

function watch({ log, root, copies, assets, byTest, floor }) {
  const { openSync, writeSync, closeSync } = fs; // tests replace them
  const noted = new Set();
  const note = (row) => {
    if (noted.has(row)) return;
    noted.add(row);
    try {
      const file = openSync(log, "a");
      writeSync(file, `${row}\n`);
      closeSync(file);
    } catch {
      // A test's own sandbox forbids it.
    }
  };

  // Probes would move the figure that the project's own coverage tool holds against a floor.
  const flag = /^--(collectC|c)overage(\.enabled)?(=true)?$/;
  const isCovered = process.env.NYC_CONFIG || process.argv.some((word) => flag.test(word));
  if (floor === "always" || (floor && isCovered)) process.env.SAYSO_COVERED = "1";

  const redirect = (given) => {
    const path = pathOf(given);
    if (!path.startsWith(root + sep)) return given;
    const name = path.slice(root.length + 1);
    if (!(path in copies || path in assets || MODULE.test(name))) return given;
    const caller = callerOf();
    if (path in assets) {
      if (!BUNDLERS.test(caller)) note(`used ${assets[path]}`);
      return given;
    }
    const loads = LOADERS.test(caller) || (process.env.VITEST && VITE.test(caller));
    if (loads) note(`module ${name}`);
    if (!(path in copies)) return given;
    const [number, copy] = copies[path];
    if (loads || !READERS.test(caller)) note(`read ${number}`);
    if (!loads) return given;
    // V8's coverage counts by offsets in the file on disk.
    if (!process.env.NODE_V8_COVERAGE && !process.env.SAYSO_COVERED) return copy;
    note(`unseen ${number}`);
    return given;
  };
  const reading = (call, self, [path, ...rest]) => call.call(self, redirect(path), ...rest);
  for (const name of ["readFileSync", "readFile", "createReadStream"]) wrap(fs, name, reading);
  wrap(fs.promises, "readFile", reading);
  // Later versions of Node.js keep their own `readFileSync` for ES modules, which calls this.
  wrap(fs, "openSync", (call, self, args) =>
    args[1] === "r" ? reading(call, self, args) : call.apply(self, args),
  );

  const seen = [];
  function ran(number, line) {
    const test = byTest ? testFileOf(this) : "";
    const lines = seen[number] || (seen[number] = []);
    if (lines[line] === test) return;
    lines[line] = test;
    note(`ran ${number} ${line} ${test}`);
  }
  const offer = (world) => {
    Reflect.defineProperty(world, "__sayso", { value: ran, configurable: true, writable: true });
    return world;
  };
  offer(globalThis);
  wrap(require("vm"), "createContext", (call, self, args) => offer(call.apply(self, args)));

  // A Node.js that is started without these variables runs the files unwatched.
  const children = require("child_process");
  for (const name of ["spawn", "spawnSync", "execFile", "execFileSync", "execSync", "fork"]) {
    wrap(children, name, (call, self, args) => {
      const env = args.find((each) => each && each.env)?.env;
      const isLost = env && !(env.SAYSO_WATCH && /watch\.cjs/.test(env.NODE_OPTIONS));
      const words = args.flat().filter((each) => typeof each === "string").join(" ");
      const isNode = name === "fork" || /\b(node|npm|npx|tsx)\b|\.[cm]?[jt]s\b/.test(words);
      const isOther = !process.env.BUN_OPTIONS && /(^|[\\/ ])(bun|deno)( |$)/.test(words);
      const isReset = /\bNODE_OPTIONS=/.test(words) && !/\$\{?NODE_OPTIONS|watch\.cjs/.test(words);
      if ((isLost && isNode) || isOther || isReset) note(`blind ${name}`);
      return call.apply(self, args);
    });
  }
  require("module").syncBuiltinESMExports();
}

function wrap(owner, name, apply) {
  owner[name] = new Proxy(owner[name], { apply });
}

function pathOf(given) {
  try {
    if (typeof given === "string") return resolve(given);
    return given && given.href ? fileURLToPath(given) : "";
  } catch {
    return "";
  }
}

// The nearest line of the stack that is not a part of reading a file.
function callerOf() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace = {};
  try {
    Error.stackTraceLimit = 20;
    Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() || "");
    Error.captureStackTrace(trace);
    const files = trace.stack.filter((file) => !PLUMBING.test(file));
    return files.find((file) => TS_JEST.test(file)) || files[0] || "";
  } catch {
    return "";
  } finally {
    Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  }
}

function testFileOf(world) {
  const jest = world[Symbol.for("$$jest-matchers-object")];
  const vitest = world.__vitest_worker__;
  return (
    (vitest && vitest.filepath) ||
    (jest && jest.state.testPath) ||
    world[Symbol.for("sayso.testFile")] ||
    (process.env.NODE_TEST_CONTEXT && process.argv[1]) ||
    ""
  );
}
