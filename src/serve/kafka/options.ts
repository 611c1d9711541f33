// No message here repeats what was given, since a password may have been put in the wrong place.

import { z } from "zod";
import { type KafkaOptions, SASL_MECHANISMS, type Secret } from "../../io/kafka.ts";

const USUAL_PORT = 9092;
const BROKER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i;

/** From "BROKERS/TOPIC". */
export function splitAddress(address: string): Pick<KafkaOptions, "brokers" | "topic"> {
  const [brokers, ...rest] = address.replace(/^kafka:\/\//i, "").split("/");
  return { brokers: brokers.split(",").map((one) => one.trim()), topic: rest.join("/") };
}

const broker = z
  .string()
  .regex(BROKER, "expected HOST:PORT, with no scheme, user or password")
  .transform((given) => {
    const [, ipv6, host, port] = BROKER.exec(given) ?? [];
    return { host: ipv6 ?? host, port: Number(port ?? USUAL_PORT) };
  })
  .refine(({ port }) => port >= 1 && port <= 65_535, "a port is from 1 to 65535");

const secret = z.custom<Secret>((given) => ["string", "function"].includes(typeof given), "expected text").optional();

const sasl = z
  .strictObject({
    mechanism: z.preprocess((given) => `${given}`.toUpperCase(), z.enum(SASL_MECHANISMS)),
    username: secret,
    password: secret,
    token: secret,
  })
  .refine(
    ({ mechanism, username, password, token }) => (mechanism === "OAUTHBEARER" ? token : username && password),
    "it needs a username and a password or, for OAUTHBEARER, a token",
  );

export const kafkaOptions = z.preprocess(
  (given) => (typeof given === "string" ? splitAddress(given) : given),
  z.strictObject({
    brokers: z.array(broker).min(1),
    topic: z.string().regex(/^[\w.-]{1,249}$/, "expected a topic's name, as in localhost:9092/events"),
    group: z.string().min(1).optional(),
    tls: z.union([z.boolean(), z.looseObject({})]).optional(),
    sasl: sasl.optional(),
  }),
);
export type ParsedKafka = z.output<typeof kafkaOptions>;
