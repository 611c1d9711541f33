import type { UserEvent, Visitor } from "./requests.ts";

/**
 * With an id, a retry is stored once. With a time, a wait in the queue does not move it. The id goes by the server's
 * other name for it, which no plan takes for an input.
 */
export const stamped = (event: UserEvent): UserEvent => ({
  ...event,
  time: event.time ?? new Date().toISOString(),
  event_id: event.event_id ?? (event.id === undefined || event.id === null ? crypto.randomUUID() : undefined),
});

/** The ids that the server knows a visitor by. */
export const idsOf = ({ user, session }: Visitor): string[] => [
  ...(user === undefined ? [] : [`${user}`]),
  ...(session === undefined ? [] : [`session:${session}`]),
];
