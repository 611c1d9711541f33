// Sums that keep their rounding error. Each takes three cells of an array.

/** A count, a sum, and what rounding has taken from that sum. */
export const NO_SUM = [0, 0, 0];

/** Knuth's two-sum. With the error kept, a sum has some 106 bits, and the order of the rows does not show in the first 53. */
export function addTo(cells: Float64Array, at: number, value: number): void {
  const before = cells[at + 1];
  const sum = before + value;
  const added = sum - before;
  cells[at + 1] = sum;
  cells[at + 2] += before - (sum - added) + (value - added);
}

export function addToEach(cells: Float64Array, places: Int32Array, values: Float64Array): void {
  // In a loop this short, the processor waits for many cells at once. The second then finds them in its cache.
  for (let row = 0; row < places.length; row++) cells[3 * places[row]] += Number(!Number.isNaN(values[row]));
  for (let row = 0; row < places.length; row++) if (values[row]) addTo(cells, 3 * places[row], values[row]);
}

export function addToOne(cells: Float64Array, values: Float64Array): void {
  let count = 0;
  for (let row = 0; row < values.length; row++) {
    if (Number.isNaN(values[row])) continue;
    count++;
    addTo(cells, 0, values[row]);
  }
  cells[0] += count;
}
