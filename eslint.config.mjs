import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const unused = ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }];

export default [
  { ignores: ["build/", "client/dist/", "**/node_modules/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "smart"],
      "no-var": "error",
      "prefer-const": "error",
      "no-unused-vars": unused,
    },
  },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { files: ["**/*.ts"], rules: { "@typescript-eslint/no-unused-vars": unused } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.js", "tests/browser/**/*.mjs", "tests/**/*page*.mjs"],
    languageOptions: { globals: globals.browser },
  },
];
