export { EVERY_TYPE, examplesOf, mixedRows, NUMBER } from "../../src/testing/examples.ts";
