// A request as the pipeline takes it. The library, the server, parity and training all assemble theirs here.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import { listed, quoted } from "../base/words.ts";
import { plainName } from "../io/input-files.ts";
import { knownId } from "../io/value.ts";
import type { Inputs } from "../models/ranking/examples.ts";
import type { Blocked } from "../models/retrieval/scores/top.ts";
import { allBut, eitherOf } from "../models/retrieval/scores/top.ts";
import { configOf } from "./config.ts";
import type { ModelContext } from "./context.ts";
import type { Dataset } from "./dataset.ts";
import { DEFAULT_LENGTH, type ParsedListOptions } from "./options.ts";
import type { Page } from "./rules/arrange.ts";
import { checkPins, narrowed, type ResolvedRules, withoutItems } from "./rules/resolve.ts";
import type { ParsedRules } from "./rules/rules.ts";
import { itemsNamed } from "./rules/rules.ts";
import type { ParsedShelves } from "./shelves.ts";
import { type UserContext, type UserInput, unwantedItems, userContextOf } from "./user.ts";

export interface ListRequest extends Page {
  readonly userContext: UserContext;
  /** What the scores of a few items are multiplied by. An item with 0 is not listed. */
  readonly factors?: ReadonlyMap<number, number>;
  readonly fields?: readonly string[];
  /** The model's own rules and the request's. */
  readonly rules: ResolvedRules;
  /** What may not be listed. */
  readonly blocked: Blocked;
  /** What the model's own rules block. Ranks are counted among the rest, so that a request's rules change no feature. */
  readonly usual: Blocked;
  /** The candidates, if they are given and not to be retrieved. */
  readonly among?: readonly number[];
  /** Given candidates that the model lacks and the rules allow. */
  readonly unknown?: readonly string[];
  /** NaN if the log has no times. */
  readonly at: number;
  /** The same moment on the calendar, which a server's model may lag behind. */
  readonly date: number;
  /** Whether it is for now, and not for the coming weeks: the model has had events since training, or the request brings some. */
  readonly isLive: boolean;
  /** Values for the other inputs of a config's plan. */
  readonly context?: object;
  readonly explain?: boolean;
  /** Gets the features that the ranker scores, which are valid only during the call. */
  readonly onCandidates?: (inputs: Inputs) => void;
  /** Hears of what the request named and the list could not heed. */
  readonly onNote?: (note: string) => void;
}

export type RequestOptions = Partial<ParsedListOptions> &
  Omit<UserInput, "events" | "joined"> &
  Pick<ListRequest, "onNote"> & { readonly items?: readonly string[]; readonly shelfRules?: ParsedRules };

/** What a server knows besides. */
export interface LiveInput extends Omit<UserInput, "history">, Pick<ListRequest, "at" | "date"> {
  /** The time of the last event since training. */
  readonly latest?: number;
}

export function assembleRequest(model: ModelContext, options: RequestOptions, live?: LiveInput): ListRequest {
  const { dataset } = model;
  const userContext = userContextOf(dataset, {
    user: live ? live.user : options.user && knownId(options.user, dataset.userIndex),
    events: live?.events,
    joined: live?.joined,
    history: options.history,
    attributes: { ...live?.attributes, ...options.attributes },
  });
  checkRequest(model, options, live?.latest);
  const request = requestBuilder(model, options, live)(userContext);
  return options.items ? withCandidates(model, request, options.items, options) : request;
}

