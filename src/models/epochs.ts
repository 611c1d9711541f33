import { RecsmithError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import { checkpoint, type Run } from "../base/run.ts";

interface EarlyStopping {
  /** On held-out rows, after each epoch. Lower is better. */
  loss(): number | Promise<number>;
  /** How many epochs may pass without a better loss. */
  readonly patience: number;
  /** Called after each epoch that is the best so far. */
  keep?(): void | Promise<void>;
}

/** A loss must fall by this share to count as better, so that training ends once it only creeps. */
const LEAST_GAIN = 1e-5;

/**
 * The one loop of iterative training: it reports progress, stops between epochs when the run is cancelled, and stops
 * early when held-out rows no longer gain. Gives the number of epochs worth keeping.
 */
export async function runEpochs(
  total: number,
  run: Run,
  epoch: (index: number) => void | Promise<void>,
  stopping?: EarlyStopping,
): Promise<number> {
  let best = { epochs: 0, loss: Number.POSITIVE_INFINITY };
  for (let done = 0; done < total; done++) {
    await checkpoint(run, { stage: "fitting", done, total });
    await epoch(done);
    if (!stopping) continue;
    const loss = await stopping.loss();
    if (!Number.isFinite(loss)) throw diverged();
    if (loss < best.loss * (1 - LEAST_GAIN)) {
      best = { epochs: done + 1, loss };
      await stopping.keep?.();
    } else if (done + 1 - best.epochs >= stopping.patience) break;
  }
  return stopping ? best.epochs : total;
}

/** A model that fits its own training rows far worse than a constant does has not learnt anything. */
export function checkConverged(loss: number, constantLoss: number): void {
  if (!(loss <= 2 * constantLoss + 1e-9)) throw diverged();
}

export function checkFinite(learnt: Float32Array): void {
  for (let at = 0; at < learnt.length; at++) if (!(Math.abs(learnt[at]) < 1e6)) throw diverged();
}

const diverged = (): RecsmithError =>
  new RecsmithError(
    `Training diverged: the loss grew instead of falling. Lower the rate with ${option("options", { learningRate: "N" })}.`,
  );
