// How users are shared among variants. It depends on the user's id and the variants alone, so every replica agrees.

import { hash } from "node:crypto";
import { compareTexts } from "../../base/sorted.ts";

/** The variant of the served folder, which has all the users that no other has. */
export const DEFAULT_VARIANT = "default";

export interface VariantShare {
  readonly name: string;
  readonly share: number;
  /** Whether its users get the most popular items, and no model's. */
  readonly isHoldout: boolean;
}

export class Experiment {
  /** Tells it from any with other variants or shares, and has all that it takes to make it again. */
  readonly key: string;
  /** The default is last. */
  readonly variants: readonly VariantShare[];
  /** Other names share the users out afresh, so that one experiment's groups do not carry over into the next. */
  readonly #salt: string;

  constructor(others: readonly VariantShare[]) {
    const sorted = others.toSorted((a, b) => compareTexts(a.name, b.name));
    const rest = Number(sorted.reduce((left, { share }) => left - share, 1).toFixed(12));
    this.variants = [...sorted, { name: DEFAULT_VARIANT, share: rest, isHoldout: false }];
    this.key = sorted.map(({ name, share, isHoldout }) => `${name}:${share}:${Number(isHoldout)}`).join();
    this.#salt = sorted.map(({ name }) => name).join();
  }

  static of(key: string): Experiment {
    const parts = key.split(",").map((part) => part.split(":"));
    return new Experiment(
      parts.map(([name, share, isHoldout]) => ({ name, share: Number(share), isHoldout: isHoldout === "1" })),
    );
  }

  variantOf(user: string): string {
    let place = Number.parseInt(hash("sha256", `${this.#salt} ${user}`).slice(0, 12), 16) / 16 ** 12;
    for (const { name, share } of this.variants) {
      if (place < share) return name;
      place -= share;
    }
    return DEFAULT_VARIANT;
  }
}
