// On SIGTERM, finishes the work in flight. A second SIGTERM kills, as the handler fires once.
const fs = require("fs");

process.once("SIGTERM", () => {
  setInterval(() => {
    if (fs.existsSync("go")) {
      fs.writeSync(1, "saved\n");
      process.exit(0);
    }
  }, 10);
});
setTimeout(() => process.exit(1), 120000);
fs.writeSync(1, "working\n");
