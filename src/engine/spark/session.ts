// One session on a Spark Connect server.

import { randomUUID } from "node:crypto";
import type { Client as GrpcClient, ServiceError } from "@grpc/grpc-js";
import { RecsmithError } from "../../base/errors.ts";
import { requirePackage } from "../../base/installed.ts";
import { shortened } from "../../base/words.ts";
import type { Address } from "./address.ts";
import { codecOf, type Executed, INTERRUPT_ALL, type Method } from "./protocol.ts";

const { Client, credentials, Metadata, status } = requirePackage<typeof import("@grpc/grpc-js")>("@grpc/grpc-js");

/** In milliseconds: for the server to be reached, and to tidy up. */
const GREETING = 8000;
const FAREWELL = 30_000;

export const sqlRelation = (query: string): object => ({ sql: { query } });

export class Session {
  readonly #address: Address;
  readonly #signal: AbortSignal;
  readonly #client: GrpcClient;
  readonly #headers = new Metadata();
  readonly #caller: object;
  #isOpen = false;

  constructor(address: Address, signal: AbortSignal) {
    const { target, isSecure, token, user, headers } = address;
    this.#address = address;
    this.#signal = signal;
    this.#caller = { sessionId: randomUUID(), user: { userId: user } };
    this.#client = new Client(`dns:${target}`, isSecure ? credentials.createSsl() : credentials.createInsecure(), {
      "grpc.max_receive_message_length": -1,
      // Notices a server that has vanished without closing the connection. Spark allows a ping every five minutes.
      "grpc.keepalive_time_ms": 310_000,
    });
    for (const [name, value] of Object.entries({ ...headers, ...(token && { authorization: `Bearer ${token}` }) }))
      this.#headers.set(name, value);
  }

  async open(settings: Readonly<Record<string, string>>): Promise<void> {
    const pairs = Object.entries(settings).map(([key, value]) => ({ key, value }));
    await this.#call("Config", { operation: { set: { pairs } } }, GREETING);
    this.#isOpen = true;
  }

  /** The server sends no more than is being read. */
  async *execute(plan: object, signal: AbortSignal = this.#signal): AsyncGenerator<Executed> {
    signal.throwIfAborted();
    const call = this.#client.makeServerStreamRequest(
      ...codecOf("ExecutePlan"),
      { ...this.#caller, plan, clientType: "recsmith" },
      this.#headers,
    );
    const cancel = () => call.cancel();
    call.on("error", () => {});
    signal.addEventListener("abort", cancel);
    try {
      yield* call;
    } catch (error) {
      signal.throwIfAborted();
      throw this.#readable(error as ServiceError);
    } finally {
      signal.removeEventListener("abort", cancel);
      cancel();
    }
  }

  async run(plan: object, signal?: AbortSignal): Promise<Executed[]> {
    const replies: Executed[] = [];
    for await (const reply of this.execute(plan, signal)) replies.push(reply);
    return replies;
  }

  /** Stops whatever still runs, and then runs `last`, also after a cancellation. A server that is gone is left be. */
  async close(last?: string): Promise<void> {
    try {
      if (!this.#isOpen) return;
      await this.#call("Interrupt", { type: INTERRUPT_ALL }, GREETING);
      if (last) await this.run({ root: sqlRelation(last) }, AbortSignal.timeout(FAREWELL));
      await this.#call("ReleaseSession", {}, GREETING);
    } finally {
      this.#client.close();
    }
  }

  #call(method: Method, request: object, patience: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const options = { deadline: Date.now() + patience };
      this.#client.makeUnaryRequest(
        ...codecOf(method),
        { ...this.#caller, ...request },
        this.#headers,
        options,
        (error) => (error ? reject(this.#readable(error)) : resolve()),
      );
    });
  }

  #readable({ code, details = "" }: ServiceError): RecsmithError {
    const { target, token, isSecure } = this.#address;
    const said = token ? details.replaceAll(token, "…") : details;
    if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED)
      return new RecsmithError(
        `Spark at ${target} refused ${token ? "the token" : "a call with no token"}. Set SPARK_CONNECT_AUTHENTICATE_TOKEN.`,
      );
    if (![status.UNAVAILABLE, status.DEADLINE_EXCEEDED, status.UNIMPLEMENTED].includes(code))
      return new RecsmithError(`Spark: ${briefly(said)}`);
    const cause =
      code === status.DEADLINE_EXCEEDED
        ? "it does not answer"
        : briefly(said.replace(/^No connection established. Last error: (Error: )?|\.? Resolution note:.*/gs, ""));
    return new RecsmithError(
      `Spark at ${target} ${this.#isOpen ? "was lost" : "cannot be reached"}: ${cause.replace(/\.$/, "")}. Check that its Connect server is up${isSecure ? ", with TLS and a certificate that this machine trusts" : " and, if it has TLS, add /;use_ssl=true"}.`,
    );
  }
}

/** The innermost cause that has words, without the stack, the plan, and the advice on settings that users do not have. */
function briefly(details: string): string {
  const line = details
    .replace(/^Job aborted due to stage failure.*?executor [^)]*\): /s, "")
    .split("\n")[0]
    .replace(/(\w+\.)+\w+(Exception|Error): |\[[A-Z_.]+\] |\s*SQLSTATE: \w+.*/g, "");
  return shortened(line.trim(), 400);
}
