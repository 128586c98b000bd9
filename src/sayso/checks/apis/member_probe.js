// Appended to a file of the project: see at_run_time.py, which fills in the strings in capitals.
// It notes that an object has a member, unless that is a mock.
/* istanbul ignore next */
function _sayso_member(number, owner) {
  try {
    const seen = _sayso_member.seen || (_sayso_member.seen = {});
    const value = seen[number] ? undefined : owner["NAMES"[number]];
    const isMock =
      typeof value === "function" && (value._isMockFunction || value.isSinonProxy || value.mock);
    if (value !== undefined && !isMock) {
      seen[number] = true;
      const node = globalThis.process;
      const fs = node.getBuiltinModule ? node.getBuiltinModule("fs") : module.require("fs");
      fs.appendFileSync("LOG", `${number} \n`);
    }
  } catch (error) {
    // The finding stands.
  }
  return owner;
}
