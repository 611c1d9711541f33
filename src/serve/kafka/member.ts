// One membership of a consumer group, until the first fault. It fetches only when asked, and so holds one round of
// messages at most. The client's own stream cannot go on from an offset that the broker no longer has.

import { setTimeout } from "node:timers/promises";
import type { ClusterMetadata } from "@platformatic/kafka";
import { madeOnce } from "../../base/lazy.ts";
import type { Logger } from "../options.ts";
import type { Client } from "./client.ts";
import { endOf, type Fetched, type Message, messagesOf } from "./records.ts";

const FETCH_BYTES = 1 << 20;
const COORDINATOR_TRIES = 20;
/** In milliseconds. */
const IDLE_WAIT = 250;
const COMMIT_EVERY = 1000;
const METADATA_EVERY = 10_000;
/** As Kafka's protocol has them. */
const EARLIEST = -2n;
const LATEST = -1n;
const OFFSET_OUT_OF_RANGE = 1;

/** The client wraps a broker's errors in its own. */
const hasFault = (error: unknown, field: string, value: unknown): boolean =>
  Boolean(Object(error).findBy?.(field, value));

interface Progress {
  /** The store has every message before this offset. */
  stored: bigint;
  committed: bigint;
  /** Where the partition ended when last heard of. */
  end: bigint;
}

export class Member {
  readonly #client: Client;
  readonly #topic: { readonly name: string; readonly id: string };
  readonly #logger: Logger;
  #progress = new Map<number, Progress>();
  #assignments: unknown;
  /** Each partition's broker, unless it has none now. */
  #leaders: (number | undefined)[] = [];
  #fault: unknown;
  #isIdle = false;
  #rounds = 0;
  #committedAt = 0;
  #describedAt = 0;

