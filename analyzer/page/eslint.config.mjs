// eslint's recommended rules, for scripts that share one scope. tsc finds undefined names there.
import { createRequire } from "node:module";

const require = createRequire(new URL("../../tests/", import.meta.url));
const globals = require("globals");

export default [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { eqeqeq: "error", "prefer-const": "error", "max-len": ["error", 100] },
  },
  {
    files: ["analyzer/page/browser/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local" }],
      // Names from a trace must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
