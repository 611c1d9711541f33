// One session on a Spark Connect server. An operation outlives the connection that started it, and is read on from its last reply.

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { ServiceError } from "@grpc/grpc-js";
import { RecsmithError } from "../../base/errors.ts";
import type { Address } from "./address.ts";
import { Connection } from "./connection.ts";
import { isDisconnection, isSilence, isUnknownOperation, readable } from "./failures.ts";
import { INTERRUPT_ALL, type Method, type Reply } from "./protocol.ts";

/** In milliseconds: for the server to answer a small call, to tidy up, and before another try. */
const GREETING = 8000;
const FAREWELL = 30_000;
const PAUSE = 250;

/** Earlier servers have no MLlib, and cannot release a session. */
const OLDEST_MAJOR = 4;

export const sqlRelation = (query: string): object => ({ sql: { query } });

export function checkVersion(version: string, target: string): void {
  if (Number.parseInt(version, 10) < OLDEST_MAJOR)
    throw new RecsmithError(
      `Spark at ${target} is version ${version}, and recsmith needs ${OLDEST_MAJOR}.0 or later. Upgrade the cluster.`,
    );
}

export class Session {
  readonly #address: Address;
  readonly #signal: AbortSignal;
  readonly #connection: Connection;
  readonly #caller: { sessionId: string; user: object; serverSession?: string };
  /** There while it is open. */
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(address: Address, signal: AbortSignal) {
    this.#address = address;
    this.#signal = signal;
    this.#connection = new Connection(address);
    this.#caller = { sessionId: randomUUID(), user: { userId: address.user } };
  }

  async open(settings: Readonly<Record<string, string>>): Promise<void> {
    const { spark, serverSession } = await this.#call("AnalyzePlan", { spark: {} });
    checkVersion(spark?.version ?? "", this.#address.target);
    // With it, a restarted server refuses our calls. It would otherwise run them in a new session, without the settings.
    this.#caller.serverSession = serverSession;
    const pairs = Object.entries(settings).map(([key, value]) => ({ key, value }));
    await this.#call("Config", { operation: { set: { pairs } } });
    this.#heartbeat = setInterval(() => this.#beat(), this.#address.heartbeat).unref();
  }

  /** The server sends no more than is being read. It ends a stream every two minutes or so, and the next goes on from there. */
  async *execute(plan: object, signal: AbortSignal = this.#signal): AsyncGenerator<Reply> {
    const operation = { ...this.#caller, operationId: randomUUID() };
    const start = { ...operation, plan, clientType: "recsmith", options: [{ reattach: { reattachable: true } }] };
    let isSent = false;
    let lastReply: string | undefined;
    let lostAt: number | undefined;
    try {
      for (;;) {
        const isReattaching = isSent;
        const replies = isReattaching
          ? this.#connection.stream("ReattachExecute", { ...operation, lastReply }, signal)
          : this.#connection.stream("ExecutePlan", start, signal);
        isSent = true;
        try {
          for await (const reply of replies) {
            if (reply.complete) return;
            lastReply = reply.id;
            lostAt = undefined;
            yield reply;
          }
          lostAt = undefined;
        } catch (caught) {
          signal.throwIfAborted();
          const error = caught as ServiceError;
          lostAt ??= Date.now();
          // The server is back, and the plan never arrived. However long that took, it is sent again.
          if (isReattaching && isUnknownOperation(error) && lastReply === undefined) isSent = false;
          else if (!isDisconnection(error) || Date.now() - lostAt >= this.#address.reconnect)
            throw readable(error, this.#address, true);
          await setTimeout(PAUSE);
        }
      }
    } finally {
      // It frees the replies that the server keeps, and stops an operation that was not read to its end. If the call fails, the
      // server does both by itself, later.
      this.#call("ReleaseExecute", { ...operation, all: {} }).catch(() => {});
    }
  }

  async run(plan: object, signal?: AbortSignal): Promise<Reply[]> {
    const replies: Reply[] = [];
    for await (const reply of this.execute(plan, signal)) replies.push(reply);
    return replies;
  }

  /** Stops whatever still runs, and then runs `last`, also after a cancellation. A server that is gone is left be. */
  async close(last?: string): Promise<void> {
    try {
      if (!this.#heartbeat) return;
      await this.#call("Interrupt", { type: INTERRUPT_ALL });
      if (last) await this.run({ root: sqlRelation(last) }, AbortSignal.timeout(FAREWELL));
      await this.#call("ReleaseSession", {});
    } finally {
      clearInterval(this.#heartbeat);
      this.#heartbeat = undefined;
      this.#connection.close();
    }
  }

  /** Keeps the session from expiring, and notices a connection that carries nothing but was never closed. */
  #beat(): void {
    this.#connection.call("AnalyzePlan", { ...this.#caller, spark: {} }, this.#address.heartbeat).catch((error) => {
      if (this.#heartbeat && isSilence(error)) this.#connection.replace();
    });
  }

  #call(method: Method, request: object): Promise<Reply> {
    return this.#connection.call(method, { ...this.#caller, ...request }, GREETING).catch((error) => {
      throw readable(error, this.#address, this.#heartbeat !== undefined);
    });
  }
}
