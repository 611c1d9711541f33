import { join } from "node:path";
import { z } from "zod";
import { Draft } from "../../base/atomic.ts";
import { isUri } from "../../base/machine.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { checkpoint, type EngineOptions, engineFields, noting, type RunOptions, runFields } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { tidied } from "../../dataset/cleaning.ts";
import { type ReadOptions, readFields } from "../../dataset/events.ts";
import { countExamples, type ExampleCounts, labelForTraining } from "../../dataset/examples/label.ts";
import { isExample, labelValue, readRows, roleOf } from "../../dataset/examples/rows.ts";
import { exampleRoles, inferExampleRules, type LabelOptions, labelFields } from "../../dataset/examples/rules.ts";
import { asOf, splitExamples } from "../../dataset/examples/split.ts";
import { openWithRoles, type Roles } from "../../dataset/roles.ts";
import { type ParsedSplit, type Split, splitField } from "../../dataset/splits.ts";
import { withEngine } from "../../engine/open.ts";
import { select } from "../../engine/query.ts";
import { when } from "../../expr/conditions.ts";
import { columnsOf } from "../../expr/tree.ts";
import { checkOutputPath } from "../../features/outputs.ts";
import { KIND_OF_MEANING, MEANINGS } from "../../io/meanings.ts";
import { nameGiver } from "../../io/names.ts";
import { queried } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";
import { draftTable } from "../../io/write.ts";
import { settleRoles } from "../shared/intake.ts";
import type { CommonOptions } from "../shared/options.ts";

export interface PrepareOptions
  extends ReadOptions,
    LabelOptions,
    Pick<CommonOptions, "kinds">,
    RunOptions,
    EngineOptions {
  readonly task?: "click";
  /** The folder for train.parquet, validation.parquet and test.parquet. */
  readonly out: string;
  /** By default by time where there is a time column, and otherwise at random. */
  readonly split?: Split;
  /** Also writes the rows that are no examples, such as views, with a null label, for history features to count. */
  readonly keepEvents?: boolean;
}

const PARTS = ["train", "validation", "test"] as const;

export interface Prepared extends ExampleCounts {
  readonly split: ParsedSplit;
  readonly parts: Readonly<Record<(typeof PARTS)[number], ExampleCounts & { readonly file: string }>>;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

const prepareOptions = z.strictObject({
  ...readFields,
  ...labelFields,
  ...runFields,
  ...engineFields,
  task: z.literal("click").optional(),
  out: z.string().min(1),
  split: splitField,
  kinds: z
    .record(
      z.string(),
      z.enum(MEANINGS).transform((meaning) => KIND_OF_MEANING[meaning]),
    )
    .optional(),
  keepEvents: z.boolean().default(false),
});

export async function prepareExamples(source: Source, given: PrepareOptions): Promise<Prepared> {
  const options = parseOptions(prepareOptions, given, 'options for the task "click"');
  const fileOf = (part: string) =>
    isUri(options.out) ? `${options.out.replace(/\/$/, "")}/${part}.parquet` : join(options.out, `${part}.parquet`);
  for (const part of PARTS) checkOutputPath(fileOf(part), [source], { engine: options.engine });
  const run = noting(options);
  return withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const givenFiles = await openWithRoles(engine, queried(source, options), options, run);
    const find = (columns: Roles) => exampleRoles(engine, givenFiles, { ...options, columns });
    const { roles, corrections } = await settleRoles(engine, givenFiles, { find }, options, run);
    const files = await tidied(engine, givenFiles, roles, run);
    const rules = await inferExampleRules(
      engine,
      files,
      { ...options, columns: { ...options.columns, ...corrections } },
      run,
    );
    if (rules.labelling.by === "negatives" && !options.negatives && !options.task)
      run.onNote(
        `These are examples for a click model. For the split of top-N lists, add ${option("task", "recommend")}.`,
      );
    const { table, ...counts } = await labelForTraining(
      engine,
      await readRows(engine, files, rules, () => true, run),
      rules,
      run,
    );
    const {
      split,
      validation: [first],
      test,
    } = await splitExamples(engine, table, rules, options.split, run, 1);
    // Validation is trained on before the test, so its labels too must be known by then.
    const tables = {
      train: first.known,
      validation: split.dates ? asOf(engine, first.unseen, split.dates[1]) : first.unseen,
      test: test.unseen,
    };

    const isFunnel = rules.labelling.by === "funnel";
    const columns = {
      ...columnsOf(rules.schema),
      ...(isFunnel && !rules.roles.session && { [nameGiver(Object.keys(rules.schema))("session")]: roleOf.session }),
      [rules.label]: labelValue(rules),
      ...((rules.roles.known || (isFunnel && rules.roles.time)) && { [rules.known]: when(isExample, roleOf.known) }),
    };
    const parts: [string, ExampleCounts & { file: string }][] = [];
    await Draft.with(async (draft) => {
      for (const part of PARTS) {
        await checkpoint(run, { stage: "Writing", done: parts.length, total: PARTS.length });
        await draftTable(
          draft,
          engine,
          select(engine, tables[part], columns, options.keepEvents ? undefined : isExample),
          fileOf(part),
        );
        parts.push([part, { file: fileOf(part), ...(await countExamples(engine, tables[part])) }]);
      }
    }, run.signal);
    const open = parts.reduce((left, [, { examples }]) => left - examples, counts.examples);
    if (open > 0)
      run.onNote(`Skipped ${counted(open, "example")} whose label was not yet known when the next part starts.`);
    return { ...counts, split, parts: Object.fromEntries(parts) as Prepared["parts"], notes: run.notes };
  });
}
