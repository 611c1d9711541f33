import { expect, test } from "vitest";
import { withoutPassword } from "../../src/base/urls.ts";

test.each([
  ["postgres://ann:secret@host/shop", "postgres://ann@host/shop"],
  ["ann:secret@host/shop", "ann@host/shop"],
  ["Host=host;Password=secret;Database=shop", "Host=host;Database=shop"],
  ["host=host password=secret", "host=host "],
  ["C:\\exports\\ann@shop.csv", "C:\\exports\\ann@shop.csv"],
  ["s3://exports/ann@shop.csv", "s3://exports/ann@shop.csv"],
])("%s is shown as %s", (given, shown) => expect(withoutPassword(given)).toBe(shown));
