// Loading something that a request needs, and that may fail for a while: a download, or a file on a full disk.

import { channel } from "node:diagnostics_channel";
import { messageOf } from "./errors.ts";

/** In milliseconds. The pause doubles, so that a lasting fault neither slows every request nor fills the log. */
const FIRST_PAUSE = 1000;
const LONGEST_PAUSE = 300_000;

const failures = channel("recsmith:load-failure");

/** Until the function that it gives is called. With no listener, a failure is a warning of the process. */
export function onLoadFailure(listen: (message: string) => void): () => void {
  const hear = (message: unknown) => listen(`${message}`);
  failures.subscribe(hear);
  return () => void failures.unsubscribe(hear);
}

/** As `lazy`, but a failure or a rejection is reported, and kept only for a pause. */
export function retrying<Value>(consequence: string, load: () => Value): () => Value {
  let outcome: (() => Value) | undefined;
  let retryAt = Number.POSITIVE_INFINITY;
  let pause = FIRST_PAUSE;

  function report(error: unknown): void {
    const message = `${consequence} It is tried again after ${pause / 1000} s. ${messageOf(error)}`;
    retryAt = Date.now() + pause;
    pause = Math.min(2 * pause, LONGEST_PAUSE);
    if (failures.hasSubscribers) failures.publish(message);
    else process.emitWarning(message, "RecsmithWarning");
  }

  function attempt(): () => Value {
    retryAt = Number.POSITIVE_INFINITY;
    try {
      const value = load();
      if (value instanceof Promise) value.catch(report);
      return () => value;
    } catch (error) {
      report(error);
      return () => {
        throw error;
      };
    }
  }

  return () => {
    if (!outcome || Date.now() >= retryAt) outcome = attempt();
    return outcome();
  };
}
