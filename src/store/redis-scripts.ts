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

/** Gives the count and the position. */
const append = `
local batch, first = cjson.decode(ARGV[2]), head
-- A Redis that is full refuses only a script's first write, and only if that could take room.
redis.call("HSETNX", key("meta"), "id", batch.store)
redis.call("HSETNX", key("meta"), "version", batch.version)
local salt = redis.call("HGET", key("meta"), "id")
local function hashed(id) return redis.sha1hex(salt .. " " .. id) end
-- As JSON, which is how the set has it. Two dots stand for each escape, so that the first quote ends it.
local function idIn(text)
  local _, last = string.find((string.gsub(text, "\\\\.", "..")), '^{"type":"event","id":"[^"]*"')
  return last and string.sub(text, 22, last)
end
local function erase(erases)
  for _, topic in ipairs(erases.topics) do
    for _, position in ipairs(redis.call("ZRANGE", key(topic), 0, -1)) do
      local id = idIn(redis.call("HGET", key("log"), position) or "")
      if id then
        redis.call("SREM", key("ids"), id)
        redis.call("SADD", key("erasedIds"), hashed(id))
      end
      redis.call("HDEL", key("log"), position)
    end
    redis.call("DEL", key(topic))
  end
  local users = redis.call("HGETALL", key("recordUsers"))
  for at = 1, #users, 2 do
    if string.find(users[at + 1], erases.key, 1, true) then
      redis.call("HDEL", key("records"), users[at])
      redis.call("HDEL", key("recordUsers"), users[at])
    end
  end
  redis.call("HINCRBY", key("meta"), "deletions", 1)
end
local function isNew(id)
  return redis.call("SISMEMBER", key("erasedIds"), hashed(id)) == 0 and redis.call("SADD", key("ids"), id) == 1
end
for _, filing in ipairs(batch.filings) do
  if filing.erases then erase(filing.erases) end
  if not filing.id or isNew(filing.id) then
    head = head + 1
    redis.call("HSET", key("log"), head, filing.text)
    for _, topic in ipairs(filing.topics) do redis.call("ZADD", key(topic), head, head) end
  end
end
if head > first then redis.call("HSET", key("meta"), "head", head) end
return { head - first, head }
`;

const upgrade = `
for _, entry in ipairs(cjson.decode(ARGV[3])) do
  redis.call("HSET", key("log"), entry[1], entry[2])
  redis.call("HINCRBY", key("meta"), "deletions", 1)
end
redis.call("HSET", key("meta"), "version", ARGV[2])
`;

const expire = `
for _, event in ipairs(cjson.decode(ARGV[3])) do
  if redis.call("HDEL", key("log"), event.position) == 1 and event.id then redis.call("SREM", key("ids"), event.id) end
  for _, topic in ipairs(event.topics) do redis.call("ZREM", key(topic), event.position) end
end
if tonumber(ARGV[2]) > tonumber(redis.call("HGET", key("meta"), "expired") or 0) then
  redis.call("HSET", key("meta"), "expired", ARGV[2])
end
`;

const since = `
local after, positions = tonumber(ARGV[2]), {}
local last = math.min(head, after + tonumber(ARGV[3]))
for position = after + 1, last do positions[#positions + 1] = position end
return { redis.call("HGET", key("meta"), "id") or "", last, head, texts(positions) }
`;

const about = `
local positions = {}
for _, topic in ipairs(cjson.decode(ARGV[3])) do
  for _, position in ipairs(redis.call("ZRANGEBYSCORE", key(topic), "(" .. ARGV[2], "+inf")) do
    positions[#positions + 1] = position
  end
end
return texts(positions)
`;

/** A hash has the values, and a sorted set the order of their keys. */
const listsIn = `
local from, to, rows = "[" .. ARGV[2], "(" .. ARGV[3], {}
local found = ARGV[5] == "1" and redis.call("ZREVRANGEBYLEX", key("listKeys"), to, from, "LIMIT", 0, ARGV[4])
  or redis.call("ZRANGEBYLEX", key("listKeys"), from, to, "LIMIT", 0, ARGV[4])
for place, name in ipairs(found) do rows[place] = { name, redis.call("HGET", key("lists"), name) } end
return rows
`;

const writeLists = `
local write = cjson.decode(ARGV[2])
if write.expected and (redis.call("HGET", key("lists"), write.expected[1]) or cjson.null) ~= write.expected[2] then return 0 end
for _, change in ipairs(write.changes) do
  if change[2] == cjson.null then
    redis.call("HDEL", key("lists"), change[1])
    redis.call("ZREM", key("listKeys"), change[1])
  else
    redis.call("HSET", key("lists"), change[1], change[2])
    redis.call("ZADD", key("listKeys"), 0, change[1])
  end
end
if write.erases then redis.call("HINCRBY", key("meta"), "deletions", 1) end
return 1
`;

const record = `
local slot = redis.call("HINCRBY", key("meta"), "records", 1) % tonumber(ARGV[2])
redis.call("HSET", key("records"), slot, ARGV[3])
redis.call("HSET", key("recordUsers"), slot, ARGV[4])
`;

export const SCRIPTS = {
  append: PRELUDE + append,
  expire: PRELUDE + expire,
  since: PRELUDE + since,
  about: PRELUDE + about,
  upgrade: PRELUDE + upgrade,
  record: PRELUDE + record,
  listsIn: PRELUDE + listsIn,
  writeLists: PRELUDE + writeLists,
};
