import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "fuzz/target", ".ci/tools", "**/types"] },
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
