export const EFFORTS = ["quick", "normal", "thorough"] as const;

/** How much work a training may do. */
export type Effort = (typeof EFFORTS)[number];
