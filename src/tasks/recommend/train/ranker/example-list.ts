// Examples, as they are made one request at a time.

import { range } from "../../../../base/grouping.ts";
import { type Examples, type Inputs, joinInputs } from "../../../../models/ranking/examples.ts";

export interface RequestExamples extends Required<Omit<Examples, "starts">> {
  /** What each row's request counts for. A listwise loss takes these in place of `weights`. */
  readonly requestWeights: Float32Array;
  /** By group, whose request it is. */
  readonly users: readonly string[];
}

export class ExampleList {
  readonly #parts: Inputs[] = [];
  readonly #users: string[] = [];
  readonly #labels: number[] = [];
  readonly #weights: number[] = [];
  readonly #requestWeights: number[] = [];
  readonly #groups: number[] = [];

  add(user: string, inputs: Inputs, labels: readonly number[], weight = 1): void {
    // A metric counts each user once, however much they buy.
    const share = labels.filter(Boolean).length ** -0.5;
    for (const label of labels) {
      this.#labels.push(label);
      this.#weights.push(weight * share);
      this.#requestWeights.push(weight);
      this.#groups.push(this.#parts.length);
    }
    this.#parts.push(inputs);
    this.#users.push(user);
  }

  get examples(): RequestExamples {
    return {
      ...(this.#parts.length > 0 ? joinInputs(this.#parts) : { length: 0, columns: [] }),
      labels: new Float32Array(this.#labels),
      weights: new Float32Array(this.#weights),
      requestWeights: new Float32Array(this.#requestWeights),
      groups: new Int32Array(this.#groups),
      users: this.#users,
    };
  }
}

/** One after another. At least one must have rows. */
export function joinExamples(all: readonly RequestExamples[]): RequestExamples {
  const parts = all.filter(({ length }) => length > 0);
  const inputs = joinInputs(parts);
  const [labels, weights, requestWeights] = [0, 1, 2].map(() => new Float32Array(inputs.length));
  const groups = new Int32Array(inputs.length);
  let rows = 0;
  let requests = 0;
  for (const part of parts) {
    labels.set(part.labels, rows);
    weights.set(part.weights, rows);
    requestWeights.set(part.requestWeights, rows);
    groups.set(
      part.groups.map((group) => group + requests),
      rows,
    );
    rows += part.length;
    requests += part.users.length;
  }
  return { ...inputs, labels, weights, requestWeights, groups, users: parts.flatMap(({ users }) => users) };
}

/** The requests of some of the users. */
export function examplesOf(all: RequestExamples, isKept: (user: string) => boolean): RequestExamples {
  const kept = [...all.users.keys()].filter((group) => isKept(all.users[group]));
  const numbers = new Map(kept.map((group, place) => [group, place]));
  const rows = range(all.length).filter((row) => numbers.has(all.groups[row]));
  const picked = (values: Float32Array) => new Float32Array(rows.length).map((_, place) => values[rows[place]]);
  return {
    length: rows.length,
    columns: all.columns.map(({ values }) => ({ values: picked(values) })),
    labels: picked(all.labels),
    weights: picked(all.weights),
    requestWeights: picked(all.requestWeights),
    groups: rows.map((row) => numbers.get(all.groups[row]) as number),
    users: kept.map((group) => all.users[group]),
  };
}
