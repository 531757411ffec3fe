import js from "@eslint/js";
import globals from "globals";

// Add each new script here. Scripts that are not listed are not linted.
const files = ["consent", "drafts", "input-guards", "player-controls", "player-page", "ports"].map(
  (name) => `hullplan/studio/static/${name}.js`,
);

export default [
  { ignores: ["**/*", "!**/", ".*/", "**/node_modules/", ...files.map((file) => `!${file}`)] },
  { ...js.configs.recommended, files, languageOptions: { globals: globals.browser } },
  { files, rules: { eqeqeq: "error", "no-shadow": "error", "prefer-const": "error" } },
];
