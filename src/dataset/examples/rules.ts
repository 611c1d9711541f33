// How a file becomes examples. Training works the rules out, and a model keeps them for the files that it meets later.

import { z } from "zod";
import { RecsmithError, UsageError } from "../../base/errors.ts";
import { columnOption, option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Kind, Schema } from "../../expr/tree.ts";
import {
  type ColumnRef,
  describeReading,
  findColumn,
  hasColumn,
  type InputFile,
  isHeaderless,
  labelOf,
  plainName,
} from "../../io/input-files.ts";
import { type Guess, guessKinds } from "../../io/kinds.ts";
import type { LabelRules } from "../labels.ts";
import {
  byNames,
  describeRoles,
  type FoundRoles,
  findRoles,
  ROLE_KINDS,
  ROLES,
  type Role,
  type Roles,
  type Sought,
} from "../roles.ts";
import { findGrades, type Grades } from "./grades.ts";

export interface Negatives {
  /** For each positive. Default 4. */
  readonly count?: number;
  /** Default "uniform". */
  readonly by?: "uniform" | "popularity";
}

export interface LabelOptions {
  /** Two event types. The first on an item in a session is an example, which is positive if the second follows. */
  readonly funnel?: readonly [string, string];
  /** For a log with only positives: pairs each with items that its user has no event with. */
  readonly negatives?: Negatives;
}

export const labelFields = {
  funnel: z
    .tuple([z.string().min(1), z.string().min(1)], "expected two event types, such as cart,purchase")
    .refine(([first, second]) => first !== second, "the two event types must differ")
    .optional(),
  negatives: z
    .strictObject({
      count: z.int().min(1).max(100).default(4),
      by: z.enum(["uniform", "popularity"]).default("uniform"),
    })
    .optional(),
};

export type Labelling =
  | { readonly by: "column" }
  | { readonly by: "funnel"; readonly steps: readonly [string, string] }
  | { readonly by: "negatives"; readonly negatives: Required<Negatives>; readonly labelRules: LabelRules };

export interface ExampleRules {
  readonly labelling: Labelling;
  readonly roles: FoundRoles;
  /** The columns that features may read, the label and its time aside, and where each is in a file. */
  readonly schema: Schema;
  readonly from: Readonly<Record<string, ColumnRef>>;
  /** The names under which features find the label, and the time at which it became known. */
  readonly label: string;
  readonly known: string;
  /** Absent if the label is binary. */
  readonly grades?: Grades;
  /** Whether rows compete within requests, which the `query` role names. */
  readonly hasRequests?: boolean;
  /** If training had no header, every column's name, in order. */
  readonly positions?: readonly string[];
}

interface Given extends LabelRules, z.output<z.ZodObject<typeof labelFields>> {
  readonly columns?: Roles;
  /** The columns to read. By default all, each of the kind that it looks or that `kinds` gives. */
  readonly inputs?: Schema;
  readonly kinds?: Readonly<Record<string, Kind | undefined>>;
}

const SOUGHT: Readonly<Record<Labelling["by"], Sought>> = {
  column: {
    needed: ["label"],
    optional: ["user", "item", "time", "session", "known", "query", "position", "weight", "id"],
  },
  funnel: { needed: ["user", "item", "event"], optional: ["time", "session", "id"] },
  negatives: { needed: ["user", "item"], optional: ["time", "event", "rating", "weight", "session", "id"] },
};

/** The roles without which a file cannot be labelled. */
export const neededRoles = ({ labelling, roles }: ExampleRules): Role[] => [
  ...SOUGHT[labelling.by].needed,
  ...(roles.time ? ["time" as const] : []),
];

/** The inputs that a row has only once it has been shown, and that its own features must therefore not read. */
export function hindsightInputs({ labelling, roles, from, label, known }: ExampleRules): string[] {
  const places = labelling.by === "column" ? [roles.position, roles.weight] : [];
  return [label, known, ...Object.keys(from).filter((name) => places.includes(`${from[name]}`))];
}

/** Where labels come from, and the roles that go with that. */
export async function exampleRoles(
  engine: Engine,
  files: readonly InputFile[],
  given: Omit<Given, "inputs" | "kinds">,
): Promise<{ labelling: Labelling; roles: FoundRoles; sought: Sought }> {
  const guesses = await guessKinds(engine, files);
  const labelling = await chooseLabelling(engine, files, given, guesses);
  const sought = SOUGHT[labelling.by];
  // A column named "time" that says "morning" or 17 is a feature like any other.
  const columns = labelling.by === "column" ? withRowWeight(files, given.columns) : (given.columns ?? {});
  const found = await findRoles(engine, files, columns, sought);
  const isOther = guesses.some(({ name, kind }) => name === found.time && kind !== "time") && labelling.by === "column";
  const { time: _, ...untimed } = found;
  const roles = isOther && !given.columns?.time && plainName(`${found.time}`) === "time" ? untimed : found;
  return { labelling, roles, sought };
}

