import { z } from "zod";
import type { Retriever } from "./model.ts";

/** An item's score is the number of users who like it. One user's repeats cannot lift an item for everyone. */
export const popular: Retriever<Record<string, never>, { likers: Float32Array }> = {
  options: z.strictObject({}),
  async fit({ items, itemCount }) {
    const likers = new Int32Array(itemCount);
    for (const item of items) likers[item]++;
    return { likers: Float32Array.from(likers) };
  },
  load: ({ likers }) => ({ score: () => likers }),
};
