// Opens and closes a store for some seconds, as trainings that come and go would.

import { withStore } from "../../dist/store/open.js";

const [folder, seconds] = process.argv.slice(2);
const end = Date.now() + 1000 * seconds;
while (Date.now() < end) await withStore(folder, (store) => store.since(0, 0));
