// Takes a topic's events into the store for as long as the server runs. Delivery is at least once, and the store drops
// the ids that it has seen.

import { addAbortListener } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import { Counter, Gauge } from "prom-client";
import { RecsmithError } from "../../base/errors.ts";
import { saltedHash } from "../../base/salted.ts";
import { StoreDown } from "../../store/store.ts";
import type { RequestHandler, ServiceContext } from "../handler.ts";
import type { Logger } from "../options.ts";
import type { Repeater } from "../repeater.ts";
import { closeClient, disconnectAfter, explain, makeClient, readTopicId } from "./client.ts";
import { chunksOf, FAULTS, type Fault, type Parsed, storeChunk } from "./intake.ts";
import { Member } from "./member.ts";
import type { ParsedKafka } from "./options.ts";

/** In milliseconds, before the store or the broker is tried again. */
const PAUSE = 500;

export class KafkaFeed {
  readonly #options: ParsedKafka;
  readonly #handler: RequestHandler;
  readonly #logger: Logger;
  readonly #stopping: AbortSignal;
  readonly #read: Counter;
  readonly #unreadable: Counter<"reason">;
  /** The latest to have read anything. While Kafka is down, the lag stays as that one left it. */
  #member: Member | undefined;
  #outage: string | undefined;

  constructor(options: ParsedKafka, handler: RequestHandler, { logger, metrics }: ServiceContext, repeater: Repeater) {
    this.#options = options;
    this.#handler = handler;
    this.#logger = logger;
    this.#stopping = repeater.signal;
    const about = (name: string, help: string) => ({
      name: `recsmith_kafka_${name}`,
      help,
      registers: [metrics.registry],
    });
    this.#read = new Counter(about("messages_total", "Messages that were read, with those that came again."));
    this.#unreadable = new Counter({
      ...about("unreadable_total", "Messages that were skipped."),
      labelNames: ["reason"],
    });
    for (const reason of Object.keys(FAULTS)) this.#unreadable.inc({ reason }, 0);
    const up: Gauge = new Gauge({
      ...about("up", "1 if the topic can be read."),
      aggregator: "min",
      collect: () => up.set(Number(!this.#outage)),
    });
    const lag: Gauge = new Gauge({
      ...about("lag", "Messages that have yet to reach the store."),
      labelNames: ["partition"],
      // In a rebalance, two workers may both report a partition.
      aggregator: "max",
      collect: () => {
        lag.reset();
        for (const [partition, messages] of this.#member?.lag ?? []) lag.set({ partition }, messages);
      },
    });
    repeater.repeat(() => this.#consume().catch((error) => this.#recoverFrom(error)));
  }

  /**
   * Stores that shared a group would each get only some of the events, while replicas in two groups only read twice. So
   * all that may tell stores apart goes into the name: a copy has its original's id, but not its address.
   */
  #groupFor(topicId: string): string {
    const { group, topic } = this.#options;
    const { state, store } = this.#handler.follower;
    return group ?? `recsmith-${topic}-${saltedHash(state.store, `${store.label} ${topicId}`)}`;
  }

  async #consume(): Promise<void> {
    const { follower } = this.#handler;
    const storeId = follower.state.store;
    const id = await readTopicId(this.#options);
    const client = await makeClient(this.#options, this.#groupFor(id));
    const member = new Member(client, { name: this.#options.topic, id }, this.#logger);
    const listening = addAbortListener(this.#stopping, () => disconnectAfter(client).unref());
    try {
      await member.join();
      // A store that was emptied is a new one, with a group of its own.
      while (!this.#stopping.aborted && follower.state.store === storeId) {
        await member.poll(async (messages) => {
          this.#setReading(member);
          for (const chunk of chunksOf(messages)) await this.#store(chunk, id, member);
        });
      }
      await member.commit();
    } finally {
      listening[Symbol.dispose]();
      await closeClient(client);
    }
  }

  /** Waits for as long as the store is down. */
  async #store(chunk: readonly Parsed[], topicId: string, member: Member): Promise<void> {
    for (;;) {
      this.#stopping.throwIfAborted();
      try {
        for (const skipped of await storeChunk(this.#handler, topicId, chunk)) this.#report(skipped);
        this.#read.inc(chunk.length);
        return await setImmediate();
      } catch (error) {
        if (!(error instanceof StoreDown)) throw error;
      }
      await setTimeout(PAUSE, undefined, { signal: this.#stopping });
      await member.measure();
    }
  }

  #report({ message: { partition, offset }, fault }: Parsed): void {
    this.#unreadable.inc({ reason: fault });
    this.#logger.warn(
      { topic: this.#options.topic, partition, offset: Number(offset) },
      `A message was skipped. ${FAULTS[fault as Fault]}`,
    );
  }

  #setReading(member: Member): void {
    this.#member = member;
    if (this.#outage) this.#logger.warn({}, "Kafka is back.");
    this.#outage = undefined;
  }

  async #recoverFrom(error: unknown): Promise<void> {
    if (this.#stopping.aborted) return;
    const reason = error instanceof RecsmithError ? error.message : explain(error, this.#options);
    if (reason !== this.#outage) this.#logger.error({}, `${reason} It is tried again until it works.`);
    this.#outage = reason;
    await setTimeout(PAUSE, undefined, { signal: this.#stopping });
  }
}
