import { input, timed } from "../side.js";
import { plans } from "./plans.js";

const { job, log, out, threads, apart } = input;
await timed(async () => {
  const fitted = await plans[job].fit(log, { threads, transformed: apart ? undefined : out });
  if (apart) await fitted.transform(log, { threads }).toFile(out);
});
