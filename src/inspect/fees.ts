// Lines of an order that are no product. They are in many orders, so a model would recommend them to everyone.

import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { hasPlainColumn, type InputFile, plainName, scalarNames } from "../io/input-files.ts";
import { leafOf } from "../io/nested.ts";
import { stackedTexts } from "../io/stack.ts";
import type { Fee } from "./report.ts";

const CHARGE =
  "postage|shipping|delivery|carriage|freight|handling|fees?|charges?|surcharge|discount|tax|vat|commission|insurance|adjust(ment)?|manual|tip|donation|versand(kosten)?|porto";
const FILLER =
  "standard|express|next|day|flat|rate|free|bank|service|payment|processing|sales|dotcom|amazon|and|costs?|protection|international|local|bad|debt|[^a-z]+";
/** A charge's word, with only such others as go with one: a "tip" is no "felt tip pen". */
const FEE = `^(${FILLER}|${CHARGE})*(${CHARGE})(${FILLER}|${CHARGE})*$`;
const TITLE = /^((line)?item|product)?(name|title|description)$/;
const MOST_FEES = 20;

export async function feesIn(
  engine: Engine,
  files: readonly InputFile[],
  item: string,
  taken: readonly string[],
): Promise<Fee[]> {
  const beside = (name: string) => name.slice(0, -leafOf(name).length) === item.slice(0, -leafOf(item).length);
  const title = scalarNames(files[0]).find(
    (name) =>
      TITLE.test(plainName(leafOf(name))) &&
      beside(name) &&
      !taken.includes(name) &&
      files.every((file) => hasPlainColumn(file, name)),
  );
  const { sql } = await stackedTexts(engine, files, [item, title ?? item]);
  const isFee = (text: string) => engine.dialect.matches(`lower(${text})`, engine.dialect.pattern(FEE));
  const pairs = `SELECT trim(c0) AS item, c1 AS title, count(*) AS n FROM ${sql} WHERE c0 IS NOT NULL GROUP BY 1, 2`;
  const whenFee = `CASE WHEN ${isFee("item")} OR ${isFee("title")} THEN`;
  const found = await fetchRows<Required<Fee>>(
    engine,
    `SELECT item, min(${whenFee} title END) AS title, ${engine.dialect.exactSum("n")} AS rows FROM (${pairs}) AS pairs
      GROUP BY item HAVING 2 * sum(${whenFee} n ELSE 0 END) > sum(n) ORDER BY 3 DESC, item LIMIT ${MOST_FEES}`,
  );
  return found.map((fee) => (title === undefined || fee.title === null ? { item: fee.item, rows: fee.rows } : fee));
}
