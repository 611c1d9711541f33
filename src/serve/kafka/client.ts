// Making a Kafka client, ending one whatever state it is in, and saying in a line why it failed.

import { isIP } from "node:net";
import type * as Kafka from "@platformatic/kafka";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { importOptional } from "../../base/optional.ts";
import { quoted } from "../../base/words.ts";
import type { ParsedKafka } from "./options.ts";

export type Client = Kafka.Consumer;

/** In milliseconds. */
const TIMES = {
  connectTimeout: 3000,
  /** The least that brokers allow by default. A killed server's partitions wait so long for another. */
  sessionTimeout: 6000,
  heartbeatInterval: 1000,
  rebalanceTimeout: 20_000,
  /** Longer than a rebalance, for which a request to join waits. */
  requestTimeout: 30_000,
};
const FIRST_ANSWER = 6000;
const LEAVING = 2000;

export async function makeClient({ brokers, tls, sasl }: ParsedKafka, groupId: string): Promise<Client> {
  const { Consumer } = await importOptional<typeof Kafka>("@platformatic/kafka", {
    by: "Reading from Kafka",
    // Version 2 does not run on Node 20.
    install: "npm install @platformatic/kafka@1",
  });
  const tlsOptions = tls === true ? {} : tls || undefined;
  const client = new Consumer({
    ...TIMES,
    clientId: "recsmith",
    groupId,
    bootstrapBrokers: brokers,
    sasl,
    tls: tlsOptions,
    // Hosted brokers are routed to by the name in the handshake, which may not be an IP address.
    tlsServerName: tlsOptions && !("servername" in tlsOptions) && !brokers.some(({ host }) => isIP(host)),
    // A client never looks for its group's coordinator twice, so one that has failed is replaced, and not tried again.
    retries: 0,
    metadataMaxAge: Number.MAX_SAFE_INTEGER,
  });
  // The client hears only a connection's first error, and a second would end the process.
  client.connections.on("connecting", ({ connection }) => connection.on("error", () => {}));
  return client;
}

/** Unless the timer is cleared, whatever the client is waiting for then fails. */
export const disconnectAfter = (client: Client, delay = LEAVING): NodeJS.Timeout =>
  setTimeout(() => client.connections.close(() => {}), delay);

/** Leaves the group if a broker will hear of it. */
export async function closeClient(client: Client): Promise<void> {
  const timer = disconnectAfter(client);
  try {
    await client.close();
  } catch {
    client.connections.close(() => {});
  } finally {
    clearTimeout(timer);
  }
}

/** The error, its cause, and so on. */
function causesOf(error: unknown): unknown[] {
  const { cause, errors } = Object(error);
  const inner = cause ?? errors?.[0];
  return inner ? [error, ...causesOf(inner)] : [error];
}

export function explain(error: unknown, { brokers, topic }: ParsedKafka): string {
  const causes = causesOf(error);
  const where = `Kafka at ${brokers.map(({ host, port }) => `${host}:${port}`).join(",")}`;
  const reason = messageOf(causes.at(-1)).split("\n")[0].replace(/\.$/, "");
  if (reason.startsWith("Unknown topic")) return `${where} has no topic ${quoted(topic)}. Create it, or name another.`;
  if (causes.some((one) => Object(one).code === "PLT_KFK_AUTHENTICATION"))
    return `${where} refused the login: ${reason}. Check the SASL mechanism, the username and the password.`;
  if (/^Connection closed|^(Connection|Request).* timed out|ECONNRESET/.test(reason))
    return `${where} gave no answer: ${reason}. Check the address, and whether the broker needs TLS or SASL.`;
  return `${where} cannot be read: ${reason}. Check the broker, and ${option("kafka")}.`;
}

/** A topic that is deleted and made again has another. */
export async function readTopicId(options: ParsedKafka): Promise<string> {
  const client = await makeClient(options, "unused");
  const timer = disconnectAfter(client, FIRST_ANSWER);
  try {
    const { topics } = await client.metadata({ topics: [options.topic] });
    const found = topics.get(options.topic);
    if (!found) throw new Error("Unknown topic");
    return found.id;
  } catch (error) {
    throw new RecsmithError(explain(error, options));
  } finally {
    clearTimeout(timer);
    await closeClient(client);
  }
}
