// What every list goes through: the person's variant, their earlier lists, the config's shelves, and the log.

import { hash } from "node:crypto";
import { quoted } from "../base/words.ts";
import { DEFAULT_VARIANT, type Experiment } from "../online/lists/experiment.ts";
import type { ListLog } from "../online/lists/log.ts";
import { listFor, type ShelfRequest } from "../online/lists/shelf.ts";
import { earlierPages, fatigueOf } from "../online/lists/shown.ts";
import { type Owner, ownersOf, readOwner } from "../online/owner.ts";
import type { Answer } from "../online/reads.ts";
import type { Recommendation } from "../pipeline/pipeline.ts";
import { NoNeighbours } from "../pipeline/retrieve/first-stage.ts";
import { rulesIn } from "../pipeline/rules/rules.ts";
import { kindNamed, type ParsedShelves } from "../pipeline/shelves.ts";
import { ANONYMOUS, type LoggedList, newListId, ownerKey } from "../store/lists/list.ts";
import { StoreDown } from "../store/store.ts";
import type { RequestHandler } from "./handler.ts";

export interface ListSettings {
  readonly experiment?: Experiment;
  /** Beside the model's own, and in place of any with the same name. */
  readonly shelves?: ParsedShelves;
  readonly explore: number;
  readonly maxIgnored?: number;
}

/** As it was asked for. Without a kind, it has that of the config's shelf of this name, or else `usualKind`. */
export interface AskedShelf extends Partial<Pick<ShelfRequest, "shelf" | "kind">>, Pick<ShelfRequest, "options"> {
  readonly usualKind?: ShelfRequest["kind"];
}

export interface Visit extends Owner {
  /** Nothing is logged, and no slot explores. */
  readonly preview?: boolean;
}

interface MadeShelf extends Pick<ShelfRequest, "shelf" | "kind"> {
  readonly id: string;
  readonly items: Recommendation[];
}

/** The same for every page of one list. */
function fingerprintOf({ shelf, kind, options }: ShelfRequest): string {
  const { n: _n, offset: _offset, fields: _fields, explain: _explain, history: _history, ...rest } = options;
  return hash("sha256", JSON.stringify([shelf, kind, rest]), "base64url").slice(0, 8);
}

export class ListService {
  readonly log: ListLog;
  /** By variant. A holdout has none of its own. */
  readonly #handlers: ReadonlyMap<string, RequestHandler>;
  readonly #settings: ListSettings;

  constructor(handlers: ReadonlyMap<string, RequestHandler>, log: ListLog, settings: ListSettings) {
    this.#handlers = handlers;
    this.log = log;
    this.#settings = settings;
  }

  /** The answer for one list. */
  async list(visit: Visit, asked: AskedShelf): Promise<object> {
    const { shelves, ...rest } = await this.#answer(visit, [asked], false);
    return { items: shelves[0].items, shelf: shelves[0].shelf, ...rest };
  }

  /** A shelf gets no item that one before it has. */
  page(visit: Visit, asked: readonly AskedShelf[]): Promise<object> {
    return this.#answer(visit, asked, true);
  }

