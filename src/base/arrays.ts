/** What models and plans are stored as. Numbers are little-endian; any other list is JSON in UTF-8. */
export type StoredArray = Int16Array | Int32Array | Float32Array | Float64Array | readonly unknown[];
export type Arrays = Readonly<Record<string, StoredArray>>;

export const NUMERIC = { int16: Int16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
export const ARRAY_TYPES = ["int16", "int32", "float32", "float64", "json"] as const;
export type NumericType = keyof typeof NUMERIC;
export type ArrayType = (typeof ARRAY_TYPES)[number];

export function encodeArray(array: StoredArray): { type: ArrayType; bytes: Uint8Array } {
  if (!ArrayBuffer.isView(array)) return { type: "json", bytes: Buffer.from(JSON.stringify(array)) };
  const type = (Object.keys(NUMERIC) as NumericType[]).find((name) => array instanceof NUMERIC[name]) ?? "float64";
  return { type, bytes: new Uint8Array(array.buffer, array.byteOffset, array.byteLength) };
}

export function decodeArray(type: ArrayType, bytes: Uint8Array<ArrayBuffer>): StoredArray {
  if (type === "json") return JSON.parse(new TextDecoder().decode(bytes));
  return new NUMERIC[type](bytes.buffer, bytes.byteOffset, bytes.length / NUMERIC[type].BYTES_PER_ELEMENT);
}

/** Gathers several sets of arrays into one, each name prefixed with its owner's. */
export function nest(owners: Readonly<Record<string, Arrays>>): Arrays {
  return Object.fromEntries(
    Object.entries(owners).flatMap(([owner, arrays]) =>
      Object.entries(arrays).map(([name, array]) => [`${owner}.${name}`, array]),
    ),
  );
}

/** One owner's arrays, back out of `nest`. */
export function unnest<Owned extends Arrays>(arrays: Arrays, owner: string): Owned {
  const owned = Object.entries(arrays).filter(([name]) => name.startsWith(`${owner}.`));
  return Object.fromEntries(owned.map(([name, array]) => [name.slice(owner.length + 1), array])) as Owned;
}
