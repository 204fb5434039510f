// This is CommonJS so that NODE_PATH can lead to the tools, which are installed outside the project.
const js = require("@eslint/js");

module.exports = [
  { ignores: ["**/viewer/lib/"] }, // not our code
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc checks names, and knows the browser's
      "no-var": "error",
      "prefer-const": "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
    },
  },
];
