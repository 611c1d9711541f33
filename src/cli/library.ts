/** All of recsmith. A command that only reads a model does without it, and so starts sooner. */
export const library = (): Promise<typeof import("../index.ts")> => import("../index.ts");
