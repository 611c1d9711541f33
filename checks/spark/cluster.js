// A real Spark on loopback, with two executor processes. SPARK_HOME is its folder: checks/spark/install.sh makes one.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { freePort, until } from "../serving/processes.js";

/** Tables of a few rows spend all their time being planned and compiled, and these settings halve that. */
export const FOR_TINY_TABLES = {
  "spark.sql.adaptive.enabled": false,
  "spark.sql.codegen.wholeStage": false,
  "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
  "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
};

const isListening = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.end()))).on("error", () => resolve(false));
  });

export async function startSpark(folder, more = {}) {
  const port = await freePort();
  const home = process.env.SPARK_HOME;
  if (!home) throw new Error("Set SPARK_HOME, as checks/spark/install.sh prints it.");
  mkdirSync(folder, { recursive: true });
  const settings = {
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.connect.grpc.binding.port": port,
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": false,
    "spark.master.rest.enabled": false,
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.warehouse.dir": join(folder, "warehouse"),
    "spark.log.level": "WARN",
    "spark.driver.memory": "3g",
    "spark.executor.memory": "2g",
    ...more,
  };
  const args = [
    "--master",
    "local-cluster[2,1,2048]",
    "--class",
    "org.apache.spark.sql.connect.service.SparkConnectServer",
  ];
  const log = openSync(join(folder, "log"), "w");
  const driver = spawn(
    join(home, "bin/spark-submit"),
    [...args, ...Object.entries(settings).flatMap((pair) => ["-c", pair.join("=")]), "spark-internal"],
    {
      cwd: folder,
      detached: true,
      stdio: ["ignore", log, log],
      env: { ...process.env, SPARK_SCALA_VERSION: "2.13", SPARK_LOCAL_IP: "127.0.0.1", SPARK_LOCAL_DIRS: folder },
    },
  );
  const ended = once(driver, "exit");
  // The executors are in the driver's process group.
  const kill = () => driver.exitCode === null && driver.signalCode === null && process.kill(-driver.pid, "SIGKILL");
  process.on("exit", kill);
  await until(() => isListening(port), 120_000);
  return {
    port,
    pid: driver.pid,
    url: `sc://127.0.0.1:${port}`,
    warehouse: settings["spark.sql.warehouse.dir"],
    stop: () => Promise.all([kill(), ended]),
  };
}
