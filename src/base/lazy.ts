/**
 * Gives the function that keeps its result for the last object that it was given, which must never change. A WeakMap would
 * keep every result through the next collection of young objects, and make that several times as long.
 */
export function rememberingLast<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  let last: { key: Key; value: Value } | undefined;
  return (key) => {
    if (last?.key !== key) last = { key, value: make(key) };
    return last.value;
  };
}

/** Gives the function that makes the value when it is first asked for, and then keeps it. */
export function lazy<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

/** Makes each named value once. */
export type Memo = <Value>(name: string, make: () => Value) => Value;

export function newMemo(): Memo {
  const made = new Map<string, unknown>();
  return <Value>(name: string, make: () => Value) => {
    if (!made.has(name)) made.set(name, make());
    return made.get(name) as Value;
  };
}

/** Works a result out once for each object, and keeps it for as long as the object lives. */
export function weaklyCached<Given extends object, Result>(work: (given: Given) => Result): (given: Given) => Result {
  const results = new WeakMap<Given, Result>();
  return (given) => {
    if (!results.has(given)) results.set(given, work(given));
    return results.get(given) as Result;
  };
}

/** The map's value for the key, which is made and put there if it has none. */
export function madeOnce<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}
