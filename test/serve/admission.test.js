import { expect, test } from "vitest";
import { Admission } from "../../src/serve/admission.ts";

test("work that throws before it starts gives its place back", async () => {
  const admission = new Admission(100);
  const refuse = () => {
    throw new Error("bad body");
  };
  const stays = () => false;
  for (let read = 0; read < 40; read++) await expect(admission.read(refuse, stays)).rejects.toThrow("bad body");
  for (let write = 0; write < 1100; write++) await expect(admission.write(refuse)).rejects.toThrow("bad body");
  expect(await admission.read(async () => "read", stays)).toBe("read");
  expect(await admission.write(async () => "written")).toBe("written");
});
