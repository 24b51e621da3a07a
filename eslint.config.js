import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

export default defineConfig([
  globalIgnores([".venv/", "data/", "dist/"]),
  js.configs.recommended,
  { files: ["fairmark/static/*.js"], languageOptions: { globals: { ...globals.browser, htmx: "readonly" } } },
]);
