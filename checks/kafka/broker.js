// A real one-node Kafka broker on loopback, for checks and benchmarks. KAFKA_JARS is what install.sh printed.
//
//   const kafka = await startKafka(folder);
//   await kafka.createTopic("events");
//   await kafka.produce("events", [{ user: "u1", item: "p2" }]);
//   … serve --kafka `${kafka.address}/events` …
//   await kafka.stop();

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Admin, Producer } from "@platformatic/kafka";
import { freePort, start } from "../serving/processes.js";

const run = promisify(execFile);
export const LOGIN = { username: "shop", password: "correct-horse-7" };

/** A listener with TLS and SASL. Its certificate is its own authority. */
async function secureSettings(folder) {
  const [key, ca, both] = ["key.pem", "ca.pem", "both.pem"].map((name) => join(folder, name));
  const request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kafka -addext subjectAltName=IP:127.0.0.1";
  await run("openssl", [...request.split(" "), "-keyout", key, "-out", ca]);
  writeFileSync(both, readFileSync(key, "utf8") + readFileSync(ca, "utf8"));
  const module = (name, options = "") => `org.apache.kafka.common.security.${name} required ${options};`;
  return {
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": both,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
    "listener.name.sasl_ssl.plain.sasl.jaas.config": module(
      "plain.PlainLoginModule",
      `user_${LOGIN.username}="${LOGIN.password}"`,
    ),
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": module("scram.ScramLoginModule"),
  };
}

/** With `secure`, it also listens at `secureAddress` for LOGIN, with the certificate in the file `ca`. */
export async function startKafka(folder, { secure = false } = {}) {
  if (!process.env.KAFKA_JARS) throw new Error("Set KAFKA_JARS to what `checks/kafka/install.sh FOLDER` prints.");
  mkdirSync(folder, { recursive: true });
  const ports = await Promise.all([freePort(), freePort(), freePort()]);
  const [address, secureAddress, controller] = ports.map((port) => `127.0.0.1:${port}`);
  const listeners = [`PLAINTEXT://${address}`, ...(secure ? [`SASL_SSL://${secureAddress}`] : [])];
  const settings = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@${controller}`,
    "controller.listener.names": "CONTROLLER",
    listeners: [...listeners, `CONTROLLER://${controller}`],
    "advertised.listeners": listeners,
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
    "log.dirs": join(folder, "data"),
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    // These only shorten a start.
    "group.initial.rebalance.delay.ms": 0,
    "broker.heartbeat.interval.ms": 500,
    "broker.session.timeout.ms": 4000,
    "log.cleaner.enable": false,
    ...(secure && (await secureSettings(folder))),
  };
  const file = join(folder, "server.properties");
  writeFileSync(
    file,
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
  const java = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", join(process.env.KAFKA_JARS, "*")];
  const scram = secure ? ["--add-scram", `SCRAM-SHA-512=[name=${LOGIN.username},password=${LOGIN.password}]`] : [];
  const cluster = `--cluster-id=${randomBytes(16).toString("base64url")}`;
  await run("java", [...java, "kafka.tools.StorageTool", "format", cluster, "--config", file, ...scram]);
  const logging = ["logFile=System.out", "defaultLogLevel=error", "log.kafka.server.KafkaRaftServer=info"].map(
    (setting) => `-Dorg.slf4j.simpleLogger.${setting}`,
  );
  const launch = () => start("java", [...java, ...logging, "kafka.Kafka", file], /Kafka Server started/);
  let broker = await launch();

  const client = { clientId: "checks", bootstrapBrokers: [address], retries: 20, retryDelay: 100 };
  const admin = new Admin(client);
  const producer = new Producer(client);
  return {
    address,
    secureAddress,
    ca: join(folder, "ca.pem"),
    /** Options for another client. */
    client,
    admin,
    pid: () => broker.pid,
    createTopic: (topic, partitions = 1) => admin.createTopics({ topics: [topic], partitions, replicas: 1 }),
    /** Each is bytes, text, or a value for JSON. `fields`, such as `partition` and `timestamp`, may be a function of the place. */
    async produce(topic, values, fields = {}, options = {}) {
      const messages = values.map((value, place) => ({
        topic,
        value: Buffer.isBuffer(value) ? value : Buffer.from(typeof value === "string" ? value : JSON.stringify(value)),
        ...(typeof fields === "function" ? fields(place) : fields),
      }));
      await producer.send({ messages, acks: -1, ...options });
    },
    /** With SIGKILL. `again` starts it on the same data and ports. */
    kill: () => broker.stop("SIGKILL"),
    async again() {
      broker = await launch();
    },
    async stop() {
      await Promise.all([admin.close(), producer.close()]);
      await broker.stop("SIGKILL");
    },
  };
}

/** The sum of a metric's series on a server, by the end of its name. */
export async function metricOf(server, name) {
  const { text } = await server.get("/metrics");
  const series = text.matchAll(new RegExp(`^recsmith_${name}(?:{.*})? (\\S+)$`, "gm"));
  return [...series].reduce((sum, [, value]) => sum + Number(value), 0);
}
