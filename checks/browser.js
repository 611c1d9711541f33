import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const openBrowser = (...args) =>
  chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
    args: ["--disable-background-networking", "--disable-component-update", ...args],
  });
