// A fitted plan for one request and its many rows, such as a user's candidates. A node is worked out once for the request
// if it can be, and otherwise for each row, or for each of the user's events if a fold needs it there.

import { Floats, Ints } from "../../../base/floats.ts";
import { groupBy, mapValues, numbering } from "../../../base/grouping.ts";
import { lazy, rememberingLast, weaklyCached } from "../../../base/lazy.ts";
import type { Chunk, ChunkColumn, Coded } from "../../../expr/columns/chunk.ts";
import { decoded } from "../../../expr/columns/chunk.ts";
import type { LoopInput, Reader } from "../../../expr/columns/loops.ts";
import { compileLoops } from "../../../expr/columns/loops.ts";
import { withSearches } from "../../../expr/lookup.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import { nodesOf, rowArgs } from "../../../expr/rewrite.ts";
import type { Column, Expr, LookupTable, Value } from "../../../expr/tree.ts";
import type { HistorySpec } from "../../nodes.ts";
import { isHistory, placeOf } from "../../nodes.ts";
import { forReading, type LiveHistories } from "../live-histories.ts";
import type { RequestChunks, Side } from "./fold.ts";
import { compileFolds } from "./fold.ts";
import { foldArgs, isFold } from "./folds.ts";
import { historyReader } from "./histories.ts";

export interface RequestInputs {
  /** The inputs that a request's rows share. Of those, its events share only the `user`. */
  readonly shared: readonly string[];
  readonly user: string;
  /** The input that comes coded, on rows and events alike, with each code the place of its row in the `table` that is joined on it. */
  readonly item: string;
  readonly table?: LookupTable;
}

type SideName = keyof RequestChunks;

export class RequestPlan {
  /** For each output, whether all a request's rows get the same. */
  readonly isShared: Readonly<Record<string, boolean>>;
  readonly #inputs: RequestInputs;
  readonly #histories: LiveHistories;
  readonly #outputs: readonly Reader[];
  /** The nodes that read something which differs between a request's rows. */
  readonly #varying = new Set<Expr>();
  /** By side, the nodes that something besides a loop reads there. */
  readonly #roots = { shared: new Set<Expr>(), rows: new Set<Expr>(), events: new Set<Expr>() };
  readonly #zeros = new Ints();
  #request: RequestChunks | undefined;

