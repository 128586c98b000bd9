const { isSelected } = require("./report.cjs");

// Jest 30 wants paths and earlier versions want objects. Each ignores the other kind.
module.exports = (paths) => ({
  filtered: paths.filter(isSelected).flatMap((test) => [test, { test }]),
});
