// Starts the project's own Vite with its own configuration, and tells the driver the routes.
// The command line cannot switch off HTTPS or a plugin, and does not tell the base path.
import { appendFileSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { createServer as createTcpServer } from "node:net";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

const { options, port, cacheDir, routes } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const tell = (notice) => appendFileSync(process.env.SAYSO_APP_NOTICES, JSON.stringify(notice) + "\n");

function installed(folder) {
  const entry = join(folder, "node_modules/vite/dist/node/index.js");
  if (existsSync(entry) || folder === dirname(folder)) return pathToFileURL(realpathSync(entry));
  return installed(dirname(folder));
}

const isFree = (port) =>
  new Promise((answer) => {
    const probe = createTcpServer().once("error", () => answer(false));
    probe.listen(port, () => probe.close(() => answer(true)));
  });

// Vite answers 500 for an API that is not there, as an API does for its own error.
function markingRefusals(given) {
  const rule = typeof given === "string" ? { target: given, changeOrigin: true } : given;
  const configure = (proxy, ...rest) => {
    proxy.on("error", (error, _, response) => {
      const isAbsent = ["connect", "getaddrinfo"].includes((error.errors?.[0] ?? error).syscall);
      if (isAbsent && !response.headersSent) response.setHeader?.("x-sayso-refused", "1");
    });
    rule.configure?.(proxy, ...rest);
  };
  return rule && { ...rule, configure };
}

// One downloads a program, and the other runs the type checker, which the gates do.
const UNWANTED = /^vite:plugin:mkcert|^vite-plugin-checker|^vite:basic-ssl/;
const vite = await import(installed(process.cwd()));
const { createServer } = vite.createServer ? vite : vite.default;

const server = await createServer({
  ...options,
  clearScreen: false,
  plugins: [
    {
      name: "sayso",
      enforce: "pre",
      config: {
        order: "pre",
        handler(config) {
          for (const plugin of config.plugins.flat(Infinity)) {
            if (!UNWANTED.test(plugin?.name)) continue;
            for (const hook of Object.keys(plugin)) if (hook !== "name") plugin[hook] = () => {};
          }
        },
      },
    },
    {
      name: "sayso:server",
      enforce: "post",
      async config(config) {
        const own = config.server ?? {};
        // An API's list of allowed origins names the usual port, so that is kept if it is free.
        const usual = port || Number(own.port) || 5173;
        const rules = Object.entries(own.proxy ?? {});
        if (cacheDir) config.cacheDir = cacheDir;
        config.server = {
          ...own,
          port: usual > 1024 && (await isFree(usual)) ? usual : Number(process.env.PORT),
          strictPort: false,
          proxy: own.proxy && Object.fromEntries(rules.map(([at, to]) => [at, markingRefusals(to)])),
          host: "127.0.0.1",
          https: undefined,
          origin: undefined,
          open: false,
          hmr: { overlay: true },
          // The packages are links to the user's, outside the snapshot.
          fs: { ...own.fs, strict: false },
          watch: { ignored: ["**/*"] },
        };
      },
    },
  ],
});

const base = server.config.base.replace(/\/$/, "");
for (const route of routes) {
  const path = `${route.path}/`.startsWith(`${base}/`) ? route.path : base + route.path;
  tell({ route: { ...route, path } });
}
await server.listen();
tell({ port: server.httpServer.address().port });