  async #answer({ preview, ...visitor }: Visit, asked: readonly AskedShelf[], isPage: boolean) {
    const { experiment, explore, maxIgnored } = this.#settings;
    const main = this.#handlers.get(DEFAULT_VARIANT) as RequestHandler;
    const { served } = main.follower.state;
    const [owner]: (string | undefined)[] = ownersOf(served, readOwner(served, visitor));
    const variant = (owner !== undefined && experiment?.variantOf(owner)) || DEFAULT_VARIANT;
    const handler = this.#handlers.get(variant) ?? main;
    const shelves = asked.map((one) => this.#resolve(handler, one));
    const key = ownerKey(handler.follower.state.store, owner);
    const { ended, recent } = await this.#pastOf(handler, key, shelves);
    const isLogged = this.log.isOn && !preview;
    const circumstances = {
      isHoldout: !this.#handlers.has(variant),
      isPreview: preview,
      fatigue: fatigueOf(ended, maxIgnored),
      // A next page can leave out what this one has only if it is logged for someone.
      exploration: explore > 0 && isLogged && owner !== undefined ? { share: explore, random: Math.random } : undefined,
    };

    const prints = shelves.map((shelf) => (this.log.isOn && owner !== undefined ? fingerprintOf(shelf) : ""));
    const earlier = shelves.map(({ options: { offset } }, place) =>
      offset ? earlierPages(recent, prints[place], offset) : undefined,
    );
    let time = 0;
    const { lists, ...standing } = await handler.read(
      "lists",
      visitor,
      (view, now, onNote) => {
        const taken = earlier.flatMap((items) => items ?? []);
        time = now;
        const answers = shelves.map((shelf, place): Answer<Recommendation[] | Promise<Recommendation[]>> => {
          const request = { ...shelf, options: { ...shelf.options, onNote } };
          try {
            const answer = listFor(view, request, { ...circumstances, earlier: earlier[place], taken }, now);
            if (Array.isArray(answer.result)) taken.push(...answer.result.map(({ item }) => item));
            return answer;
          } catch (error) {
            // The page of a product that the model has yet to hear of still has its other shelves.
            if (!isPage || !(error instanceof NoNeighbours)) throw error;
            onNote(`The shelf ${quoted(shelf.shelf)} is empty. ${error.message}`);
            return { result: [] };
          }
        });
        return {
          result: Promise.all(answers.map(({ result }) => result)),
          sample: answers.find(({ sample }) => sample)?.sample,
        };
      },
      { isSampled: !preview },
    );

    const id = preview ? "preview" : newListId(time);
    const made = shelves.map(
      ({ shelf, kind }, place): MadeShelf => ({ shelf, kind, id: isPage ? `${id}.${place}` : id, items: lists[place] }),
    );
    for (const [place, { items, ...shelf }] of isLogged ? made.entries() : [])
      if (items.length > 0)
        this.log.add({
          ...shelf,
          time,
          until: time + this.log.settings.attributionWindow,
          position: standing.position,
          owner: key,
          variant,
          experiment: experiment?.key,
          offset: shelves[place].options.offset ?? 0,
          items: items.map(({ item }) => item),
          probabilities: items.some(({ probability }) => probability)
            ? items.map(({ probability = 1 }) => probability)
            : undefined,
          request: prints[place] || undefined,
        });
    return { shelves: made, id, variant, ...standing };
  }

  #resolve({ follower }: RequestHandler, { shelf: name, kind: named, usualKind, options }: AskedShelf): ShelfRequest {
    const all = [this.#settings.shelves, follower.state.served.ranking?.pipeline.contents.settings.shelves];
    const configured = name === undefined ? undefined : all.find((own) => own && Object.hasOwn(own, name))?.[name];
    const byName = name !== undefined && (configured || !usualKind) ? kindNamed(name) : undefined;
    const kind = named ?? configured?.kind ?? byName ?? usualKind ?? "for-you";
    const { n = configured?.n, fields = configured?.fields } = options;
    return {
      shelf: name ?? kind,
      kind,
      options: { ...options, n, fields, shelfRules: configured && rulesIn(configured) },
    };
  }

  /** While the store is down, nobody has any. */
  async #pastOf({ follower }: RequestHandler, owner: string, shelves: readonly ShelfRequest[]) {
    const none: Record<"ended" | "recent", LoggedList[]> = { ended: [], recent: [] };
    if (owner === ANONYMOUS || !this.log.isOn || follower.outage) return none;
    const whose = [owner, Date.now()] as const;
    try {
      const isPaging = shelves.some(({ options }) => options.offset);
      const [ended, recent] = await Promise.all([
        this.log.endedFor(...whose),
        isPaging ? this.log.recentFor(...whose) : [],
      ]);
      return { ended, recent };
    } catch (error) {
      if (!(error instanceof StoreDown)) throw error;
      follower.setOutage(error.message);
      return none;
    }
  }
}
