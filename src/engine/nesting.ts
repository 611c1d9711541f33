// What nested data means, for a table and for a single row alike. A field of an object is a column with a dotted name. So is
// each key of a list of key–value pairs. A field of any other list's objects is a column of lists, until the list gives rows.

export const pathOf = (parent: string, key: string): string => (parent === "" ? key : `${parent}.${key}`);

/** How JSON text of an object, or of a list that may have objects, starts. */
export const NESTED_START = /^\s*(\{\s*["}]|\[\s*(\{\s*["}]|\]))/;

/** The fields that a pair's key may be in, each with the others that such a pair may have beside its "value". */
const PAIR_FIELDS: Readonly<Record<string, readonly string[]>> = {
  key: ["id", "display_key", "display_value"],
  name: [],
  attribute_code: [],
};

/** The field that has the key, if objects with these fields are key–value pairs. */
export const pairKeyAmong = (fields: readonly string[]): string | undefined =>
  Object.keys(PAIR_FIELDS).find(
    (key) =>
      fields.includes(key) &&
      fields.includes("value") &&
      fields.every((field) => [key, "value", ...PAIR_FIELDS[key]].includes(field)),
  );

/** Where a value is an object with a field for each type, as in { "int_value": 7 }. The first that is not null is the value. */
export const typedFieldsAmong = (fields: readonly string[]): string[] =>
  fields.filter((field) => /^(string|int|integer|long|float|double|number|bool|boolean)_?value$/i.test(field)).sort();

const MOST_FIELDS = 300;

/** The keys that become columns, in their order. Past the limit, those with a digit are taken for data such as ids, and of the rest the commonest stay. */
export function fieldsAmong(keys: readonly string[], countOf: (key: string) => number = () => 1): readonly string[] {
  if (keys.length <= MOST_FIELDS) return keys;
  const names = keys.filter((key) => !/\d/.test(key));
  const commonest = new Set(names.toSorted((a, b) => countOf(b) - countOf(a)).slice(0, MOST_FIELDS));
  return names.filter((key) => commonest.has(key));
}
