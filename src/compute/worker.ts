// A workspace's thread. It answers one job, to say that it is ready, and then runs kernels until it is terminated.

import { JobQueue } from "./job-queue.ts";
import { instantiate } from "./kernels.ts";
import { takeJobs } from "./pool.ts";

takeJobs(
  (setup: { module: WebAssembly.Module; memory: WebAssembly.Memory; queue: SharedArrayBuffer; thread: number }) => {
    const { kernels } = instantiate(setup.module, setup.memory);
    return () => void setImmediate(() => new JobQueue(setup.queue).follow(kernels, setup.thread));
  },
);
