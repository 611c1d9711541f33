import { checkpoint, type Run } from "../base/run.ts";

/** The one loop of iterative training: it reports progress, and stops between epochs when the run is cancelled. */
export async function runEpochs(total: number, run: Run, epoch: (index: number) => void): Promise<void> {
  for (let done = 0; done < total; done++) {
    await checkpoint(run, { stage: "fitting", done, total });
    epoch(done);
  }
}
