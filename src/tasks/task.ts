// What a task is. Everything that differs between tasks is reached through this, and `table.ts` lists them.

import type { z } from "zod";
import type { Stored } from "../base/folder.ts";
import type { NotingRun, Run } from "../base/run.ts";
import type { EventSchema } from "../dataset/event-schema.ts";
import type { Changes } from "../dataset/intake/changes.ts";
import type { ExportIndex } from "../dataset/intake/exported.ts";
import type { Intake, Taken } from "../dataset/intake/intake.ts";
import type { Role } from "../dataset/roles.ts";
import type { ParsedSplit } from "../dataset/splits.ts";
import type { Engine } from "../engine/engine.ts";
import type { PlanState } from "../features/state.ts";
import type { InputFile } from "../io/input-files.ts";
import type { Source } from "../io/source.ts";
import type { Registry } from "../models/registry.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { Summary } from "../report/summary.ts";
import type { Cells, Edit } from "../store/entries.ts";
import type { Predictor } from "./predictor.ts";
import type { Distributions } from "./shared/distributions.ts";
import type { HeldOut } from "./shared/held-out.ts";
import type { Imported } from "./shared/imported.ts";
import type { LaterReading } from "./shared/later-events.ts";
import type { LaterOptions } from "./shared/later-options.ts";
import type { Masks } from "./shared/masks.ts";
import type { TrainingOptions } from "./shared/options.ts";

export interface Task<Own extends Contents = Contents, Model extends LoadedModel = LoadedModel> {
  /** By name, the models that it can train. */
  models(registry: Registry): Readonly<Record<string, { readonly options: z.ZodType }>>;
  /** Those of the given options that no other task takes, each as a message would name it. */
  ownOptions(options: TrainingOptions): string[];
  /** Why a file is for this task, if it is. Asked when the options do not say. */
  recognizes?(file: InputFile, options: TrainingOptions): string | undefined;
  /** Whether it has a use for the option `effort`, which says nothing of the task. */
  readonly takesEffort?: boolean;
  /** Refuses, before any work, what it cannot train. */
  checkOptions?(options: TrainingOptions, reused?: Own): void;

  /** Settles the files' roles, and takes in what a store and earlier folders add or delete. */
  read(training: Training<Own>, files: readonly InputFile[]): Promise<TrainingData>;
  train(training: Training<Own>, data: TrainingData): Promise<Own>;
  /** The retrievers and rankers that loading needs, any of which may be a plugin. */
  needs?(contents: Own): { readonly [Kind in "retrievers" | "rankers"]?: readonly string[] };
  /** `edits` are those of the catalogue since training. */
  load(contents: Own, registry: Registry, edits?: readonly Edit[]): Model;
  evaluate(
    engine: Engine,
    model: Model,
    source: Source,
    options: LaterOptions & LaterReading,
  ): Promise<BaseReport["test"]>;
  summary(report: NonNullable<Own["report"]>): Summary;

  /** A value for each row of a table, by its ordinal. */
  predict?(engine: Engine, model: Model, source: Source, options: LaterOptions & Run): Promise<Predicted>;
  /** Rows that the model was not trained on, with their features, for `importance` to shuffle. */
  heldOut?(engine: Engine, model: Model, source: Source, options: LaterOptions & LaterReading): Promise<HeldOut>;
  /** Checks the options of `evaluate` and `predict`. */
  readonly laterOptions: z.ZodType<LaterOptions & Run>;
  /** How a server takes its events. */
  events(model: Model): EventRules;
  /** The same without some users. */
  mask(contents: Own, masks: Masks): Own;
  /** Needed only if the contents are more than a description and named sets of arrays. */
  pack?(contents: Own): Stored<Description>;
  unpack?(stored: Stored<Description>): Own;
  /** What takes more than other names to bring a folder of an earlier format up to date. */
  upgrade?(contents: Own, registry: Registry): Promise<Own>;
}

export interface BaseReport {
  readonly task: string;
  readonly model: string;
  readonly seed: number;
  readonly split: ParsedSplit;
  readonly test: { readonly task: string };
  /** There if another library trained the trees. Nothing was then measured, so `test` is of no rows. */
  readonly imported?: Imported;
  /** The options that described the data, which `reuse` takes up again. */
  readonly told?: object;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

/** What is stored of a model besides its arrays. */
export interface Description<Own extends BaseReport = BaseReport> {
  readonly task: Own["task"];
  readonly settings: { readonly intake?: Intake };
  /** Absent while the model is under test. */
  readonly report?: Own;
}

export interface Contents<Own extends BaseReport = BaseReport> extends Description<Own> {
  /** The training files' rows, which a server must not count again. */
  readonly exported?: ExportIndex;
  /** Of its features in training. A model that has no features lacks them, as do folders of earlier formats. */
  readonly distributions?: Distributions;
}

export interface Training<Own extends Contents = Contents> {
  readonly engine: Engine;
  readonly registry: Registry;
  readonly options: TrainingOptions;
  readonly run: NotingRun;
  /** The earlier model whose choices are kept. */
  readonly reused?: Own;
}

export interface TrainingData extends Omit<Taken, "addedRoles"> {
  /** The option of that name, with what the data has corrected. */
  readonly columns: TrainingOptions["columns"];
  readonly changes: Changes;
}

/** A model makes lists, or predicts for rows. */
export interface LoadedModel {
  readonly pipeline?: Pipeline;
  readonly predictor?: Predictor;
}

export interface Predicted {
  readonly files: readonly InputFile[];
  readonly predictions: Float64Array;
}

export interface EventRules {
  readonly eventSchema: EventSchema;
  /** The roles that an event must have, and the types of event that training had. */
  readonly required?: readonly Role[];
  readonly types?: readonly string[];
  /** Throws if an event makes no sense for the model. */
  check?(row: Cells): void;
  /** The plan whose histories the events move on, and the inputs that they cannot give it. */
  readonly plan?: PlanState;
  readonly withheld?: readonly string[];
  /** What else no event changes, in sentences. */
  readonly frozen?: readonly string[];
}
