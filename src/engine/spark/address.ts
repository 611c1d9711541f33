// sc://HOST:PORT/;use_ssl=true;token=…, as Spark's own clients take it. No message here repeats more than the host and port.

import { unescape as unescaped } from "node:querystring";
import { DAY, isDuration, millis } from "../../base/durations.ts";
import { UsageError } from "../../base/errors.ts";
import { isLoopback } from "../../base/machine.ts";

export interface Address {
  /** HOST:PORT */
  readonly target: string;
  readonly isSecure: boolean;
  readonly token?: string;
  readonly user: string;
  /** Where the cluster keeps its working tables, if not in its warehouse. */
  readonly scratch?: string;
  /** In milliseconds: how often the server is asked whether it is there, and for how long a lost one is sought. */
  readonly heartbeat: number;
  readonly reconnect: number;
  /** The parameters that start with "spark.", for the session. */
  readonly settings: Readonly<Record<string, string>>;
  /** Any other parameter is sent as a header, which is how hosted services are told the cluster. */
  readonly headers: Readonly<Record<string, string>>;
}

export function parseAddress(text: string): Address {
  const [, host, port = "15002", rest = ""] =
    /^sc:\/\/([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?((?:;[\w.-]+=[!-:<-~]*)*);?$/i.exec(text) ?? [];
  if (!host) throw new UsageError("An engine is written sc://HOST:PORT, or sc://HOST:PORT/;use_ssl=true;token=TOKEN.");
  const pairs = rest
    .split(";")
    .slice(1)
    .map((pair) => pair.split(/=(.*)/, 2));
  const given: Record<string, string> = Object.fromEntries(
    pairs.map(([name, value]) => [name.startsWith("spark.") ? name : name.toLowerCase(), unescaped(value)]),
  );
  const {
    use_ssl: ssl = "false",
    token = process.env.SPARK_CONNECT_AUTHENTICATE_TOKEN || undefined,
    user_id: user = "recsmith",
    scratch,
    heartbeat = "20s",
    // Spark keeps an operation that nobody reads for as long.
    reconnect = "5m",
    ...others
  } = given;
  const having = (isSetting: boolean) =>
    Object.fromEntries(Object.entries(others).filter(([name]) => name.startsWith("spark.") === isSetting));
  const settings = having(true);
  const headers = having(false);
  if ([token ?? "", ...Object.values(headers)].some((value) => /[^ -~]/.test(value)))
    throw new UsageError("The engine's token and other parameters must be printable ASCII.");
  if (!/^(true|false)$/i.test(ssl)) throw new UsageError("The engine's use_ssl is true or false.");
  if (Object.keys(headers).some((name) => name.endsWith("-bin")))
    throw new UsageError("The engine takes no binary parameters.");
  // A token never crosses a network in the clear.
  const isSecure =
    ssl.toLowerCase() === "true" || ((token ?? headers.authorization) !== undefined && !isLoopback(host));
  return {
    target: `${host}:${port}`,
    isSecure,
    token,
    user,
    scratch,
    heartbeat: lengthOf("heartbeat", heartbeat),
    reconnect: lengthOf("reconnect", reconnect),
    settings,
    headers,
  };
}

function lengthOf(name: string, text: string): number {
  const length = isDuration(text) ? millis(text) : 0;
  if (length > 0 && length <= DAY) return length;
  throw new UsageError(`The engine's ${name} is a length of time up to a day, such as 30s.`);
}
