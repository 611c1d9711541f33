import { parentPort, workerData } from "node:worker_threads";
import { Board } from "./board.ts";
import { instantiate } from "./kernels.ts";

const { kernels } = instantiate(workerData.module, workerData.memory);
parentPort?.postMessage("ready");
new Board(workerData.board).follow(kernels, workerData.thread);
