// The page at "/". It is the same for everyone, and gets all that it shows from the routes.

import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { MARKUP } from "./page/markup.ts";
import { STYLE } from "./page/style.ts";

/** `page/browser`, as rolldown.config.js bundles it. */
const BUNDLE = new URL("../../dist/dashboard.js", import.meta.url);

const hashOf = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;

export function dashboard(imageHosts: readonly string[]): { html: string; headers: Record<string, string> } {
  const script = readFileSync(BUNDLE, "utf8");
  // No other script runs, nothing but pictures comes from elsewhere, and no other site can frame it.
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(STYLE)}`,
    ["img-src data:", ...imageHosts].join(" "),
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ];
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>recsmith</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
${MARKUP}
<script>${script}</script>
</html>
`;
  return { html, headers: { "Content-Security-Policy": policy.join("; "), "Referrer-Policy": "no-referrer" } };
}
