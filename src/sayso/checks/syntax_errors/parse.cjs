// Reads files as JSON, and says of each whether a parser accepts it. None of them is run.
const { spawnSync } = require("child_process");
const fs = require("fs");
const { createRequire } = require("module");
const path = require("path");
const vm = require("vm");

// Rules of every dialect, which a forgiving parser leaves to a later stage.
const ALWAYS_WRONG =
  /already been declared|Duplicate export|Multiple exports|only be used inside an "async"|await is only valid|Illegal (break|continue)|Missing initializer in const/;

// Each gives its refusal, null if it accepts the file, or undefined if it cannot tell.
function byNode({ path: name, text }) {
  if (!/\.[cm]?js$/.test(name)) return undefined;
  const code = text.replace(/^#!.*/, "");
  let asScript, asModule;
  try {
    vm.compileFunction(code, [], { filename: "file" });
    return null;
  } catch (error) {
    asScript = error;
  }
  try {
    new vm.SourceTextModule(code);
    return null;
  } catch (error) {
    asModule = error;
  }
  if (asScript.name !== "SyntaxError") return undefined;
  if (!/^\s*(import|export)\b/m.test(code) && !/await/.test(asScript.message)) {
    return { line: lineIn(asScript.stack), message: asScript.message };
  }
  // The error of a module has no place, which only Node.js itself prints.
  const { stderr } = spawnSync(process.execPath, ["--input-type=module", "--check"], { input: code });
  const isAwait = asModule.message === "Unexpected reserved word" && /\bawait\b.*\n.*\^/.test(stderr);
  const message = isAwait ? "await is only valid in async functions" : asModule.message;
  return { line: lineIn(`${stderr}`), message };
}

function lineIn(stack) {
  return Number(/:(\d+)\n/.exec(stack)?.[1]) || null;
}

function byEsbuild(file) {
  const esbuild = load(file, "esbuild");
  if (!esbuild || /\.d\.([^/]*\.)?[cm]?ts$/.test(file.path)) return undefined;
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: true } };
  try {
    esbuild.transformSync(file.text, { loader: dialect(file), tsconfigRaw, logLevel: "silent" });
    return null;
  } catch ({ errors }) {
    const first = errors?.find((error) => error.location);
    return first && { line: first.location.line, message: first.text };
  }
}

function byTypeScript(file) {
  const ts = load(file, "typescript");
  if (!ts?.createSourceFile || dialect(file) === "jsx") return undefined;
  const source = ts.createSourceFile(`file.${dialect(file)}`, file.text, ts.ScriptTarget.Latest);
  const [first] = source.parseDiagnostics;
  if (!first) return null;
  const line = source.getLineAndCharacterOfPosition(first.start).line + 1;
  return { line, message: ts.flattenDiagnosticMessageText(first.messageText, " ") };
}

function byBabel(file) {
  const babel = load(file, "@babel/parser") || load(file, "next/dist/compiled/babel/parser");
  if (!babel?.parse) return undefined;
  const dts = file.path.endsWith(".d.ts");
  const types = dialect(file) === "jsx" ? (file.flow ? ["flow"] : []) : [["typescript", { dts }]];
  const plugins = [...types, ...(dialect(file) === "ts" ? [] : ["jsx"]), "decorators-legacy"];
  try {
    babel.parse(file.text, {
      sourceType: "unambiguous",
      plugins: [...plugins, "exportDefaultFrom"],
      allowReturnOutsideFunction: true,
      allowUndeclaredExports: true,
    });
    return null;
  } catch (error) {
    // The project's own settings may turn on a proposal.
    if (error.missingPlugin) return file.flow ? null : undefined;
    return error.loc && { line: error.loc.line, message: error.message.replace(/ \(\d+:\d+\)$/, "") };
  }
}

function byRolldown(file) {
  const rolldown = load(file, "rolldown/parseAst");
  if (!rolldown?.parseAst || file.flow || file.path.endsWith(".d.ts")) return undefined;
  try {
    rolldown.parseAst(file.text, { lang: dialect(file) });
    return null;
  } catch (error) {
    const [title, message] = error.message.split("\n");
    return /^Parse failed/.test(title) ? { line: error.loc?.line ?? null, message } : undefined;
  }
}

function byVue(file) {
  const compiler = load(file, "vue/compiler-sfc");
  if (!/^[3-9]/.test(compiler?.version ?? "")) return undefined;
  const first = compiler.parse(file.text).errors.find((error) => error.loc);
  return first ? { line: first.loc.start.line, message: first.message } : null;
}

function bySvelte(file) {
  const compiler = load(file, "svelte/compiler");
  if (!compiler?.parse || /<template\s+lang/.test(file.text)) return undefined;
  // Scripts are parsed apart, and a preprocessor may come before the compiler.
  const blocks = /^(\s*<(script|style)\b(?:"[^"]*"|[^>"])*>)([^]*?)(?=<\/\2>)/gm;
  const markup = file.text.replace(blocks, (_, tag, __, body) => tag + body.replace(/[^\n]/g, ""));
  try {
    compiler.parse(markup);
    return null;
  } catch (error) {
    return error.start && { line: error.start.line, message: error.message.split("\n")[0] };
  }
}

function dialect({ path: name }) {
  return /\.[cm]?ts$/.test(name) ? "ts" : name.endsWith(".tsx") ? "tsx" : "jsx";
}

function load({ modules }, name) {
  // pnpm keeps what the project does not declare in a folder of its own.
  for (const folder of modules.flatMap((each) => [each, path.join(each, ".pnpm", "node_modules")])) {
    try {
      if (fs.existsSync(path.join(folder, ...name.split("/", name[0] === "@" ? 2 : 1)))) {
        return createRequire(path.join(folder, "any.js"))(name);
      }
    } catch {}
  }
}

function answer(file) {
  // Babel may be set to take Flow's types, and proposals.
  file.flow = /@flow/.test(file.text) || file.babel;
  const markup = { ".vue": [byVue], ".svelte": [bySvelte] }[path.extname(file.path)];
  let refusal = null;
  for (const parser of markup ?? [byNode, byEsbuild, byTypeScript, byBabel, byRolldown]) {
    const said = parser(file);
    if (said === null) return { accepted: true };
    if (!said) continue;
    // Babel takes a type and a value of one name for a clash, and Node.js knows no Flow.
    if (ALWAYS_WRONG.test(said.message) && parser !== byBabel && !/@flow/.test(file.text)) {
      return { refusal: { ...said, certain: true } };
    }
    const certain = parser !== byNode && !(parser === byEsbuild && /@flow/.test(file.text));
    if (!refusal?.certain) refusal = { ...said, certain };
  }
  return { refusal };
}

const answers = JSON.parse(fs.readFileSync(0, "utf8")).map(answer);
process.stdout.write(JSON.stringify(answers), () => process.exit(0));
