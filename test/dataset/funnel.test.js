import fc from "fast-check";
import { expect, test } from "vitest";
import { labelFunnel } from "../../src/dataset/examples/funnel.ts";
import { roleOf, withRoles } from "../../src/dataset/examples/rows.ts";
import { select } from "../../src/engine/query.ts";
import { columnsOf } from "../../src/expr/tree.ts";
import { checkProperty, makeRun, useEngine } from "../support/harness.js";

const { engine, tableOf, rowsIn } = await useEngine();
const schema = { user: "id", item: "id", session: "id", event: "text", time: "time" };
const sometimes = (...values) => fc.option(fc.constantFrom(...values), { freq: 6 });
const logs = fc.array(
  fc.record({
    user: sometimes("ann", "bob"),
    item: sometimes("a", "b", "c"),
    session: sometimes("1", "2", "3"),
    event: sometimes("view", "cart", "like"),
    time: fc.option(
      fc.nat(30).map((step) => step * 600_000),
      { freq: 10 },
    ),
  }),
  { minLength: 20, maxLength: 60 },
);

test.each([[{ time: "time" }], [{ time: "time", session: "session" }], [{ session: "session" }]])(
  "a funnel's labels and sessions are the same on columns as in SQL, with the roles %j",
  (roles) =>
    checkProperty(8, logs, async (log) => {
      const table = withRoles(engine, await tableOf(schema, log), columnsOf(schema));
      async function labels(own) {
        const labelled = await labelFunnel(own, table, roles, ["view", "cart"], makeRun());
        return rowsIn(select(own, labelled, { label: roleOf.label, known: roleOf.known, session: roleOf.session }));
      }
      const [onColumns, inSql] = [
        await labels(engine).catch(String),
        await labels({ ...engine, scanner: undefined }).catch(String),
      ];
      expect(onColumns).toEqual(inSql);
    }),
);
