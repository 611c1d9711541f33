// Which task a training is for.

import { UsageError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import type { InputFile } from "../io/input-files.ts";
import type { Registry } from "../models/registry.ts";
import { TWO_STAGE } from "../pipeline/model.ts";
import type { TrainingOptions } from "./shared/options.ts";
import { TASK_NAMES, TASKS } from "./table.ts";
import type { Contents, Task } from "./task.ts";

/** The first task that all the options suit, or undefined if they say nothing. */
export function namedTask(
  options: TrainingOptions,
  reused: Contents | undefined,
  registry: Registry,
): Task | undefined {
  const { task, named, isTwoStage } = options;
  const signs: { given: string; tasks: readonly string[] }[] = [];
  if (task) signs.push({ given: option("task", task), tasks: [task] });
  if (reused) signs.push({ given: `the model of ${option("reuse")}`, tasks: [reused.task] });
  for (const model of isTwoStage ? [TWO_STAGE] : named.map((one) => one.model))
    signs.push({
      given: option("model", model),
      tasks: TASK_NAMES.filter((name) => model in TASKS[name].models(registry)),
    });
  for (const name of TASK_NAMES)
    for (const given of TASKS[name].ownOptions(options)) signs.push({ given, tasks: [name] });
  if (signs.length === 0) return undefined;
  const suited = TASK_NAMES.find((name) => signs.every(({ tasks }) => tasks.includes(name)));
  if (suited) return TASKS[suited];
  throw new UsageError(
    `${signs.map(({ given, tasks }) => `${given} is for the task "${tasks.join('" or "')}"`).join(", and ")}. Leave one out.`,
  );
}

export function guessTask([first]: readonly InputFile[], options: TrainingOptions, run: Run): Task {
  for (const name of TASK_NAMES) {
    const reason = TASKS[name].recognizes?.(first, options);
    if (!reason) continue;
    run.onNote(`${reason}, so the task is "${name}". Change with ${option("task")}.`);
    return TASKS[name];
  }
  return TASKS[TASK_NAMES[0]];
}
