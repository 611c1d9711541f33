import { z } from "zod";
import type { Writable } from "../base/arrays.ts";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { checkReplaceable } from "../base/folder.ts";
import { mapValues } from "../base/grouping.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, noting, type Run } from "../base/run.ts";
import { SIDES } from "../data/attributes/key.ts";
import { hasColumn, type Sheet } from "../data/read/sheets.ts";
import type { Source } from "../data/read/source.ts";
import { openWithRoles } from "../data/roles.ts";
import { withEngine } from "../engine/open.ts";
import type { Changes } from "../intake/changes.ts";
import { scrubStores } from "../intake/intake.ts";
import { rankers } from "../models/rankers.ts";
import { raters } from "../models/raters.ts";
import { retrievers } from "../models/retrievers.ts";
import { type Contents, MODEL_FORMAT, readReport, writeContents } from "../recommender/folder.ts";
import { TWO_STAGE } from "../recommender/lists/contents.ts";
import { ruleFields } from "../recommender/lists/rules/rules.ts";
import { load, Recommender, TASKS, type TaskName, type TrainingReport } from "../recommender/recommender.ts";
import { leaveJournal, removeJournal } from "../tune/journal.ts";
import { trainClicks } from "./click/task.ts";
import { checkForCluster } from "./cluster.ts";
import { checkNotCollapsed } from "./collapse.ts";
import { journalPath } from "./contest.ts";
import { readForTraining } from "./intake.ts";
import { trainLists } from "./lists/task.ts";
import { type Settled, type TrainOptions, trainOptions } from "./options.ts";
import { trainRatings } from "./rating.ts";
import { toldOf, withReused } from "./reuse.ts";

/** Each task's models, and the options that it alone takes. */
const TRAINERS = {
  recommend: {
    train: trainLists,
    models: { ...retrievers, [TWO_STAGE]: { options: z.strictObject({}) } },
    own: {
      repeats: "--repeats",
      k: "-k",
      sample: "--sample",
      ...mapValues(ruleFields, (_, name) => `--${name.replace("atMost", "at-most")}`),
    },
  },
  click: {
    train: trainClicks,
    models: rankers,
    own: { funnel: "--funnel", negatives: "--negatives" },
  },
  rating: { train: trainRatings, models: raters, own: {} },
} as const;

/** Trains a model on an event log or a labelled table. Its `report` has the held-out metrics and all that was assumed. */
export async function train<Task extends TaskName = TaskName>(
  source: Source,
  given: TrainOptions<Task> = {},
): Promise<Recommender<Task>> {
  const { contents, changes, isWhole } = await trainContents(source, given);
  return isWhole ? new Recommender(contents, changes) : load(given.out as string);
}

/** As `train`, but gives only the report. With `engine`, the users' events then never come into memory. */
export async function trainFolder<Task extends TaskName = TaskName>(
  source: Source,
  given: TrainOptions<Task> & { readonly out: string },
): Promise<TrainingReport<Task>> {
  parseOptions(z.looseObject({ out: z.string() }), given, "options");
  return (await trainContents(source, given)).contents.report as TrainingReport<Task>;
}

