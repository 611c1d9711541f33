import { writeFileSync } from "node:fs";
import { gbdt } from "../../dist/models/ranking/gbdt/gbdt.js";
import { input, readArray, run, timed } from "../side.js";

function read(part) {
  const [values, labels] = ["", ".labels"].map((end) => readArray(Float32Array, `${input.data}.${part}${end}`));
  const { length } = labels;
  const column = (_, place) => ({ values: values.subarray(place * length, (place + 1) * length) });
  return { length, labels, columns: Array.from({ length: input.features }, column) };
}

const [training, test] = ["train", "test"].map(read);
const fields = training.columns.map(() => ({ type: "number", size: 1 }));
const { iterations, leaves, learningRate } = input;
const options = gbdt.options.parse({
  iterations,
  leaves,
  learningRate,
  leafRows: 20,
  penalty: 0,
  rowShare: 1,
  columnShare: 1,
});

function score(fitted) {
  const start = performance.now();
  const scores = gbdt.load(fitted, options).score(test);
  const scoringSeconds = (performance.now() - start) / 1000;
  writeFileSync(input.out, scores);
  return { scoringSeconds };
}

await timed(() => gbdt.fit({ fields, training }, options, run), score);
