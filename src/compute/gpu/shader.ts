// A kernel's WGSL, from the file of its name in kernels/gpu. common.wgsl there says what such a file holds.

import { readFileSync } from "node:fs";
import { packageFile } from "../../base/installed.ts";

export interface Shader {
  /** For each argument after `start` and `stop`, whether it is an f32. Any other is a u32. */
  readonly isFloat: readonly boolean[];
  readonly rowsInGroup: number;
  /** Whether several workgroups can share the same rows. */
  readonly sharesRows: boolean;
  /** The whole module, for a heap of so many pages. */
  code(pages: number, pageBytes: number): string;
}

const read = (name: string): string => readFileSync(packageFile(`kernels/gpu/${name}.wgsl`), "utf8");

export function readShader(name: string): Shader {
  const source = read(name);
  const code = source.replaceAll(/\/\/.*/g, "");
  const [, fields] = /struct Arguments \{([^}]*)\}/.exec(code) as RegExpExecArray;
  const [, rows] = /const ROWS = (\d+)u;/.exec(code) as RegExpExecArray;
  return {
    isFloat: [...fields.matchAll(/: (\w+)/g)].slice(2).map(([, type]) => type === "f32"),
    rowsInGroup: Number(rows),
    sharesRows: code.includes("num_workgroups"),
    code: (pages, pageBytes) =>
      [source, read("common"), heapAccess(pages, pageBytes / 4, code.includes("addAtomically"))].join("\n"),
  };
}

function heapAccess(pages: number, pageWords: number, isAtomic: boolean): string {
  const all = Array.from({ length: pages }, (_, page) => page);
  const inPage = (statement: (word: string) => string) =>
    pages === 1
      ? statement("page0[at]")
      : `switch at / ${pageWords}u {
          ${all.map((page) => `case ${page === 0 ? "default" : `${page}u`}: { ${statement(`page${page}[at % ${pageWords}u]`)} }`).join("\n")}
        }`;
  const type = isAtomic ? "atomic<u32>" : "u32";
  return [
    ...all.map((page) => `@group(0) @binding(${page + 1}) var<storage, read_write> page${page}: array<${type}>;`),
    `fn word(at: u32) -> u32 { ${inPage((word) => (isAtomic ? `return atomicLoad(&${word});` : `return ${word};`))} }`,
    `fn setWord(at: u32, value: u32) { ${inPage((word) => (isAtomic ? `atomicStore(&${word}, value);` : `${word} = value;`))} }`,
    isAtomic
      ? `fn addAtomically(at: u32, value: u32) -> u32 { ${inPage((word) => `return atomicAdd(&${word}, value);`)} }`
      : "",
  ].join("\n");
}
