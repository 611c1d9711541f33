// GET /v1/status: how the model, the server and the store are doing.

import type { Experiment } from "../../online/lists/experiment.ts";
import type { Served } from "../../online/served.ts";
import { describingColumns } from "../../pipeline/rank/items.ts";
import { summaryOf } from "../../tasks/table.ts";
import type { RequestHandler } from "../handler.ts";
import type { ListService } from "../lists.ts";
import { type Metrics, valuesOf } from "../metrics.ts";
import type { Watcher } from "../watcher.ts";
import { latencyOf } from "./latency.ts";
import { type Status, statusReply } from "./schema.ts";

export interface StatusSources {
  readonly handler: RequestHandler;
  readonly watcher: Watcher;
  readonly lists: ListService;
  readonly models: readonly { readonly variant: string; readonly handler: RequestHandler }[];
  readonly experiment?: Experiment;
  readonly metrics: Metrics;
  readonly options: { readonly imageHosts: string[]; readonly simulated: boolean };
}

function describeModel({ id, task, savedAt, rows, report }: Served): Omit<Status["model"], "eventsSince"> {
  const summary = report && summaryOf(report);
  return {
    id,
    task,
    savedAt: new Date(savedAt).toISOString(),
    ...(Number.isFinite(rows.until) && { dataUntil: new Date(rows.until).toISOString() }),
    ...(summary && {
      name: summary.model,
      trainedOn: summary.trainedOn,
      quality: { ...summary.verdict, figures: summary.headline ?? {} },
    }),
  };
}

async function readStatus(sources: StatusSources): Promise<Status> {
  const { handler, watcher, lists, models, experiment, metrics, options } = sources;
  // An outage is what it is there to tell of.
  const { state, outage } = await handler.follower.read({}, (view) => view);
  const { ranking } = state.served;
  const columns = ranking?.pipeline.dataset.catalogue?.arrays.columns ?? [];
  const { isOn, settings } = lists.log;
  const whole = await metrics.whole();
  const [{ value: lost }] = await valuesOf(whole, "lists_lost");
  return {
    simulated: options.simulated,
    model: { ...describeModel(state.served), eventsSince: state.events, refused: watcher.refusal },
    lists: ranking && { logged: isOn, attributionWindow: settings.attributionWindow, lost },
    variants: (experiment?.variants ?? []).map(({ name, share }) => ({
      variant: name,
      share,
      model: models.find(({ variant }) => variant === name)?.handler.follower.state.served.id,
    })),
    latency: await latencyOf(whole),
    features: await metrics.features(),
    store: { position: state.position, outage },
    catalogue: {
      image: columns.find(({ meaning }) => meaning === "image")?.name,
      price: describingColumns(columns).price,
      imageHosts: options.imageHosts,
    },
  };
}

export const STATUS_ROUTE = {
  method: "get",
  path: "/v1/status",
  operationId: "status",
  summary: "The model's age and quality, the variants, latency, the drift of features, and the store's health",
  reply: statusReply,
  answer: readStatus,
} as const;
