/** The members under each key, with keys and members in the order first met. */
export function groupBy<Member, Key>(members: Iterable<Member>, keyOf: (member: Member) => Key): Map<Key, Member[]> {
  const groups = new Map<Key, Member[]>();
  for (const member of members) {
    const key = keyOf(member);
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(member);
  }
  return groups;
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  change: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** Gives each new value the next number from 0, and a value met before its old one. */
export function numbering<Value>(): (value: Value) => number {
  const numbers = new Map<Value, number>();
  return (value) => {
    const number = numbers.get(value) ?? numbers.size;
    numbers.set(value, number);
    return number;
  };
}

/** 0, 1, … up to `length`. */
export const range = (length: number): Int32Array => new Int32Array(length).map((_, place) => place);

/** The rows of each code from 0 up, in their order: code c has the members at offsets[c] up to offsets[c + 1]. */
export function membersByCode(codes: Int32Array, least = 0): { offsets: Int32Array; members: Int32Array } {
  const offsets = new Int32Array(codes.reduce((most, code) => Math.max(most, code), least - 1) + 2);
  for (const code of codes) if (code >= 0) offsets[code + 1]++;
  for (let code = 1; code < offsets.length; code++) offsets[code] += offsets[code - 1];
  const members = new Int32Array(offsets[offsets.length - 1]);
  const next = offsets.slice();
  for (let row = 0; row < codes.length; row++) if (codes[row] >= 0) members[next[codes[row]]++] = row;
  return { offsets, members };
}

/** The same as one array for each code. */
export function rowsByCode(codes: Int32Array): Int32Array[] {
  const { offsets, members } = membersByCode(codes);
  return Array.from(offsets.subarray(1), (end, code) => members.subarray(offsets[code], end));
}

/** Up to `most` of them, spread evenly. */
export function someOf<Member>(members: readonly Member[], most: number): Member[] {
  const count = Math.min(most, members.length);
  return Array.from({ length: count }, (_, place) => members[Math.floor((place * members.length) / count)]);
}

/** `Object.keys`, with the names' type. */
export const keysOf = <Name extends string>(record: Readonly<Record<Name, unknown>>): Name[] =>
  Object.keys(record) as Name[];

/** The same object, with some of its keys under other names. */
export const renamed = <Of extends object>(of: Of, names: Readonly<Record<string, string>>): Of =>
  Object.fromEntries(
    Object.entries(of).map(([key, value]) => [Object.hasOwn(names, key) ? names[key] : key, value]),
  ) as Of;
