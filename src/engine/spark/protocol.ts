// The few messages of Spark Connect that are used, with only the fields that are.

import { requirePackage } from "../../base/installed.ts";

const protobuf = requirePackage<typeof import("protobufjs")>("protobufjs");
const { root } = protobuf.parse(`
syntax = "proto3";

message User { string user_id = 1; }
message Nothing {}

message ExecutePlan { string session_id = 1; User user = 2; Plan plan = 3; string client_type = 4; repeated Option options = 5; string operation_id = 6; optional string server_session = 8; }
message Option { Reattach reattach = 1; }
message Reattach { bool reattachable = 1; }
message ReattachExecute { string session_id = 1; User user = 2; string operation_id = 3; optional string last_reply = 5; optional string server_session = 6; }
message ReleaseExecute { string session_id = 1; User user = 2; string operation_id = 3; Nothing all = 5; }
message Executed { Arrow arrow = 2; string id = 13; Nothing complete = 14; MlResult ml = 20; }
message AnalyzePlan { string session_id = 1; User user = 2; Nothing spark = 10; optional string server_session = 17; }
message Analyzed { Version spark = 8; string server_session = 15; }
message Version { string version = 1; }
message Arrow { bytes data = 2; }
message Config { string session_id = 1; User user = 2; ConfigOperation operation = 3; }
message ConfigOperation { Pairs set = 1; }
message Pairs { repeated Pair pairs = 1; }
message Pair { string key = 1; string value = 2; }
message Interrupt { string session_id = 1; User user = 2; int32 type = 4; }
message ReleaseSession { string session_id = 1; User user = 2; }

message Plan { Relation root = 1; Command command = 2; }
message Relation { Read read = 2; Sql sql = 10; Local local = 11; MlRelation ml = 300; }
message Sql { string query = 1; }
message Local { bytes data = 1; }
message Read { Source source = 2; }
message Source { string format = 1; optional string schema = 2; map<string, string> options = 3; repeated string paths = 4; }
message Command { Write write = 2; View view = 3; MlCommand ml = 17; }
message Write { Relation input = 1; string format = 2; string path = 3; int32 mode = 5; }
message View { Relation input = 1; string name = 2; }

message MlCommand { Fit fit = 1; }
message Fit { Estimator estimator = 1; Params params = 2; Relation dataset = 3; }
message Estimator { string name = 1; string uid = 2; int32 type = 3; }
message Params { map<string, Literal> params = 1; }
message Literal { oneof value { bool boolean = 3; int32 integer = 6; int64 long = 7; double double = 11; string string = 13; } }
message MlResult { Fitted fitted = 3; }
message Fitted { Reference model = 1; }
message Reference { string id = 1; }
message MlRelation { Fetch fetch = 2; }
message Fetch { Reference model = 1; repeated Method methods = 2; }
message Method { string name = 1; }
`);

export const INTERRUPT_ALL = 1;
export const ESTIMATOR = 1;
export const UNLESS_IT_EXISTS = 3;

/** Each method's request is the message of its name, and its reply is this one. */
const REPLIES = {
  AnalyzePlan: "Analyzed",
  Config: "Nothing",
  ExecutePlan: "Executed",
  ReattachExecute: "Executed",
  ReleaseExecute: "Nothing",
  Interrupt: "Nothing",
  ReleaseSession: "Nothing",
};
export type Method = keyof typeof REPLIES;

export interface Reply {
  readonly id?: string;
  /** There in an operation's last reply. */
  readonly complete?: object;
  readonly spark?: { readonly version: string };
  readonly serverSession?: string;
  readonly arrow?: { readonly data: Uint8Array };
  readonly ml?: { readonly fitted?: { readonly model?: { readonly id: string } } };
}

/** As gRPC's client takes them. */
export function codecOf(
  method: Method,
): [path: string, encode: (request: object) => Buffer, decode: (bytes: Buffer) => Reply] {
  const request = root.lookupType(method);
  const reply = root.lookupType(REPLIES[method]);
  return [
    `/spark.connect.SparkConnectService/${method}`,
    (message) => request.encode(message).finish() as Buffer,
    (bytes) => reply.decode(bytes) as Reply,
  ];
}
