// Preloaded into an Express server. It lists the GET routes, and prints the errors that the app's
// own error handler would hide. Express 4 has its router inside; Express 5 uses the package "router".
const Module = require("module");
const net = require("net");
const { fileURLToPath } = require("url");

const tell = (notice) => globalThis[Symbol.for("sayso.tell")]?.(notice);
const apps = new Set();
const mounted = new WeakSet();
const made = new WeakMap(); // for a layer or a route: its path, and where it was added
const told = new Set();
let isStale = false;

function caller() {
  for (const line of String(new Error().stack).split("\n").slice(1)) {
    const [, place, number] = /((?:file:\/\/)?\/.*?):(\d+):\d+\)?$/.exec(line.replace(/^.*? \(/, "")) ?? [];
    if (place && place !== __filename && !/\/node_modules\/|^\/modules\//.test(place) && !line.includes("node:")) {
      return { file: place.startsWith("file:") ? fileURLToPath(place) : place, line: +number };
    }
  }
  return {};
}

function after(owner, name, then) {
  const original = owner[name];
  if (typeof original !== "function") return;
  owner[name] = function (...given) {
    const result = original.apply(this, given);
    try {
      then.call(this, given, result);
    } catch {}
    return result;
  };
}

function before(owner, name, then) {
  const original = owner[name];
  if (typeof original !== "function") return;
  owner[name] = function (...given) {
    try {
      then.apply(this, given);
    } catch {}
    return original.apply(this, given);
  };
}

function watchRouter(Router) {
  const methods = Router.prototype?.use ? Router.prototype : Router;
  for (const name of ["use", "route"]) {
    after(methods, name, function ([first]) {
      const path = typeof [first].flat(Infinity)[0] === "function" ? "" : first;
      const place = { path, ...caller() };
      for (const layer of this.stack) if (!made.has(layer)) made.set(layer, place);
      isStale = true;
    });
  }
}

function watchApplication(application) {
  after(application, "init", function () {
    apps.add(this);
  });
  after(application, "use", function (given) {
    const handlers = given.flat(Infinity).filter((each) => typeof each === "function");
    const layers = routerOf(this).stack.slice(-handlers.length);
    handlers.forEach((handler, at) => {
      if (apps.has(handler)) made.set(layers[at], { ...made.get(layers[at]), app: handler });
    });
  });
  before(application, "handle", list);
}

function watchErrors(Layer) {
  const printed = new WeakSet();
  for (const name of ["handle_error", "handleError"]) {
    before(Layer.prototype, name, (error) => {
      if (!(error instanceof Error) || printed.has(error)) return;
      printed.add(error);
      if (!((error.status ?? error.statusCode) < 500)) console.error(error);
    });
  }
}

// In Express 4, reading `router` throws.
const routerOf = (app) => ("lazyrouter" in app ? app._router : app.router) ?? { stack: [] };

function* routesOf(router, prefix, mounts, depth) {
  for (const layer of depth < 12 ? router.stack : []) {
    const { path, file, line, app = apps.has(layer.handle) && layer.handle } = made.get(layer) ?? {};
    if (app) mounted.add(app);
    const inner = app ? routerOf(app) : Array.isArray(layer.handle?.stack) && layer.handle;
    for (const part of [path].flat(Infinity).filter((each) => typeof each === "string")) {
      const whole = `${prefix}/${part}`;
      if (inner) yield* routesOf(inner, whole, [file, ...mounts], depth + 1);
      if (!layer.route?.methods.get && !layer.route?.methods._all) continue;
      const length = layer.route.stack.map(({ handle }) => String(handle)).join("").split("\n").length;
      const files = [...new Set([file, ...mounts].filter(Boolean))];
      yield { path: pattern(whole), files, lines: line ? [line, line + length - 1] : null };
    }
  }
}

function pattern(path) {
  const plain = path
    .replace(/\{[^{}]*\}|\/:\w+(\([^/]*\))?\?/g, "") // optional parts
    .replace(/:(\w+)(\([^/]*\))?/g, (_, name, rule) => (/^\((\\d|\[0-9\])/.test(rule) ? `{${name}:int}` : `{${name}}`))
    .replace(/\*\w*/g, "{rest:path}");
  return plain.replace(/\/+/g, "/").replace(/(.)\/$/, "$1");
}

function list() {
  if (!isStale) return;
  isStale = false;
  const found = [...apps].map((app) => [app, [...routesOf(routerOf(app), "", [], 0)]]);
  for (const route of found.flatMap(([app, routes]) => (mounted.has(app) ? [] : routes))) {
    // A catch-all is the app's "not found", or its front end, which is then at "/".
    if (route.path === "/{rest:path}") route.path = "/";
    if (!told.has(route.path) && !route.path.includes(":path}")) tell({ route });
    told.add(route.path);
  }
}

before(net.Server.prototype, "listen", function () {
  list();
  if (this.listeners("request").some((each) => apps.has(each))) {
    this.once("listening", () => tell({ port: this.address().port ?? null }));
  }
});

// Many apps listen only once MongoDB has answered. Without it, the routes that need none still work.
function goOnWithoutMongo(mongoose) {
  const { connect } = mongoose;
  mongoose.connect = async (address, ...rest) => {
    const [, host = "mongodb", port = 27017] = /\/\/(?:.*@)?([^:/,?]+)(?::(\d+))?/.exec(address) ?? [];
    const isUp = await new Promise((answer) => {
      const probe = net.connect(+port, host, () => answer(probe.destroy()));
      probe.on("error", () => answer(false));
    });
    if (isUp) return connect.call(mongoose, address, ...rest);
    for (const event of ["connected", "open"]) mongoose.connection.emit(event);
    rest.find((each) => typeof each === "function")?.(null);
    return mongoose;
  };
}

const WATCHED = [
  [/\/(express\/lib\/)?router\/index\.js$/, watchRouter],
  [/\/express\/lib\/application\.js$/, watchApplication],
  [/\/(express\/lib\/router|router\/lib)\/layer\.js$/, watchErrors],
];
after(Module.prototype, "load", function ([file]) {
  if (file.endsWith("/node_modules/mongoose/index.js")) goOnWithoutMongo(this.exports);
  const isExpress = /\/node_modules\/(express\/lib|router)\//.test(file);
  for (const [name, watch] of isExpress ? WATCHED : []) if (name.test(file)) watch(this.exports);
});
