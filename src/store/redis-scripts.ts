// What the Redis store does, as Lua: a script runs whole and alone, and is one write to the append-only file.
// ARGV[1] starts every key.

const PRELUDE = `
local function key(name) return ARGV[1] .. name end
local head = tonumber(redis.call("HGET", key("meta"), "head") or 0)
local function texts(positions)
  local found = {}
  for _, position in ipairs(positions) do
    local text = redis.call("HGET", key("log"), position)
    if text then found[#found + 1] = '{"position":' .. position .. ',' .. string.sub(text, 2) end
  end
  return "[" .. table.concat(found, ",") .. "]"
end
`;

/** Gives the count and the position, or the owner who is over the quota. A script cannot undo, so it checks before it writes. */
const append = `
local batch, fresh, claimed, counts = cjson.decode(ARGV[2]), {}, {}, {}
for _, filing in ipairs(batch.filings) do
  local id, owner = filing.id, filing.owner
  if not id or not (claimed[id] or redis.call("SISMEMBER", key("ids"), id) == 1) then
    if id then claimed[id] = true end
    if owner then
      counts[owner] = (counts[owner] or redis.call("ZCOUNT", key(owner), batch.after + 1, "+inf")) + 1
      if counts[owner] > batch.most then return owner end
    end
    fresh[#fresh + 1] = filing
  end
end

-- A Redis that is full refuses only a script's first write, and only if that could take room.
redis.call("HSETNX", key("meta"), "id", batch.store)
redis.call("HSETNX", key("meta"), "version", batch.version)
if batch.hour and redis.call("ZCOUNT", key("hours"), batch.hour, "+inf") == 0 then
  redis.call("ZADD", key("hours"), batch.hour, head)
end
for _, filing in ipairs(fresh) do
  if filing.erases then
    for _, topic in ipairs(filing.erases.topics) do
      for _, position in ipairs(redis.call("ZRANGE", key(topic), 0, -1)) do redis.call("HDEL", key("log"), position) end
      redis.call("DEL", key(topic))
    end
    local users = redis.call("HGETALL", key("recordUsers"))
    for at = 1, #users, 2 do
      if string.find(users[at + 1], filing.erases.key, 1, true) then
        redis.call("HDEL", key("records"), users[at])
        redis.call("HDEL", key("recordUsers"), users[at])
      end
    end
  end
  head = head + 1
  redis.call("HSET", key("log"), head, filing.text)
  if filing.id then redis.call("SADD", key("ids"), filing.id) end
  for _, topic in ipairs(filing.topics) do redis.call("ZADD", key(topic), head, head) end
end
redis.call("HSET", key("meta"), "head", head)
return { #fresh, head }
`;

const since = `
local after, positions = tonumber(ARGV[2]), {}
local last = math.min(head, after + tonumber(ARGV[3]))
for position = after + 1, last do positions[#positions + 1] = position end
return { redis.call("HGET", key("meta"), "id") or "", last, head, texts(positions) }
`;

const about = `return texts(redis.call("ZRANGEBYSCORE", key(ARGV[2]), "(" .. ARGV[3], "+inf"))`;

const before = `return tonumber(redis.call("ZRANGEBYSCORE", key("hours"), ARGV[2], "+inf", "LIMIT", 0, 1)[1] or head)`;

const record = `
local slot = redis.call("HINCRBY", key("meta"), "records", 1) % tonumber(ARGV[2])
redis.call("HSET", key("records"), slot, ARGV[3])
redis.call("HSET", key("recordUsers"), slot, ARGV[4])
`;

export const SCRIPTS = {
  append: PRELUDE + append,
  since: PRELUDE + since,
  about: PRELUDE + about,
  before: PRELUDE + before,
  record: PRELUDE + record,
};
