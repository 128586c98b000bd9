// Preloaded into every Node.js process of a workspace. Notes any module that came from the user's
// checkout, which an installed package can reach because it really lives there.
const { appendFileSync } = require("fs");
const { sep } = require("path");

const [note, snapshot, ...checkouts] = JSON.parse(process.env.SAYSO_PROBE || "[]");
const inside = (file, folder) => file.startsWith(folder + sep);

if (note) {
  process.on("exit", () => {
    const stray = Object.keys(require.cache).find(
      (file) =>
        checkouts.some((checkout) => inside(file, checkout)) &&
        !inside(file, snapshot) &&
        !inside(file, __dirname) &&
        !/[\\/](node_modules|site-packages|\.yarn)[\\/]/.test(file),
    );
    if (stray) appendFileSync(note, `${stray}\n`);
  });
}
