import { z } from "zod";
import { type Arrays, decodeArray, encodeArray } from "../base/arrays.ts";
import { mapValues } from "../base/grouping.ts";
import { type Run, runFields } from "../base/run.ts";
import { type Settings, type Space, settingAt } from "../base/space.ts";

/** By what it says, each check. One that fails rejects. */
export type Contract = Readonly<Record<string, () => Promise<void>>>;

export const runOn = (threads: number): Run => z.object(runFields).parse({ threads, device: "cpu" });

/** As a model folder would give them back. */
export const asStored = (arrays: Arrays): Arrays =>
  mapValues(mapValues(arrays, encodeArray), ({ type, bytes }) => decodeArray(type, new Uint8Array(bytes)));

export const endsOf = (space: Space): Settings[] =>
  [0, 1].map((place) => mapValues(space, (dimension) => settingAt(dimension, place)));
