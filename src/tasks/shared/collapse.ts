// A nightly run must not replace a good model with one of a broken export.

import { RecsmithError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { counted } from "../../base/words.ts";
import { decimal, type Summary } from "../../report/summary.ts";

/** Less than this share of what there was is a collapse. */
const LEAST_SHARE = 0.5;

/** Quality is compared only if both were `measuredAlike`. */
export function checkNotCollapsed(
  folder: string,
  earlier: Summary,
  { sizes, lead: now }: Summary,
  measuredAlike: boolean,
): void {
  const refuse = (what: string) => {
    throw new RecsmithError(
      `The model in ${folder} was left as it is, because ${what}. Check the export, or replace it anyway with ${option("force", true)}.`,
    );
  };
  for (const [noun, count] of Object.entries(sizes))
    if (count < LEAST_SHARE * earlier.sizes[noun])
      refuse(
        `the data has collapsed: ${counted(count, noun)}, where it had ${earlier.sizes[noun].toLocaleString("en-US")}`,
      );
  const before = earlier.lead;
  if (!before || before.value <= before.margin || !measuredAlike) return;
  if (!now) refuse("nothing could be measured of the new one");
  else if (now.value < LEAST_SHARE * before.value && before.value - now.value > Math.hypot(before.margin, now.margin))
    refuse(
      `the quality has collapsed: the lead in ${now.metric} over the baseline is ${decimal(now.value)}, where it was ${decimal(before.value)}`,
    );
}