/** Beside a label, a quantity is a feature. So is a plain "weight", unless the rows are impressions. */
function withRowWeight(files: readonly InputFile[], columns: Roles = {}): Roles {
  if (columns.weight !== undefined) return columns;
  const hasRequests = columns.query === undefined ? byNames(files)("query").flat().length > 0 : columns.query !== null;
  const usual = ["sampleweight", "rowweight", "exampleweight", ...(hasRequests ? ["weight"] : [])];
  const [weight = null] = usual.flatMap((plain) => files[0].names.filter((name) => plainName(name) === plain));
  return { ...columns, weight };
}

export async function inferExampleRules(
  engine: Engine,
  files: readonly InputFile[],
  given: Given,
  run: Run,
): Promise<ExampleRules> {
  const guesses = await guessKinds(engine, files);
  const { labelling, roles } = await exampleRoles(engine, files, given);
  run.onNote(describeReading(files));
  run.onNote(describeRoles(roles));

  const inputs = given.inputs
    ? declaredInputs(files[0], guesses, given.inputs, roles)
    : guessedInputs(files[0], guesses, roles, given.kinds);
  const [label, known] = [roles.label ?? "label", roles.known ?? "known_at"].map(
    (name) => inputs.find(({ from }) => plainName(`${from}`) === plainName(name))?.name ?? name,
  );
  const others = inputs.filter(({ name }) => name !== label && name !== known);
  const extra = given.inputs ? [] : files.flatMap(({ names }) => names.filter((name) => !hasColumn(files[0], name)));
  if (extra.length > 0)
    run.onNote(`Not used, since ${files[0].label} lacks them: ${listed([...new Set(extra)].map(quoted))}.`);
  const replaced = labelling.by === "column" ? undefined : [label, known].find((name) => hasColumn(files[0], name));
  if (replaced) run.onNote(`The file's own column ${quoted(replaced)} is not used: labels come from its events.`);
  const grades = labelling.by === "column" ? await findGrades(engine, files, `${roles.label}`, run) : undefined;
  if (grades)
    run.onNote(
      `Column ${quoted(`${roles.label}`)} runs from ${grades.low} to ${grades.high}, so the model predicts its expected value. A row above its mean, ${grades.mean}, counts as positive. Name another label with ${columnOption("label")}.`,
    );
  return {
    labelling,
    roles,
    grades,
    schema: Object.fromEntries(others.map(({ name, kind }) => [name, kind])),
    from: Object.fromEntries(others.map(({ name, from }) => [name, from])),
    label,
    known,
    positions: isHeaderless(files[0]) ? files[0].names : undefined,
  };
}

async function chooseLabelling(
  engine: Engine,
  files: readonly InputFile[],
  { funnel, negatives, columns = {}, events, minRating }: Given,
  guesses: readonly Guess[],
): Promise<Labelling> {
  if ([funnel, negatives, columns.label].filter(Boolean).length > 1)
    throw new UsageError(
      `Labels come from one of ${option("funnel")}, ${option("negatives")} and ${columnOption("label")}. Give only one.`,
    );
  if (funnel) return { by: "funnel", steps: funnel };
  const sampled = labelFields.negatives.unwrap().parse(negatives ?? {});
  if (!negatives) {
    if ((await findRoles(engine, files, columns, { needed: [], optional: ["label"] })).label) return { by: "column" };
    const binary = guesses.filter((guess) => guess.binary).map(({ name }) => quoted(name));
    if (binary.length > 0) {
      throw new RecsmithError(
        `No label column was found in ${labelOf(files)}. If it is ${binary.length > 1 ? "among " : ""}${listed(binary)}, name it with ${columnOption("label")}. For a log of events, use ${option("funnel")} or ${option("negatives")}.`,
      );
    }
  }
  return { by: "negatives", negatives: sampled, labelRules: { events, minRating } };
}

type Input = Omit<Guess, "binary">;

/** An input that is named after a role, and is not in the file, is that role's column. */
function declaredInputs(file: InputFile, guesses: readonly Guess[], inputs: Schema, roles: FoundRoles): Input[] {
  const ofRole = (name: string) => (Object.hasOwn(roles, name) && roles[name as Role]) || name;
  return Object.entries(inputs).map(([name, kind]) => ({
    name,
    kind,
    from: guesses.find((guess) => guess.name === name)?.from ?? (hasColumn(file, name) ? name : ofRole(name)),
  }));
}

function guessedInputs(
  file: InputFile,
  guesses: readonly Guess[],
  roles: FoundRoles,
  kinds: Given["kinds"] = {},
): Input[] {
  const declared = new Map(Object.entries(kinds).map(([name, kind]) => [findColumn(file, name), kind]));
  return guesses.map(({ name, from, kind }, place) => {
    const role = ROLES.find((one) => roles[one] === from);
    return { name, from, kind: role ? ROLE_KINDS[role] : (declared.get(place) ?? kind) };
  });
}
