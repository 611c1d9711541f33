// What a failed call means, and how it is told to the user.

import type { ServiceError } from "@grpc/grpc-js";
import { RecsmithError } from "../../base/errors.ts";
import { requirePackage } from "../../base/installed.ts";
import { shortened } from "../../base/words.ts";
import type { Address } from "./address.ts";

const { status } = requirePackage<typeof import("@grpc/grpc-js")>("@grpc/grpc-js");

export const isSilence = ({ code }: ServiceError): boolean => code === status.DEADLINE_EXCEEDED;

/** A stream that broke or was taken over, or a plan that was sent again and had arrived after all. */
const BROKEN_STREAM =
  /^(Received RST_STREAM|Write error|\[INVALID_CURSOR\.DISCONNECTED|\[INVALID_HANDLE\.OPERATION_ALREADY_EXISTS)/;

/** Whether the fault is the connection's, so that the operation may still be running. */
export const isDisconnection = ({ code, details = "" }: ServiceError): boolean =>
  [status.UNAVAILABLE, status.CANCELLED].includes(code) || (code === status.INTERNAL && BROKEN_STREAM.test(details));

export const isUnknownOperation = ({ details = "" }: ServiceError): boolean =>
  details.startsWith("[INVALID_HANDLE.OPERATION_NOT_FOUND]");

export function readable(
  error: ServiceError,
  { target, token, isSecure }: Address,
  wasReached: boolean,
): RecsmithError {
  const { code, details = error.message } = error;
  const said = token ? details.replaceAll(token, "…") : details;
  if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED)
    return new RecsmithError(
      `Spark at ${target} refused ${token ? "the token" : "a call with no token"}. Set SPARK_CONNECT_AUTHENTICATE_TOKEN.`,
    );
  if (/^\[INVALID_HANDLE\.(SESSION_|OPERATION_ABANDONED)/.test(said))
    return new RecsmithError(
      `Spark at ${target} no longer has this run: it was restarted, or out of reach for too long. Run the command again.`,
    );
  if (!isDisconnection(error) && !isSilence(error) && code !== status.UNIMPLEMENTED)
    return new RecsmithError(`Spark: ${briefly(said)}`);
  const cause =
    isSilence(error) || code === status.CANCELLED
      ? "it does not answer"
      : briefly(said.replace(/^No connection established. Last error: (Error: )?|\.? Resolution note:.*/gs, ""));
  return new RecsmithError(
    `Spark at ${target} ${wasReached ? "was lost" : "cannot be reached"}: ${cause.replace(/\.$/, "")}. Check that its Connect server is up${isSecure ? ", with TLS and a certificate that this machine trusts" : " and, if it has TLS, add /;use_ssl=true"}.`,
  );
}

/** The innermost cause that has words, without the stack, the plan, and the advice on settings that users do not have. */
function briefly(details: string): string {
  const line = details
    .replace(/^Job aborted due to stage failure.*?executor [^)]*\): /s, "")
    .split("\n")[0]
    .replace(/(\w+\.)+\w+(Exception|Error): |\[[A-Z_.]+\] |\s*SQLSTATE: \w+.*/g, "");
  return shortened(line.trim(), 400);
}
