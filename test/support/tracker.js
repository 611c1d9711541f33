// One invented shop's events, flat and as a tracker would send them.

const at = (minutes) => new Date(Date.UTC(2024, 2, 1, 0, minutes)).toISOString();

/** Each visitor looks as a guest, and two in three then sign in and order two items. */
export const visits = Array.from({ length: 30 }, (_, visit) => ({
  device: `d${visit}`,
  user: visit % 3 === 0 ? null : `u${visit % 10}`,
  viewed: `p${visit % 7}`,
  bought: [`p${(visit + 1) % 7}`, `p${(visit + 3) % 7}`],
  start: 600 * visit,
}));

export const flat = visits.flatMap(({ device, user, viewed, bought, start }) => {
  const row = (user_id, event, product_id, quantity, minutes) => ({
    user_id,
    anonymous_id: device,
    event,
    product_id,
    quantity,
    timestamp: at(start + minutes),
  });
  const ordered = user === null ? [] : bought.map((item, line) => row(user, "Order Completed", item, line + 1, 2));
  return [row(null, "Product Viewed", viewed, null, 1), ...ordered];
});

export const messages = visits.flatMap(({ device, user, viewed, bought, start }) => {
  const message = (minutes, userId, fields) => ({
    messageId: `message-${device}-${minutes}`,
    userId,
    anonymousId: device,
    timestamp: at(start + minutes),
    ...fields,
  });
  const products = bought.map((product_id, line) => ({ product_id, quantity: line + 1, rating: 1 }));
  return [
    message(0, null, { type: "page", properties: { path: "/" } }),
    message(1, null, {
      type: "track",
      event: "Product Viewed",
      properties: { product_id: viewed, related: [{ sku: "x" }] },
    }),
    ...(user === null ? [] : [message(2, user, { type: "track", event: "Order Completed", properties: { products } })]),
  ];
});

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
