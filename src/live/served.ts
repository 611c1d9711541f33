// A folder, of a model or a fitted plan, as it is served. Nothing here changes with the log.

import { readFolder, readHeading } from "../base/folder.ts";
import { listed, quoted } from "../base/words.ts";
import { type Label, labeller } from "../data/labels.ts";
import { plainName } from "../data/read/sheets.ts";
import { type FoundRoles, type Role, usualNames } from "../data/roles.ts";
import { type Exprs, nodesOf, tainted } from "../expr/rewrite.ts";
import type { Expr } from "../expr/tree.ts";
import { timeInput } from "../features/inputs.ts";
import { isHistory } from "../features/nodes.ts";
import { FEATURES_FORMAT, type State, unpackState, visible } from "../features/state.ts";
import type { ClickContents } from "../recommender/click/contents.ts";
import { Predictor } from "../recommender/click/predictor.ts";
import { type Deleted, type Intake, readDeleted } from "../recommender/deleted.ts";
import { readContents } from "../recommender/folder.ts";
import type { ListContents } from "../recommender/lists/contents.ts";
import { Lists } from "../recommender/lists/lists.ts";
import { FROZEN_SIGNALS } from "../recommender/lists/ranking/signals.ts";
import type { RatingContents } from "../recommender/rating/contents.ts";
import { Estimator } from "../recommender/rating/estimator.ts";
import type { TaskName } from "../recommender/recommender.ts";
import type { EventEntry } from "../store/entries.ts";
import { periodOf } from "./clock.ts";
import { Feed } from "./feed.ts";
import { Form } from "./form.ts";
import { type Files, filesOfHistories, filesOfTail, ratingLabel } from "./seam.ts";

export interface Served {
  /** The start of the folder's checksum. */
  readonly id: string;
  readonly task: TaskName | "features";
  readonly form: Form;
  readonly files: Files;
  readonly intake?: Intake;
  /** As the folder lists them. */
  readonly deleted: Deleted;
  /** What no live event changes, in sentences. */
  readonly frozen: readonly string[];
  readonly feed?: Feed;
  readonly ranking?: { readonly lists: Lists; readonly period: number; labelOf(row: EventEntry["row"]): Label };
  readonly predictor?: Predictor | Estimator;
}

type Parts = Omit<Served, "id" | "task" | "intake" | "deleted">;

export const idOf = (checksum: string): string => checksum.slice(0, 12);

export async function openServed(folder: string): Promise<Served> {
  const heading = await readHeading(folder);
  const read = async (): Promise<Omit<Served, "id" | "deleted">> => {
    if (heading?.holds === FEATURES_FORMAT.holds)
      return { task: "features", ...ofPlan(unpackState(await readFolder(folder, FEATURES_FORMAT))) };
    const contents = await readContents(folder);
    const parts =
      contents.task === "recommend"
        ? ofLists(contents)
        : contents.task === "click"
          ? ofClicks(contents)
          : ofRatings(contents);
    return { task: contents.task, intake: contents.settings.intake, ...parts };
  };
  const served = await read();
  if (!heading || (await readHeading(folder))?.checksum !== heading.checksum) return openServed(folder);
  return { id: idOf(heading.checksum), deleted: await readDeleted(folder), ...served };
}

function ofLists(contents: ListContents): Parts {
  const { settings, histories, ranker } = contents;
  const lists = new Lists(contents);
  const plan = lists.reranker?.candidates.planned?.state;
  const [form, labelOf] = [new Form(settings.roles, plan?.settings), labeller(settings.roles, settings.rules)];
  const signals = FROZEN_SIGNALS.filter((name) => (ranker?.features as string[] | undefined)?.includes(name));
  return {
    form,
    files: filesOfHistories(histories, (row) => labelOf(form.named(row)), lists.world.userIndex),
    ranking: { lists, period: periodOf(lists.world), labelOf: (row) => labelOf(form.named(row)) },
    feed: plan && new Feed(plan, form, []),
    frozen: [
      "What the retrievers know of items, and the popular or trending list for strangers, stay as trained.",
      ...frozenBecause("they are worked out over all users", signals),
      ...(plan ? frozenIn(plan, []) : []),
    ],
  };
}

/** A label that training derives from a whole session, or from rows that it draws, cannot be sent. */
function ofClicks(contents: ClickContents): Parts {
  const { labelling, roles, label, known } = contents.settings.rules;
  const form = new Form(roles, contents.plan.settings);
  const withheld = { column: [], funnel: [label, known], negatives: Object.keys(contents.plan.settings.inputs) }[
    labelling.by
  ];
  return { ...fed(contents.plan, form, withheld), predictor: new Predictor(contents) };
}

function ofRatings(contents: RatingContents): Parts {
  const predictor = new Estimator(contents);
  return {
    form: new Form(contents.settings.roles),
    files: filesOfHistories(contents.histories, ratingLabel, predictor.userIndex as ReadonlyMap<string, number>),
    predictor,
    frozen: ["Predicted ratings stay as trained. Events are stored for the next training."],
  };
}

function ofPlan(plan: State): Parts {
  const { inputs, columns } = plan.settings;
  const columnOf = (input: string) => `${columns[input] ?? input}`;
  const inputFor = (role: Role) =>
    role === "time"
      ? timeInput(inputs, plan.exprs)
      : usualNames(role).flatMap((usual) =>
          Object.keys(inputs).filter((input) => [input, columnOf(input)].map(plainName).includes(usual)),
        )[0];
  const found = (["user", "item", "time"] as const).flatMap((role) =>
    [inputFor(role) ?? []].flat().map((input) => [role, columnOf(input)]),
  );
  return fed(plan, new Form(Object.fromEntries(found) as FoundRoles, plan.settings), []);
}

function fed(plan: State, form: Form, withheld: readonly string[]): Parts {
  const feed = new Feed(plan, form, withheld);
  return {
    form,
    feed,
    files: filesOfTail(plan.tail, feed.horizon, (row) => feed.cellsOf(row)),
    frozen: frozenIn(plan, withheld),
  };
}

function frozenIn({ exprs }: State, withheld: readonly string[]): string[] {
  const outputs: Exprs = visible(exprs);
  const having = (test: (expr: Expr) => boolean) => {
    const found = tainted(outputs, test);
    return Object.keys(outputs).filter((name) => found.has(outputs[name]));
  };
  const isWithheld = ({ op, param }: Expr) => op === "column" && withheld.includes(param as string);
  return [
    ...frozenBecause(
      "only training can work out their labels",
      having((expr) => isHistory(expr) && nodesOf([expr]).some(isWithheld)),
    ),
    ...frozenBecause(
      "the tables that they join stay as fitted",
      having(({ op }) => op === "attribute"),
    ),
  ];
}

const frozenBecause = (reason: string, names: readonly string[]): string[] =>
  names.length > 0 ? [`Frozen until the next training, since ${reason}: ${listed(names.map(quoted))}.`] : [];
