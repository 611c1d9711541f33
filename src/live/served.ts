// A folder, of a model or a fitted plan, as it is served. Nothing here changes with the log.

import { readFolder, readHeading, savedAt } from "../base/folder.ts";
import { mapValues } from "../base/grouping.ts";
import { listed, quoted } from "../base/words.ts";
import { Form } from "../data/form.ts";
import { type Label, labeller, topType } from "../data/labels.ts";
import type { ValueReader } from "../data/read/value.ts";
import { valueReader } from "../data/read/value.ts";
import { ROLE_KINDS, type Role } from "../data/roles.ts";
import { type Exprs, nodesOf, tainted } from "../expr/rewrite.ts";
import type { Expr } from "../expr/tree.ts";
import { isHistory } from "../features/nodes.ts";
import { formOf } from "../features/roles.ts";
import { FEATURES_FORMAT, horizonOf, type State, unpackState, visible } from "../features/state.ts";
import type { Changes } from "../intake/changes.ts";
import { readFolderChanges } from "../intake/changes.ts";
import type { ExportIndex } from "../intake/exported.ts";
import type { Intake } from "../intake/intake.ts";
import type { ExportedRows } from "../intake/rows.ts";
import { NO_ROWS, rowsOfHistories, rowsOfIndex, rowsOfTail } from "../intake/rows.ts";
import type { ClickContents } from "../recommender/click/contents.ts";
import { Predictor } from "../recommender/click/predictor.ts";
import type { Contents } from "../recommender/folder.ts";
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

export interface Served {
  /** The start of the folder's checksum. */
  readonly id: string;
  /** When the folder was written, or copied here. */
  readonly savedAt: number;
  readonly task: TaskName | "features";
  readonly form: Form;
  /** For each role, from what is sent to what a file would have. */
  readonly readers: Readonly<Record<Role, ValueReader>>;
  readonly rows: ExportedRows;
  readonly intake?: Intake;
  /** As the folder lists them. */
  readonly changes: Changes;
  /** What no live event changes, in sentences. */
  readonly frozen: readonly string[];
  readonly feed?: Feed;
  readonly ranking?: { readonly lists: Lists; readonly period: number; labelOf(row: EventEntry["row"]): Label };
  readonly predictor?: Predictor | Estimator;
}

type Parts = Omit<Served, "id" | "savedAt" | "task" | "intake" | "changes" | "readers">;

export const idOf = (checksum: string): string => checksum.slice(0, 12);

export async function openServed(folder: string): Promise<Served> {
  const heading = await readHeading(folder);
  const read = async (): Promise<Parts & Pick<Served, "task" | "intake">> => {
    if (heading?.holds === FEATURES_FORMAT.holds) {
      const plan = unpackState(await readFolder(folder, FEATURES_FORMAT));
      return { task: "features", intake: plan.settings.intake, ...fed(plan, formOf(plan), [], plan.exported) };
    }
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
  return {
    id: idOf(heading.checksum),
    savedAt: await savedAt(folder),
    changes: await readFolderChanges(folder),
    readers: readersOf(served),
    ...served,
  };
}

function readersOf({ form, feed, intake, ranking, predictor }: Parts & Pick<Served, "intake">): Served["readers"] {
  const known = ranking?.lists.world ?? (predictor instanceof Estimator ? predictor : undefined);
  return mapValues(ROLE_KINDS, (kind, role): ValueReader => {
    const read = valueReader(
      kind,
      intake?.habits?.[role] ?? feed?.state.settings.habits[form.inputOf(role as Role) ?? ""],
    );
    const index = role === "user" ? known?.userIndex : role === "item" ? known?.itemIndex : undefined;
    return (given) => (typeof given === "string" && index?.has(given) ? given : read(given));
  }) as Served["readers"];
}

function ofLists(contents: ListContents & Contents): Parts {
  const { settings, histories, ranker, exported } = contents;
  const lists = new Lists(contents);
  const plan = lists.reranker?.candidates.planned?.state;
  const [form, labelOf] = [
    new Form(settings.roles, plan?.settings, ["event"]),
    labeller(settings.roles, settings.rules),
  ];
  const signals = FROZEN_SIGNALS.filter((name) => (ranker?.features as string[] | undefined)?.includes(name));
  return {
    form,
    rows: exported
      ? rowsOfIndex(exported, topType(settings.rules))
      : rowsOfHistories(histories, lists.world.userIndex, (row) => labelOf(form.named(row)), settings.intake?.files),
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
function ofClicks(contents: ClickContents & Contents): Parts {
  const { labelling, label, known } = contents.settings.rules;
  const predictor = new Predictor(contents);
  const withheld = { column: [], funnel: [label, known], negatives: Object.keys(contents.plan.settings.inputs) }[
    labelling.by
  ];
  return { ...fed(contents.plan, predictor.form, withheld, contents.exported), predictor };
}

function ofRatings(contents: RatingContents): Parts {
  const predictor = new Estimator(contents);
  return {
    form: new Form(contents.settings.roles),
    rows: NO_ROWS,
    predictor,
    frozen: ["Predicted ratings stay as trained. Events are stored for the next training."],
  };
}

function fed(plan: State, form: Form, withheld: readonly string[], exported: ExportIndex | undefined): Parts {
  const feed = new Feed(plan, form, withheld);
  const rows = exported ? rowsOfIndex(exported) : rowsOfTail(plan.tail, horizonOf(plan), (row) => feed.cellsOf(row));
  return { form, feed, rows, frozen: frozenIn(plan, withheld) };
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

/** What the folder says that this store does not: all deletions, and the edits of other stores. */
export const inheritedBy = ({ changes }: Served, store: string): Changes => ({
  deleted: changes.deleted,
  stores: changes.stores.filter((own) => own.store !== store),
});