  constructor(client: Client, topic: { readonly name: string; readonly id: string }, logger: Logger) {
    this.#client = client;
    this.#topic = topic;
    this.#logger = logger;
    // After either, the client sends no more heartbeats.
    client.on("error", (error) => (this.#fault ??= error));
    client.on("consumer:heartbeat:error", ({ error }) => (this.#fault ??= error));
  }

  /** For each of its partitions, how many messages have yet to reach the store. */
  get lag(): [partition: number, messages: number][] {
    return [...this.#progress].map(([partition, { stored, end }]) => [partition, Math.max(0, Number(end - stored))]);
  }

  async join(): Promise<void> {
    this.#client.topics.track(this.#topic.name);
    await this.#findCoordinator();
    await this.#describe();
    await this.#client.joinGroup({});
  }

  /** Hands the next messages to `store`. They count as read only once it is done. */
  async poll(store: (messages: readonly Message[]) => Promise<void>): Promise<void> {
    if (this.#fault) throw this.#fault;
    if (performance.now() > this.#describedAt + METADATA_EVERY) await this.#describe();
    if (this.#assignments !== this.#client.assignments) await this.#takeAssignment();
    const fetched = (await this.#fetch()).map((one) => ({
      one,
      progress: this.#progress.get(one.partitionIndex) as Progress,
    }));
    for (const { one, progress } of fetched) progress.end = one.lastStableOffset;
    await store(fetched.flatMap(({ one, progress }) => messagesOf(one, progress.stored)));
    for (const { one, progress } of fetched) progress.stored = endOf(one) ?? progress.stored;
    this.#isIdle = fetched.every(({ one }) => endOf(one) === undefined);
    if (performance.now() > this.#committedAt + COMMIT_EVERY) await this.commit();
  }

  async commit(): Promise<void> {
    const due = [...this.#progress].filter(([, { stored, committed }]) => stored !== committed);
    if (due.length === 0 || !this.#client.isActive() || this.#assignments !== this.#client.assignments) return;
    this.#committedAt = performance.now();
    const { name: topic } = this.#topic;
    try {
      await this.#client.commit({
        offsets: due.map(([partition, { stored }]) => ({ topic, partition, offset: stored, leaderEpoch: -1 })),
      });
      for (const [, progress] of due) progress.committed = progress.stored;
    } catch (error) {
      // In a rebalance, whoever gets the partition reads those messages again, and the store knows their ids.
      if (!hasFault(error, "needsRejoin", true)) throw error;
    }
  }

  /** Keeps the lag true while nothing is fetched. */
  async measure(): Promise<void> {
    const ends = await this.#offsetsAt(LATEST, [...this.#progress.keys()]);
    for (const [partition, progress] of this.#progress) progress.end = ends[partition] ?? progress.end;
  }

  /** A new cluster has none until a moment after it is first asked, which is no fault to report. */
  async #findCoordinator(): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        await this.#client.findGroupCoordinator();
        return;
      } catch (error) {
        if (tries === COORDINATOR_TRIES || !hasFault(error, "apiId", "COORDINATOR_NOT_AVAILABLE")) throw error;
      }
      await setTimeout(IDLE_WAIT);
    }
  }

  async #describe(): Promise<void> {
    const { name, id } = this.#topic;
    const { brokers, topics }: ClusterMetadata = await this.#client.metadata({ topics: [name], forceUpdate: true });
    const { id: presentId, partitions = [] } = topics.get(name) ?? {};
    if (presentId !== id) throw new Error("The topic was deleted and made again");
    if (this.#leaders.length > 0 && partitions.length !== this.#leaders.length)
      throw new Error("The topic has new partitions");
    if (!brokers.has(this.#client.coordinatorId ?? -1)) throw new Error("The group's coordinator has gone");
    this.#leaders = partitions.map(({ leader }) => (brokers.has(leader) ? leader : undefined));
    this.#describedAt = performance.now();
  }

  /** A partition that the group has never read starts at its earliest message. */
  async #takeAssignment(): Promise<void> {
    const { assignments } = this.#client;
    const { name: topic } = this.#topic;
    const partitions = assignments?.find((one) => one.topic === topic)?.partitions ?? [];
    const commits = await this.#client.listCommittedOffsets({ topics: [{ topic, partitions }] });
    const earliest = await this.#offsetsAt(EARLIEST, partitions);
    this.#progress = new Map(
      partitions.map((partition) => {
        const committed = commits.get(topic)?.[partition] ?? -1n;
        const start = committed >= 0n ? committed : (earliest[partition] ?? 0n);
        const { stored = start, end = start } = this.#progress.get(partition) ?? {};
        return [partition, { stored: stored > start ? stored : start, committed, end }];
      }),
    );
    this.#assignments = assignments;
    await this.measure();
    this.#logger.info({ topic, group: this.#client.groupId, partitions }, "Reading from Kafka.");
  }

  /** By partition, for those that have a broker. */
  async #offsetsAt(timestamp: bigint, partitions: readonly number[]): Promise<(bigint | undefined)[]> {
    const { name } = this.#topic;
    const led = partitions.filter((partition) => this.#leaders[partition] !== undefined);
    if (led.length === 0) return [];
    return (await this.#client.listOffsets({ topics: [name], partitions: { [name]: led }, timestamp })).get(name) ?? [];
  }

  async #fetch(): Promise<Fetched[]> {
    // A broker fills its answer from the first partition on, so each takes its turn at being first.
    const all = [...this.#progress.keys()];
    const first = this.#rounds++ % all.length;
    const byLeader = new Map<number, number[]>();
    for (const partition of [...all.slice(first), ...all.slice(0, first)]) {
      const leader = this.#leaders[partition];
      if (leader !== undefined) madeOnce(byLeader, leader, () => []).push(partition);
    }
    if (byLeader.size === 0) await setTimeout(IDLE_WAIT);
    return (await Promise.all([...byLeader].map(([leader, own]) => this.#fetchFrom(leader, own)))).flat();
  }

  async #fetchFrom(node: number, own: readonly number[]): Promise<Fetched[]> {
    const partitions = own.map((partition) => ({
      partition,
      fetchOffset: (this.#progress.get(partition) as Progress).stored,
      partitionMaxBytes: FETCH_BYTES,
      currentLeaderEpoch: -1,
      lastFetchedEpoch: -1,
    }));
    try {
      const { responses } = await this.#client.fetch({
        node,
        topics: [{ topicId: this.#topic.id, partitions }],
        maxBytes: FETCH_BYTES,
        // A broker with nothing to give must not hold up one that has more.
        maxWaitTime: this.#isIdle ? IDLE_WAIT : 0,
      });
      return responses.flatMap((one) => one.partitions);
    } catch (error) {
      const answered: Fetched[] = Object(error).response?.responses?.[0]?.partitions ?? [];
      const lost = answered.filter(({ errorCode }) => errorCode === OFFSET_OUT_OF_RANGE);
      if (lost.length === 0) throw error;
      await this.#rewind(lost.map(({ partitionIndex }) => partitionIndex));
      return [];
    }
  }

  async #rewind(partitions: readonly number[]): Promise<void> {
    const earliest = await this.#offsetsAt(EARLIEST, partitions);
    for (const partition of partitions) {
      const progress = this.#progress.get(partition) as Progress;
      const offset = Number(progress.stored);
      progress.stored = earliest[partition] ?? 0n;
      this.#logger.error(
        { topic: this.#topic.name, partition, offset, earliest: Number(progress.stored) },
        "Kafka no longer has the next message, so reading goes on from the earliest that it has.",
      );
    }
  }
}
