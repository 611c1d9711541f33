// recsmith/client: typed calls to a server. It imports nothing from outside this folder, and uses only the web's APIs.

import { Client } from "./client.ts";
import type { ClientOptions } from "./options.ts";

export { ClientError } from "./error.ts";
export type { CallOptions } from "./options.ts";
export type * from "./replies.ts";
export type * from "./requests.ts";
export type { Client, ClientOptions };

export const createClient = (options?: ClientOptions): Client => new Client(options);
