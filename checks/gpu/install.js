// Puts the optional package webgpu within a clone's reach. npm never installs a project's own optional peer, so it goes
// into a folder of its own, and is linked from there.

import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dirname, "../..");
const link = join(root, "node_modules/webgpu");

if (!existsSync(link)) {
  const { webgpu } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).peerDependencies;
  const folder = join(root, "node_modules/.cache/gpu");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { webgpu } }));
  execSync("npm install --silent --prefix .", { cwd: folder, stdio: "inherit" });
  symlinkSync(join(folder, "node_modules/webgpu"), link, "junction");
}
