import { RecsmithError } from "../base/errors.ts";
import { machineMemory } from "../base/machine.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { GPU_WORK, preferCpu } from "../compute/device.ts";
import { WORKSPACE_BYTES } from "../compute/workspace.ts";
import type { Cost } from "./model.ts";

interface Fittable<Options, Data, Fitted> {
  cost(data: Data, options: Options): Cost;
  fit(data: Data, options: Options, run: Run): Promise<Fitted>;
}

/** Less work than this is done before another thread has started. */
const SMALL_WORK = 1e9;

/** Refuses a model that would not fit in memory. */
export function checkRoom(name: string, { bytes, option: size }: Cost): void {
  const room = Math.min(WORKSPACE_BYTES, machineMemory());
  if (bytes <= room) return;
  const gigabytes = (count: number) => `${(count / 2 ** 30).toFixed(1)} GB`;
  const remedy = size
    ? `Lower it with ${option("model", name)} ${option("options", { [size]: "N" })}, or train`
    : "Train";
  throw new RecsmithError(
    `${name} would need about ${gigabytes(bytes)} of memory, and a model may take ${gigabytes(room)}. ${remedy} on fewer rows.`,
  );
}

export async function fitModel<Options, Data, Fitted>(
  name: string,
  model: Fittable<Options, Data, Fitted>,
  data: Data,
  options: Options,
  run: Run,
): Promise<Fitted> {
  const cost = model.cost(data, options);
  checkRoom(name, cost);
  const placed = cost.work < GPU_WORK ? preferCpu(run) : run;
  return model.fit(data, options, cost.work < SMALL_WORK ? { ...placed, threads: 1 } : placed);
}