/** Works the rules out once, and gives the function that makes each user's request, without some items for that user alone. */
export function requestBuilder(
  model: ModelContext,
  options: RequestOptions,
  live?: LiveInput,
): (userContext: UserContext, exclude?: readonly number[]) => ListRequest {
  const { dataset } = model;
  const { repeats } = dataset.contents.settings;
  const { history = [], n = options.items?.length ?? DEFAULT_LENGTH, newOnly, context, explain, onNote } = options;
  const { offset, fields, shelfRules } = options;
  const at = live?.at ?? options.at ?? dataset.now();
  const date = live?.date ?? at;
  const isLive = Number.isFinite(live?.latest) || history.length > 0;
  const own = model.rules();
  const rules = narrowed(dataset, shelfRules ? narrowed(dataset, own, shelfRules) : own, options);
  return (userContext, exclude) => {
    const unwanted = unwantedItems(dataset, userContext.history, repeats);
    const usual = withoutItems(own, unwanted);
    const isUsual = rules.barred === own.barred && !(repeats && newOnly) && !exclude;
    const seen = () => (newOnly ? unwantedItems(dataset, userContext.history, false) : unwanted);
    const blocked = isUsual ? usual : withoutItems(rules, new Set([...seen(), ...(exclude ?? [])]));
    return { userContext, n, offset, fields, rules, blocked, usual, at, date, isLive, context, explain, onNote };
  };
}

/** What the user has seen stays among given candidates. */
function withCandidates(
  { dataset, denied }: ModelContext,
  request: ListRequest,
  ids: readonly string[],
  options: RequestOptions,
): ListRequest {
  const given = new Set(dataset.indicesOf(ids));
  const closed = withoutItems(request.rules, unwantedItems(dataset, request.userContext.history, !options.newOnly));
  const isAllowed = (id: string) =>
    !denied.has(id) &&
    [options, options.shelfRules ?? {}].every(
      ({ allow, deny, where }: ParsedRules) => !where?.length && !deny?.includes(id) && (allow?.includes(id) ?? true),
    );
  return {
    ...request,
    among: [...given],
    unknown: dataset.unknownAmong([...new Set(ids)]).filter(isAllowed),
    blocked: eitherOf(allBut(given), closed),
  };
}

export function checkRequest(model: ModelContext, options: RequestOptions, latest = Number.NEGATIVE_INFINITY): void {
  const { dataset } = model;
  const { at, context = {}, history = [] } = options;
  const last = Math.max(dataset.now() - 1, latest);
  checkPins(dataset, options);
  checkFields(dataset, options.fields);
  if (at !== undefined && !(at > last))
    throw new RecsmithError(
      Number.isNaN(last)
        ? "The model's log has no times, so a list cannot be for one."
        : `The model has events up to ${new Date(last).toISOString()}, so a list can only be for a later time.`,
    );
  const inputs = Object.keys(configOf(model)?.state.settings.inputs ?? {});
  const unknown = Object.keys(context).filter((name) => !inputs.map(plainName).includes(plainName(name)));
  if (unknown.length > 0)
    throw new RecsmithError(
      `The model reads no context ${listed(unknown.map(quoted))}. It takes the inputs of its ${option("features")}: ${listed(inputs.map(quoted)) || "none"}.`,
    );
  noteUnknown(dataset, [...history, ...itemsNamed({ ...options, pin: [] })], options);
}

function checkFields({ catalogue }: Dataset, fields: readonly string[] = []): void {
  if (!catalogue && fields.length > 0)
    throw new RecsmithError(`Fields are columns of a catalogue. Train with ${option("items", "FILE")}.`);
  for (const name of fields) catalogue?.column(name);
}

/** Throws if a shelf names a column that the catalogue lacks. */
export function checkShelves({ dataset, rules }: ModelContext, shelves: ParsedShelves = {}): void {
  for (const [name, shelf] of Object.entries(shelves))
    try {
      narrowed(dataset, rules(), shelf);
      checkFields(dataset, shelf.fields);
    } catch (error) {
      throw error instanceof RecsmithError ? new UsageError(`The shelf ${quoted(name)}: ${error.message}`) : error;
    }
}

export function noteUnknown(dataset: Dataset, ids: readonly string[], { onNote }: Pick<ListRequest, "onNote">): void {
  const unknown = dataset.unknownAmong(ids);
  if (unknown.length > 0) onNote?.(`Ignored, as the model does not know them: ${listed(unknown.map(quoted))}.`);
}
