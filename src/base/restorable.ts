/** What follows a log, and can go on from a snapshot. */
export interface Restorable<Saved = unknown> {
  /** Plain data, which may share its memory, and so is to be serialized before the next event. */
  save(): Saved;
  /** Only for one that was just made in the same way, and has been neither read nor added to. */
  restore(saved: Saved): void;
}

export type SavedBy<Owner extends { save(): unknown }> = ReturnType<Owner["save"]>;
