/** Sentences of words, or sessions of items, end to end. Tokens are numbered from 0 up to `tokenCount`. */
export interface Sequences {
  readonly offsets: Int32Array;
  readonly tokens: Int32Array;
  readonly tokenCount: number;
}