async function trainContents(
  source: Source,
  given: TrainOptions,
): Promise<{ contents: Contents; changes: Changes; isWhole: boolean }> {
  const { options, reused } = await withReused(parseOptions(trainOptions, given, "options"));
  if (options.options && !options.model) throw new UsageError("Options belong to one model. Name it with --model.");
  const named = namedTask(options, reused);
  if (named && options.model) {
    const models: Readonly<Record<string, { options: z.ZodType }>> = TRAINERS[named].models;
    parseOptions(models[options.model].options, options.options ?? {}, `options for ${options.model}`);
  }
  if (!options.features && Object.keys(options.tables).some((name) => !SIDES.some((side) => side === name)))
    throw new UsageError("Tables other than --items and --users are joined by a plan. Give it with --config.");
  if ((options.textModel || options.imageModel || options.split?.by === "items") && !options.tables.items)
    throw new UsageError("Pretrained models and a split by items need a catalogue. Give it with --items.");
  checkForCluster(options, named, reused);
  if (options.out) await checkReplaceable(options.out, MODEL_FORMAT);

  const run = noting(options);
  return withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const files = await openWithRoles(engine, source, options, run);
    const task = named ?? guessTask(files, options, run);
    checkForCluster(options, task, reused);
    const isAls = engine.cluster && task === "recommend" && !options.model && !reused;
    if (isAls) run.onNote("On Spark, lists come from als.");
    const { sheets, columns, intake, exported, changes } = await readForTraining(
      { engine, task, options, reused, run },
      files,
    );
    const settled = { ...options, columns, changes, ...(isAls && { model: "als" as const }) };
    const { spilled, ...trained }: Contents & { spilled?: Writable } = await TRAINERS[task].train(
      engine,
      sheets,
      settled,
      run,
      reused as never,
    );
    const contents = {
      ...trained,
      settings: { ...trained.settings, intake },
      ...(exported && followsEvents(trained) && { exported }),
      report: { ...trained.report, told: toldOf(options) },
    } as Contents;
    if (options.out) {
      const replaced = options.force ? undefined : await earlierReport(options.out);
      if (replaced) checkNotCollapsed(options.out, replaced, contents.report as TrainingReport);
      await checkpoint(run, { stage: "Saving" });
      await writeContents(options.out, contents, { changes, spilled, signal: run.signal });
      await removeJournal(journalPath(options.out));
    }
    await scrubStores(options.store, [options.out, options.reuse], run);
    return { contents, changes, isWhole: !spilled };
  }).catch(async (error) => {
    await leaveJournal(journalPath(options.out), run);
    throw error;
  });
}

/** Whether live events change what it answers. */
const followsEvents = (contents: Contents): boolean =>
  contents.task !== "click" || contents.plan.settings.ledgers.length > 0;

/** Undefined if the folder has no model that can be read, and so none to protect. */
function earlierReport(folder: string): Promise<TrainingReport | undefined> {
  return readReport(folder).catch((error) => {
    if (error instanceof RecsmithError) return undefined;
    throw error;
  });
}

/** The first task that all the options suit, or undefined if they say nothing. */
function namedTask(options: Settled, reused: Contents | undefined): TaskName | undefined {
  const suited = (test: (task: TaskName) => boolean) => TASKS.filter(test);
  const signs = [
    options.task && { flag: `--task ${options.task}`, tasks: [options.task] },
    reused && { flag: "the model of --reuse", tasks: [reused.task] },
    options.model && {
      flag: `--model ${options.model}`,
      tasks: suited((task) => `${options.model}` in TRAINERS[task].models),
    },
    options.kinds && Object.keys(options.tables).length === 0
      ? { flag: "--kinds", tasks: suited((task) => task === "click") }
      : undefined,
    options.split?.by === "items"
      ? { flag: "--split items", tasks: suited((task) => task === "recommend") }
      : undefined,
    options.columns?.label ? { flag: "--columns label", tasks: suited((task) => task === "click") } : undefined,
    ...TASKS.flatMap((task) =>
      Object.entries(TRAINERS[task].own).map(([name, flag]) =>
        options[name as keyof Settled] ? { flag, tasks: [task] } : undefined,
      ),
    ),
  ].filter((sign) => typeof sign === "object");
  const [task] = suited((one) => signs.every(({ tasks }) => tasks.includes(one)));
  if (task === "rating" && options.features) throw new UsageError("Rating models take no --config.");
  if (task) return signs.length > 0 ? task : undefined;
  throw new UsageError(
    `${signs.map(({ flag, tasks }) => `${flag} is for the task "${tasks.join('" or "')}"`).join(", and ")}. Leave one out.`,
  );
}

function guessTask([first]: readonly Sheet[], { columns }: Settled, run: Run): TaskName {
  if (columns?.label === null || !hasColumn(first, "label")) return "recommend";
  run.onNote('There is a label column, so the task is "click". Change with --task.');
  return "click";
}
