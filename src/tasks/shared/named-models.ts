// The models that the user named, each with its own options and search space.

import type { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { type Dimension, type Settings, settingAt, spaceField } from "../../base/space.ts";
import { listed, quoted } from "../../base/words.ts";
import { TWO_STAGE } from "../../pipeline/model.ts";
import type { NamedModel } from "../../tune/selection.ts";

type ByName = Readonly<Record<string, unknown>>;

interface Given {
  readonly model?: string | readonly string[];
  readonly sources?: readonly string[];
  readonly options?: ByName;
  readonly space?: ByName;
}

export interface ModelChoice {
  readonly isTwoStage: boolean;
  /** With two stages, the sources. */
  readonly named: readonly NamedModel[];
}

export function modelChoice({ model, sources, options, space }: Given): ModelChoice {
  const models = [model ?? []].flat();
  const isTwoStage = models.includes(TWO_STAGE) || sources !== undefined;
  if (isTwoStage && models.some((name) => name !== TWO_STAGE))
    throw new UsageError(
      `A two-stage model goes with no other ${option("model")}. Name its retrievers with ${option("sources")}.`,
    );
  const names = [...new Set(isTwoStage ? sources : models)];
  const isOne = typeof model === "string" && !isTwoStage;

  /** Those of a single model may be given without its name. */
  function byModel(name: "options" | "space", given: ByName = {}): ByName {
    const stray = Object.keys(given).find((key) => !names.includes(key));
    if (stray === undefined) return given;
    if (isOne) return { [model]: given };
    if (names.length === 0)
      throw new UsageError(
        `${option(name)} is for a model that is named. Name it with ${option(isTwoStage ? "sources" : "model")}.`,
      );
    throw new UsageError(
      `With a list of models, each key of ${option(name)} starts with one of ${listed(names)}, and ${quoted(stray)} does not.`,
    );
  }
  const settings = byModel("options", options);
  const spaces = byModel("space", space);
  const named = names.map((name) => ({
    model: name,
    options: (settings[name] ?? {}) as Settings,
    space: parseOptions(spaceField.optional(), spaces[name], `space for ${name}`),
  }));
  return { isTwoStage, named };
}

/** Refuses what the model would refuse in some trial. A range of an option that is a whole number is of whole numbers. */
export function checkedAgainst(schema: z.ZodType, { model, options, space }: NamedModel): NamedModel {
  parseOptions(schema, options, `options for ${model}`);
  function checked(given: Dimension, name: string): Dimension {
    if (name in options)
      throw new UsageError(`${quoted(name)} is in both ${option("options")} and ${option("space")}. Leave one out.`);
    const isWhole =
      "low" in given && !given.unit && !schema.safeParse({ ...options, [name]: given.low + 1e-3 }).success;
    const dimension = isWhole ? { ...given, integer: true } : given;
    const ends = "choices" in dimension ? dimension.choices : [0, 1].map((place) => settingAt(dimension, place));
    for (const end of ends) parseOptions(schema, { ...options, [name]: end }, `space for ${model}`);
    return dimension;
  }
  return { model, options, space: space && mapValues(space, checked) };
}
