// The one table of tasks.

import { keysOf } from "../base/grouping.ts";
import type { Summary } from "../report/summary.ts";
import { click } from "./click/task.ts";
import { rating } from "./rating/task.ts";
import { recommend } from "./recommend/task.ts";
import type { BaseReport, Task } from "./task.ts";

const tasks = { recommend, click, rating };

export type TaskName = keyof typeof tasks;
export type TrainingReport<Name extends TaskName = TaskName> = {
  [Own in TaskName]: Parameters<(typeof tasks)[Own]["summary"]>[0];
}[Name];
export type Evaluation<Name extends TaskName = TaskName> = TrainingReport<Name>["test"];

/** The first is the default. */
export const TASKS: Readonly<Record<TaskName, Task>> = tasks;
export const TASK_NAMES = keysOf(TASKS);

export const taskOf = ({ task }: { readonly task: string }): Task => TASKS[task as TaskName];
export const summaryOf = (report: BaseReport): Summary => taskOf(report).summary(report);
