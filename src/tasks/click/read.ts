import { RecsmithError } from "../../base/errors.ts";
import { columnOption } from "../../base/option-names.ts";
import { isGraded } from "../../dataset/examples/grades.ts";
import { exampleRoles } from "../../dataset/examples/rules.ts";
import type { Roles } from "../../dataset/roles.ts";
import { hasColumn, type InputFile } from "../../io/input-files.ts";
import { guessKinds } from "../../io/kinds.ts";
import { settleRoles, takeLog } from "../shared/intake.ts";
import type { Training, TrainingData } from "../task.ts";
import type { ClickContents } from "./contents.ts";

export async function readExamples(
  training: Training<ClickContents>,
  files: readonly InputFile[],
): Promise<TrainingData> {
  const { engine, options, run, reused } = training;
  const find = (columns: Roles) => exampleRoles(engine, files, { ...options, columns });
  const settled = await settleRoles(engine, files, { find, earlier: reused?.settings.rules.roles }, options, run);
  const { roles } = settled;
  if (options.store !== undefined && !roles.time)
    throw new RecsmithError(
      `Only times can tell which of the store's events a labelled table has already. Name their column with ${columnOption("time")}.`,
    );
  const isFree = (name: string) => !Object.values(roles).includes(name) && files.every((file) => hasColumn(file, name));
  const guesses = roles.user && roles.item ? [] : await guessKinds(engine, files);
  const otherIds = guesses.filter(({ name, kind }) => kind === "id" && isFree(name)).map(({ name }) => name);
  // The intake reads a label as yes or no. To it, a grade is a number like any other column's.
  const { label, ...unlabelled } = roles;
  const taken = label && (await isGraded(engine, files, label)) ? { ...settled, roles: unlabelled } : settled;
  return takeLog(training, files, taken, { isServedLive: Boolean(roles.time), otherIds });
}
