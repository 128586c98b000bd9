import report from "./report.cjs";

const { describe, write } = report;
const cause = (task) => describe(task.result?.errors?.[0]);

function outcome(test, broken) {
  const state = test.result?.state;
  if (state === "fail") return "failed";
  if (state === "pass") return test.fails ? "skipped" : "passed";
  if (broken) return "error";
  return ["skip", "todo"].includes(state ?? test.mode) ? "skipped" : undefined;
}

function walk(suite, file, titles, inherited) {
  // A suite with errors of its own had a hook that failed.
  const broken = cause(suite) || inherited;
  let reported = false;
  for (const task of suite.tasks) {
    const name = [...titles, String(task.name)];
    if (task.type === "suite") {
      reported = walk(task, file, name, broken) || reported;
      continue;
    }
    const result = outcome(task, broken);
    const message = result === "error" ? broken : cause(task);
    if (result) write({ file, name, outcome: result, line: task.location?.line, message });
    else write({ file, problem: "its tests did not finish. Look for a crash, or process.exit." });
    reported ||= result === "error";
  }
  if (cause(suite) && !reported) write({ file, message: cause(suite) });
  return reported;
}

export default class {
  onInit(vitest) {
    for (const project of [vitest, ...(vitest.projects ?? [])]) {
      // The command line has no option for this before Vitest 3.
      project.config.includeTaskLocation = true;
      // Installed packages really live in the user's checkout, where Vite would refuse to read.
      const { fs } = (project.vite ?? project.server).config.server;
      fs.allow.push(...JSON.parse(process.env.SAYSO_NODE_MODULES ?? "[]"));
    }
  }

  // Vitest 3 calls this and the next one. Earlier and later versions call one each.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    // Files end in any order, and one may run in several projects.
    const key = (file) => `${file.filepath}\0${file.projectName ?? ""}`;
    for (const file of [...files].sort((a, b) => (key(a) < key(b) ? -1 : 1))) {
      walk(file, file.filepath, [], "");
    }
    for (const error of errors) {
      const message = `Unhandled ${describe(error)}`;
      write(error?.VITEST_TEST_PATH ? { file: error.VITEST_TEST_PATH, message } : { problem: message });
    }
    write({ end: true });
  }
}
