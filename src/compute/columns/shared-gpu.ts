// One GPU for many small pieces of work. It is opened for the first, and they take turns until it is closed.

import type { Run } from "../../base/run.ts";
import { onGpuOr } from "../device.ts";
import { Scratch } from "./scratch.ts";

export class SharedGpu {
  #scratch: Promise<Scratch> | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #close = async (): Promise<void> => {};

  use<Result>(run: Run, work: (scratch: Scratch) => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(async () => {
      run.signal.throwIfAborted();
      this.#scratch ??= this.#open(run);
      return work(await this.#scratch);
    });
    this.#turn = result.catch(() => {});
    return result;
  }

  async close(): Promise<void> {
    await this.#turn;
    await this.#close();
  }

  /** A GPU is lent to a function, so this one does not return until it is told to. */
  #open(run: Run): Promise<Scratch> {
    return new Promise((opened, failed) => {
      const loan: Promise<void> = onGpuOr(
        { ...run, device: "gpu", threads: 1 },
        (gpu) =>
          new Promise<void>((giveBack) => {
            this.#close = () => {
              giveBack();
              return loan;
            };
            opened(new Scratch(gpu));
          }),
        () => Promise.reject(new Error("A run that insists on a GPU was given the CPU.")),
      ).catch(failed);
    });
  }
}
