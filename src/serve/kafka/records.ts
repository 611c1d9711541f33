// From a partition's batches of records to the messages that count.

import type { fetchV17 } from "@platformatic/kafka";

export type Fetched = fetchV17.FetchResponsePartition;

export interface Message {
  readonly partition: number;
  readonly offset: bigint;
  /** In milliseconds, or below 0 if it has none. */
  readonly timestamp: number;
  readonly value: Uint8Array | null;
}

/** Bits of a batch's attributes, from Kafka's record format. */
const LOG_APPEND_TIME = 1 << 3;
const TRANSACTIONAL = 1 << 4;
const CONTROL = 1 << 5;

/**
 * Those from an offset on, since a broker sends whole batches. The client drops only a producer's last aborted
 * transaction, and only once it has seen its end, so the rest are dropped here.
 */
export function messagesOf({ partitionIndex, records = [], abortedTransactions }: Fetched, from: bigint): Message[] {
  const lastEnds = new Map<bigint, bigint>();
  return records.flatMap(({ attributes, producerId, firstOffset, firstTimestamp, maxTimestamp, records: own }) => {
    if (attributes & CONTROL) {
      lastEnds.set(producerId, firstOffset);
      return [];
    }
    const lastEnd = lastEnds.get(producerId) ?? -1n;
    const isAborted = abortedTransactions.some(
      (one) => one.producerId === producerId && one.firstOffset > lastEnd && one.firstOffset <= firstOffset,
    );
    if (attributes & TRANSACTIONAL && isAborted) return [];
    return own
      .map(({ offsetDelta, timestampDelta, value }) => ({
        partition: partitionIndex,
        offset: firstOffset + BigInt(offsetDelta),
        timestamp: Number(attributes & LOG_APPEND_TIME ? maxTimestamp : firstTimestamp + timestampDelta),
        value,
      }))
      .filter(({ offset }) => offset >= from);
  });
}

/** The offset after the last batch, which may have had no message that counts. */
export function endOf({ records }: Fetched): bigint | undefined {
  const last = records?.at(-1);
  return last && last.firstOffset + BigInt(last.lastOffsetDelta) + 1n;
}
