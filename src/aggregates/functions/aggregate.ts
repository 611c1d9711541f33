/**
 * An aggregation over one key's events. Values are numbers, with text as dictionary codes. Events reach it in time order
 * however they arrived, but for those that come late to a stored tile. States are changed in place, so that a sweep allocates nothing for each row.
 */
export interface Aggregate<State> {
  /** How many numbers `read` gives. */
  readonly width: number;
  empty(): State;
  clear(state: State): void;
  /** Adds a run of events, but for those whose value is NaN, which stands for null. */
  add(state: State, values: Float64Array, from: number, to: number, times: Float64Array): void;
  /** Adds the events of `later`. Without it, the aggregate covers all time and cannot have a window. */
  merge?(state: State, later: State): void;
  /** Takes out the events of `earlier`. Only for exact arithmetic: floats that are subtracted drift. */
  unmerge?(state: State, earlier: State): void;
  /** Writes the results as of `at`, with NaN for null. */
  read(state: State, at: number, out: Float64Array): void;
  pack(state: State): number[];
  unpack(numbers: Float64Array, from: number, to: number): State;
  /** There if every packed state is equally long: the same as `unpack`, into a state that exists. */
  refill?(state: State, numbers: Float64Array, from: number): State;
}
