// Preloaded into every Node.js process of an app. It tells the driver of refused connections, and
// makes up for what a sandbox with no network of its own takes away.
const { appendFileSync } = require("fs");
const dns = require("dns");
const net = require("net");
const os = require("os");

function tell(notice) {
  try {
    appendFileSync(process.env.SAYSO_APP_NOTICES, `${JSON.stringify(notice)}\n`);
  } catch {}
}
globalThis[Symbol.for("sayso.tell")] = tell;

// The project's own frame often lies below the first ten.
Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 30);

// A bundler asks its registry for a newer version, which explains no error of the app.
const HOUSEKEEPING = /^(registry\.(npmjs\.org|yarnpkg\.com)|telemetry\.|fonts\.g)/;

const emit = net.Socket.prototype.emit;
net.Socket.prototype.emit = function (event, error) {
  const cause = event === "error" && (error?.errors?.[0] ?? error);
  if (cause && ["connect", "getaddrinfo"].includes(cause.syscall)) {
    const place = cause.hostname ?? [cause.address, cause.port].filter(Boolean).join(":");
    // tsx looks for its own launcher at a socket there.
    if (!HOUSEKEEPING.test(place) && !place.startsWith(os.tmpdir())) tell({ refused: place });
  }
  return emit.apply(this, arguments);
};

// "mongodb+srv://" asks for records before it opens a socket.
const resolveSrv = dns.promises.resolveSrv;
dns.promises.resolveSrv = function (name) {
  tell({ refused: name });
  return resolveSrv.apply(this, arguments);
};

// Under Landlock this throws, and development servers call it as they start.
const networkInterfaces = os.networkInterfaces;
os.networkInterfaces = () => {
  try {
    return networkInterfaces();
  } catch {
    const lo = { address: "127.0.0.1", netmask: "255.0.0.0", family: "IPv4", internal: true };
    return { lo: [{ ...lo, mac: "00:00:00:00:00:00", cidr: "127.0.0.1/8" }] };
  }
};

// Where all share one loopback, the user's own copy of the app may hold the port.
const taken = new Set();
const emitOfServer = net.Server.prototype.emit;
net.Server.prototype.emit = function (event, error) {
  if (event === "listening") taken.add(this.address()?.port);
  const isDenied = event === "error" && ["EADDRINUSE", "EPERM", "EACCES"].includes(error?.code);
  if (isDenied && error.syscall === "listen" && error.port > 0 && !taken.has(error.port)) {
    taken.add(error.port);
    this.listen(0, "127.0.0.1");
    return true;
  }
  return emitOfServer.apply(this, arguments);
};

require("module").syncBuiltinESMExports();
