// The catalogue and the table of users, as more columns for the automatic features.

import { RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import { findKey, openSide, SIDES } from "../../data/attributes/key.ts";
import type { ExampleRules } from "../../data/examples/rules.ts";
import { guessKinds } from "../../data/read/kinds.ts";
import { KIND_OF_MEANING } from "../../data/read/meanings.ts";
import { findColumn } from "../../data/read/sheets.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Join } from "../../features/joins.ts";
import type { Settled } from "../options.ts";

/** A join, and the log's column that it is on. */
export type SideJoin = Join & { readonly on: string };

/** Where the log has a column of the same name, the log's own is used. Of repeated ids, the last is kept. */
export async function sideJoins(engine: Engine, rules: ExampleRules, options: Settled, run: Run): Promise<SideJoin[]> {
  const taken = new Set([...Object.keys(rules.schema), rules.label, rules.known].map((name) => name.toLowerCase()));
  const joins: SideJoin[] = [];
  for (const side of SIDES) {
    if (!options.tables[side]) continue;
    const role = side === "items" ? "item" : "user";
    const on = Object.keys(rules.schema).find((name) => rules.from[name] === rules.roles[role]);
    if (!on) throw new RecsmithError(`--${side} needs the log's ${role} column. Name it with --columns ${role}=NAME.`);
    const logged = { column: rules.roles[role], ids: new Set<string>() };
    const sheets = await openSide(engine, side, options.tables[side], logged);
    const told = options.columns?.[side];
    const key = told ? findColumn(sheets[0], told) : await findKey(engine, side, sheets[0], logged);
    const guesses = (await guessKinds(engine, sheets)).filter((_, place) => place !== key);
    const own = guesses.filter(({ name, from }) => name === from && !taken.has(name.toLowerCase()));
    const left = guesses.filter((guess) => !own.includes(guess)).map(({ name }) => quoted(name));
    if (left.length > 0) run.onNote(`Not joined from ${sheets[0].label}, as the name is taken: ${listed(left)}.`);
    for (const { name } of own) taken.add(name.toLowerCase());
    const kindOf = ({ name, kind }: (typeof own)[number]) =>
      options.kinds?.[name] ? KIND_OF_MEANING[options.kinds[name]] : kind;
    const columns = Object.fromEntries(own.map((guess) => [guess.name, kindOf(guess)]));
    joins.push({
      name: side,
      on,
      key: sheets[0].names[key],
      keyKind: rules.schema[on],
      columns,
      asOf: false,
      rowTime: "none",
    });
  }
  return joins;
}
