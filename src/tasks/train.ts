// Training, for any task: check the options, read, train and save.

import { z } from "zod";
import { MODEL_FORMAT, readModel } from "../artifact/folder.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { checkReplaceable } from "../base/folder.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, noting } from "../base/run.ts";
import { findAdapter } from "../compute/gpu/adapter.ts";
import { ATTRIBUTE_TABLES } from "../dataset/attributes/key.ts";
import { scrubStores } from "../dataset/intake/intake.ts";
import { openWithRoles } from "../dataset/roles.ts";
import type { ParsedSplit } from "../dataset/splits.ts";
import { withEngine } from "../engine/open.ts";
import { checkRunsOnCluster } from "../features/fit/fit.ts";
import { definition } from "../features/plan.ts";
import { withQueries } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { type Plugins, pluginsIn, registryWith } from "../models/plugins/plugins.ts";
import type { Registry } from "../models/registry.ts";
import { displayed } from "../report/display.ts";
import { leaveJournal, removeJournal } from "../tune/journal.ts";
import { journalPath } from "../tune/selection.ts";
import { guessTask, namedTask } from "./choose.ts";
import { readContents, writeContents } from "./contents.ts";
import { Recommender } from "./recommender.ts";
import { checkNotCollapsed } from "./shared/collapse.ts";
import { checkedAgainst } from "./shared/named-models.ts";
import { notOnSpark, type TrainingOptions, trainOptions } from "./shared/options.ts";
import { dataOptionsOf, measureAlike, queriesOf, withReused } from "./shared/reuse.ts";
import { summaryOf, TASK_NAMES, TASKS, type TaskName, type TrainingReport } from "./table.ts";
import type { BaseReport, Contents, Description, Task } from "./task.ts";
import type { ModelFor, NoPlugins, TaskFor, TrainOptions, WithMetrics } from "./train-options.ts";

/** Trains a model on an event log or a labelled table. Its `report` has the held-out metrics and all that was assumed. */
export async function train<
  Name extends TaskName = never,
  Own extends Plugins = NoPlugins,
  const Model extends ModelFor<Name, Own> = ModelFor<Name, Own>,
>(
  source: Source,
  given: TrainOptions<Name, Own, Model> = {} as never,
): Promise<Recommender<TaskFor<Name, Model, Own>> & WithMetrics<Own>> {
  const { contents, registry, changes } = await trainContents(source, given);
  return new Recommender<TaskFor<Name, Model, Own>>(contents, registry, changes) as never;
}

/** As `train`, but gives only the report. */
export async function trainFolder<
  Name extends TaskName = never,
  Own extends Plugins = NoPlugins,
  const Model extends ModelFor<Name, Own> = ModelFor<Name, Own>,
>(
  source: Source,
  given: TrainOptions<Name, Own, Model> & { readonly out: string },
): Promise<TrainingReport<TaskFor<Name, Model, Own>>> {
  parseOptions(z.looseObject({ out: z.string() }), given, "options");
  const { report } = (await trainContents(source, given)).contents;
  return displayed(report, () => summaryOf(report)) as TrainingReport<TaskFor<Name, Model, Own>>;
}

async function trainContents(input: Source, given: unknown) {
  const registry = registryWith(pluginsIn(given));
  const names = new Set(TASK_NAMES.flatMap((name) => Object.keys(TASKS[name].models(registry))));
  const parsed = parseOptions(trainOptions(TASK_NAMES, [...names], Object.keys(registry.retrievers)), given, "options");
  const reused = await readReused(parsed, registry);
  const { source, options } = withQueries(input, withReused(input, parsed, reused));
  const named = namedTask(options, reused, registry);
  checkOptions(options, named);
  const models = options.named.map((one) => checkedAgainst((named as Task).models(registry)[one.model].options, one));
  const split = withFolds(options);
  named?.checkOptions?.(options, reused);
  if (options.out) await checkReplaceable(options.out, MODEL_FORMAT);

  const run = noting(options);
  if (run.device === "gpu") await findAdapter();
  return withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const files = await openWithRoles(engine, source, options, run);
    const task = named ?? guessTask(files, options, run);
    if (!named) task.checkOptions?.(options);
    if (options.effort && !task.takesEffort)
      throw new UsageError(
        `${option("effort")} is for lists. Leave it out, and tune other models with ${option("trials")}.`,
      );
    const training = { engine, registry, options, run, reused };
    const data = await task.read(training, files);
    const { columns, intake, changes } = data;
    const trained = await task.train({ ...training, options: { ...options, columns, split, named: models } }, data);
    const report = {
      ...(trained.report as BaseReport),
      told: { ...dataOptionsOf(options), queries: queriesOf(source, options) },
    };
    const contents = { ...trained, settings: { ...trained.settings, intake }, report };
    if (options.out) {
      if (!options.force) await protectEarlier(options.out, report);
      await checkpoint(run, { stage: "Saving" });
      await writeContents(options.out, contents, { changes, signal: run.signal, onNote: run.onNote });
      await removeJournal(journalPath(options.out));
    }
    await scrubStores(options, [options.out, options.reuse], run);
    return { contents, registry, changes };
  }).catch(async (error) => {
    await leaveJournal(journalPath(options.out), run);
    throw error;
  });
}

/** All but its events, which may be most of it. */
async function readReused(
  { reuse, isTwoStage, named, trials }: TrainingOptions,
  registry: Registry,
): Promise<Contents | undefined> {
  if (reuse === undefined) return undefined;
  if (isTwoStage || named.length > 0 || trials)
    throw new UsageError(
      `${option("reuse")} keeps the earlier choices, so it goes with neither ${option("model")} nor ${option("trials")}.`,
    );
  return readContents(reuse, registry, (array) => !/^(histories|exported)\.|^ranker\.counters$/.test(array));
}

function withFolds({ split, folds = 1 }: TrainingOptions): ParsedSplit | undefined {
  if (folds === 1) return split;
  if (!split || split.by === "time") return { ...split, by: "time", folds };
  throw new UsageError(`${option("folds")} are periods of time, so they need ${option("split", { by: "time" })}.`);
}

function checkOptions(options: TrainingOptions, task: Task | undefined): void {
  const { features, tables } = options;
  if (!features && Object.keys(tables).some((name) => !ATTRIBUTE_TABLES.some((own) => own === name)))
    throw new UsageError(
      `Tables other than ${option("items")} and ${option("users")} are joined by a plan. Give it with ${option("features")}.`,
    );
  if ((options.textModel || options.imageModel || options.split?.by === "items") && !tables.items)
    throw new UsageError(`Pretrained models and a split by items need a catalogue. Give it with ${option("items")}.`);
  if (options.engine === undefined) return;
  for (const plan of [features, options.ranker?.features]) if (plan) checkRunsOnCluster(plan[definition]);
  if (options.store !== undefined) throw notOnSpark(option("store"), "Put the live events in the export.");
  if (features && !task)
    throw new UsageError(
      `On Spark, ${option("features")} is for clicks alone. Say so with ${option("task", "click")}.`,
    );
}

/** A folder with no model that can be read has none to protect. */
async function protectEarlier(folder: string, report: BaseReport): Promise<void> {
  const stored = await readModel<Description>(folder, () => false).catch((error) => {
    if (!(error instanceof RecsmithError)) throw error;
  });
  const earlier = stored?.content.report;
  if (earlier?.task === report.task)
    checkNotCollapsed(folder, summaryOf(earlier), summaryOf(report), measureAlike(earlier.told, report.told));
}
