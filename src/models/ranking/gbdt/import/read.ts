// A model file of either library, known by its first bytes.

import { RecsmithError } from "../../../../base/errors.ts";
import { listed, quoted } from "../../../../base/words.ts";
import { readLightGbm } from "./lightgbm.ts";
import { checkTrees, type ForeignModel, type Reading } from "./model.ts";
import { readXgBoost } from "./xgboost.ts";

/** What the libraries write besides, by how it starts in Latin-1. */
const OTHER_FORMATS: readonly (readonly [RegExp, string])[] = [
  [/^$/, "is empty"],
  [/^\{[LlIiU]/, "is in XGBoost's binary format, UBJSON"],
  [/^(binf|CONFIG-offset)/, "is in XGBoost's old binary format"],
  [/^\x80/, "is a Python pickle"],
  [/^(\s*\[|booster\[)/, "looks like a dump of XGBoost's trees, which lacks the objective and the base score"],
];

export function readForeignModel(bytes: Buffer, reading: Reading): ForeignModel {
  const head = bytes.toString("latin1", 0, 64);
  const read = /^tree\r?\n/.test(head) ? readLightGbm : /^\s*\{\s*"/.test(head) ? readXgBoost : undefined;
  if (!read) {
    const [, what = "is neither a LightGBM nor an XGBoost model"] =
      OTHER_FORMATS.find(([start]) => start.test(head)) ?? [];
    throw new RecsmithError(
      `${reading.label} ${what}. Write it with LightGBM's save_model("model.txt") or XGBoost's save_model("model.json").`,
    );
  }
  const model = read(bytes.toString(), reading);
  checkTrees(model, reading);
  const coded = model.features.filter(({ isCategory, levels }) => isCategory && !levels);
  if (coded.length > 0)
    reading.onNote(
      `The file has no values for the categories of ${listed(coded.map(({ name }) => quoted(name)))}, so each must come as the code that ${model.library} saw.`,
    );
  return model;
}
