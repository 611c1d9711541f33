// The calls to a Spark Connect server, over one connection that can be replaced.

import type { Client as GrpcClient } from "@grpc/grpc-js";
import { requirePackage } from "../../base/installed.ts";
import type { Address } from "./address.ts";
import { codecOf, type Method, type Reply } from "./protocol.ts";

const { Client, credentials, Metadata } = requirePackage<typeof import("@grpc/grpc-js")>("@grpc/grpc-js");

export class Connection {
  readonly #address: Address;
  readonly #headers = new Metadata();
  /** Each ends one stream that is being read. */
  readonly #cancels = new Set<() => void>();
  #client: GrpcClient;

  constructor(address: Address) {
    const { token, headers } = address;
    this.#address = address;
    this.#client = this.#connect();
    for (const [name, value] of Object.entries({ ...headers, ...(token && { authorization: `Bearer ${token}` }) }))
      this.#headers.set(name, value);
  }

  /** `patience` is in milliseconds. */
  call(method: Method, request: object, patience: number): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const options = { deadline: Date.now() + patience };
      this.#client.makeUnaryRequest(...codecOf(method), request, this.#headers, options, (error, reply) =>
        reply ? resolve(reply) : reject(error),
      );
    });
  }

  async *stream(method: Method, request: object, signal: AbortSignal): AsyncGenerator<Reply> {
    signal.throwIfAborted();
    const call = this.#client.makeServerStreamRequest(...codecOf(method), request, this.#headers);
    const cancel = () => call.cancel();
    call.on("error", () => {});
    signal.addEventListener("abort", cancel);
    this.#cancels.add(cancel);
    try {
      yield* call;
    } finally {
      signal.removeEventListener("abort", cancel);
      this.#cancels.delete(cancel);
      cancel();
    }
  }

  /** For a connection that has gone silent. Its streams end as cancelled. */
  replace(): void {
    this.close();
    this.#client = this.#connect();
  }

  close(): void {
    for (const cancel of this.#cancels) cancel();
    this.#client.close();
  }

  #connect(): GrpcClient {
    const { target, isSecure } = this.#address;
    return new Client(`dns:${target}`, isSecure ? credentials.createSsl() : credentials.createInsecure(), {
      "grpc.max_receive_message_length": -1,
      // A longer pause could outlast a short `reconnect`, and miss a server that was back in time.
      "grpc.max_reconnect_backoff_ms": 1000,
      // Otherwise a new client would be handed the old one's socket.
      "grpc.use_local_subchannel_pool": 1,
    });
  }
}
