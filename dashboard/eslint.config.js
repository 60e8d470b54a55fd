import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  js.configs.recommended,
  ...typescript.configs.strict,
  { ignores: ["src/page.d.ts"] },
  { rules: { "max-lines-per-function": ["error", 90] } },
  {
    files: ["test/**"],
    rules: { "no-undef": "off" },
  },
);