  /** The trees are runnable, and their histories are the `histories`. */
  constructor(trees: Exprs, histories: LiveHistories, inputs: RequestInputs) {
    const outputs = withSearches(forReading(trees));
    this.#inputs = inputs;
    this.#histories = histories;
    for (const expr of nodesOf(outputs, argsOfRow)) {
      const isOwn = expr.op === "column" && !inputs.shared.includes(expr.param as string);
      if (isOwn || argsOfRow(expr).some((arg) => this.#varying.has(arg))) this.#varying.add(expr);
    }
    this.isShared = mapValues(outputs, (expr) => !this.#varying.has(expr));
    const met = { shared: new Set<Expr>(), rows: new Set<Expr>(), events: new Set<Expr>() };
    for (const expr of Object.values(outputs)) this.#want("rows", expr, true, met);
    const sides = this.#compile(met);
    this.#outputs = Object.values(outputs).map(sides.rows.reader);
  }

  /** Each output's column, valid until the next call. */
  run(request: RequestChunks): ChunkColumn[] {
    this.#request = request;
    return this.#outputs.map((read) => read(request.rows));
  }

  #isFromShared(side: SideName, expr: Expr): boolean {
    if (side === "events") return expr.op === "column" && expr.param === this.#inputs.user;
    return side === "rows" && expr.op !== "literal" && !this.#varying.has(expr);
  }

  /** Notes that the node is needed on this side, and so all that it needs. */
  #want(side: SideName, expr: Expr, isRoot: boolean, met: Record<SideName, Set<Expr>>): void {
    if (isRoot) this.#roots[side].add(expr);
    if (met[side].has(expr)) return;
    met[side].add(expr);
    if (this.#isFromShared(side, expr)) this.#want("shared", expr, true, met);
    else for (const arg of argsOfRow(expr)) this.#want(side, arg, isFold(expr) || isHistory(expr), met);
    if (!isFold(expr) || this.#isFromShared(side, expr)) return;
    const { known, value, parts } = foldArgs(expr);
    for (const arg of [known, value, ...parts]) this.#want("events", arg, true, met);
  }

  #compile(met: Record<SideName, Set<Expr>>): Record<SideName, Side> {
    const sideOf = (name: SideName): Side => {
      const inputs = lazy(() => this.#inputsOf(name, [...met[name]], sides));
      const loops = lazy(() => compileLoops([...this.#roots[name]], (expr) => inputs().get(expr)));
      const reader = weaklyCached((expr: Expr): Reader => {
        // Sides read each other, so each is compiled when it is first read.
        let read: Reader | undefined;
        return (chunk) => {
          read ??= loops()(expr);
          return read(chunk);
        };
      });
      return { chunkOf: (request) => request[name], reader, isNumbered: (expr) => this.#isItem(expr) };
    };
    const sides = { shared: sideOf("shared"), rows: sideOf("rows"), events: sideOf("events") };
    return sides;
  }

  #isItem({ op, param }: Expr): boolean {
    return op === "column" && param === this.#inputs.item;
  }

  /** How each node that is not for a loop is read on this side. */
  #inputsOf(name: SideName, nodes: readonly Expr[], sides: Record<SideName, Side>): Map<Expr, LoopInput> {
    const inputs = new Map<Expr, LoopInput>();
    const own = nodes.filter((expr) => !this.#isFromShared(name, expr));
    for (const expr of nodes) {
      if (this.#isFromShared(name, expr)) inputs.set(expr, this.#sharedInput(sides.shared.reader(expr)));
      else if (expr.op === "column")
        inputs.set(expr, { isCoded: this.#isItem(expr), read: ({ columns }) => columns[expr.param as string] });
      else if (expr.op === "firstRow" && expr.table === this.#inputs.table && this.#isItem(expr.args[0]))
        inputs.set(expr, {
          isCoded: false,
          read: ({ columns }) => (columns[this.#inputs.item] as Coded).codes as unknown as Column,
        });
    }
    for (const group of together(own.filter(isFold), name === "events")) {
      const fold = compileFolds(group, sides.events, sides[name]);
      for (const [place, expr] of group.entries())
        inputs.set(expr, { isCoded: false, read: () => fold(this.#request as RequestChunks)[place] });
    }
    for (const group of groupBy(own.filter(isHistory), (expr) => placeOf(expr).slot).values()) {
      const read = historyReader(this.#histories, group, sides[name]);
      for (const [place, expr] of group.entries())
        inputs.set(expr, { isCoded: false, read: (chunk) => read(chunk)[place] });
    }
    return inputs;
  }

  /** As a column in which every row has the first code. */
  #sharedInput(read: Reader): LoopInput {
    const numbers = new Floats();
    return {
      isCoded: true,
      read: rememberingLast(({ length }: Chunk) => {
        const value = decoded(read((this.#request as RequestChunks).shared));
        if (value instanceof Float64Array) numbers.resize(1)[0] = value[0];
        return {
          codes: this.#zeros.first(length),
          entries: value instanceof Float64Array ? numbers : (value as Value[]),
        };
      }),
    };
  }
}

/** What a node reads of its own row. */
const argsOfRow = (expr: Expr): readonly Expr[] =>
  isFold(expr) ? [foldArgs(expr).at, ...foldArgs(expr).parts] : rowArgs(expr);

/** The folds that can share a sweep. On the events, one may need another, so only those that lie equally deep do. */
function together(folds: readonly Expr[], byDepth: boolean): Iterable<Expr[]> {
  const numberOf = numbering<Expr>();
  const depths = new Map<Expr, number>();
  for (const expr of nodesOf(folds))
    depths.set(expr, Math.max(0, ...expr.args.map((arg) => (depths.get(arg) ?? 0) + Number(isFold(arg)))));
  return groupBy(folds, (expr) => {
    const { at, known, parts } = foldArgs(expr);
    return [
      ...[at, known, ...parts].map(numberOf),
      byDepth && depths.get(expr),
      (expr.param as HistorySpec).window.ties,
    ].join();
  }).values();
}
