// The server's `kafka` option, from flags, the environment and a config. No secret is a flag, since others can see those.

import { type Command, Option } from "commander";
import { UsageError } from "../base/errors.ts";
import { type KafkaOptions, SASL_MECHANISMS } from "../io/kafka.ts";
import { splitAddress } from "../serve/kafka/options.ts";

export interface KafkaFlags {
  kafka?: string;
  kafkaGroup?: string;
  kafkaSasl?: string;
  kafkaTls?: boolean;
}

export function addKafkaFlags(command: Command): void {
  command
    .addOption(new Option("--kafka <brokers/topic>", "take events from a topic").env("RECSMITH_KAFKA"))
    .option("--kafka-group <name>", "the consumer group (default: one for each store)")
    .option("--kafka-tls", "reach the brokers over TLS")
    .option(
      "--kafka-sasl <mechanism>",
      `${SASL_MECHANISMS.join(", ")}, with RECSMITH_KAFKA_USERNAME and _PASSWORD, or _TOKEN`,
    );
}

/** The server checks it. */
export function kafkaOf(flags: KafkaFlags, config: Partial<KafkaOptions> = {}): KafkaOptions | undefined {
  if (!flags.kafka && !config.brokers && !config.topic) {
    if (flags.kafkaGroup || flags.kafkaSasl || flags.kafkaTls)
      throw new UsageError("The flags for Kafka need a topic. Add --kafka BROKERS/TOPIC.");
    return undefined;
  }
  const { env } = process;
  const sasl = {
    ...config.sasl,
    mechanism: flags.kafkaSasl ?? config.sasl?.mechanism,
    username: env.RECSMITH_KAFKA_USERNAME || config.sasl?.username,
    password: env.RECSMITH_KAFKA_PASSWORD || config.sasl?.password,
    token: env.RECSMITH_KAFKA_TOKEN || config.sasl?.token,
  };
  if (!sasl.mechanism && (sasl.password || sasl.token))
    throw new UsageError(
      `A login to Kafka needs a mechanism. Add --kafka-sasl, with one of ${SASL_MECHANISMS.join(", ")}.`,
    );
  return {
    ...config,
    ...(flags.kafka && splitAddress(flags.kafka)),
    group: flags.kafkaGroup ?? config.group,
    tls: config.tls || flags.kafkaTls,
    sasl: sasl.mechanism && sasl,
  } as KafkaOptions;
}
