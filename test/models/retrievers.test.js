import { describe } from "vitest";
import { BUILT_IN } from "../../src/models/registry.ts";
import { contractOfRetriever } from "../../src/testing/retriever.ts";
import { testAll } from "../support/harness.js";

describe.each(Object.entries(BUILT_IN.retrievers))("%s", (name, retriever) => {
  const options = ["two-tower", "sasrec"].includes(name) ? { factors: 16, iterations: 3 } : {};
  // Those that go by order have their own patterns, in order.test.js and sasrec.test.js.
  const findsTaste = !["popular", "trending", "transitions", "slist", "sasrec"].includes(name);
  testAll(contractOfRetriever(retriever, { options, findsTaste }));
});
