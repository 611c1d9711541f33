// The tables of a PostgreSQL store, and the functions that write them. A write is one call, so it is whole or absent, and
// holds no lock while anything is on the network. The connection's search path says which schema is meant.

/** They may hold a deleted user's bytes. */
export const PERSONAL_TABLES = ["entries", "topics", "records", "lists"];

/** Every text is JSON or ASCII, so none has a NUL. */
export const TABLES = `
create table meta (
  id text not null,
  version integer not null,
  head bigint not null default 0,
  expired bigint not null default 0,
  records bigint not null default 0,
  deletions bigint not null default 0,
  scrubbed bigint not null default 0
);
create table entries (position bigint primary key, body text not null);
create table topics (topic text collate "C", position bigint, primary key (topic, position));
-- Salted hashes, which outlast a deletion so that no retry brings an event back.
create table event_ids (hash bytea primary key);
create table records (slot integer primary key, body text not null, users text not null);
create table lists (key text collate "C" primary key, value text not null);

-- Statistics keep samples of a column in the catalogue, where no scrub would reach them.
alter table entries alter body set statistics 0;
alter table topics alter topic set statistics 0;
alter table records alter body set statistics 0, alter users set statistics 0;
alter table lists alter key set statistics 0, alter value set statistics 0;
`;

/** The error code for a server that does not flush its commits. */
export const NOT_DURABLE = "RS001";

/**
 * Writers take turns on the one row of `meta`, and hold it until they commit. So positions become visible in their order,
 * which those from a sequence would not. The settings are read each time, since a reload changes them under a connection.
 */
const beginWrite = `
create or replace function begin_write() returns meta language plpgsql as $$
declare
  locked meta;
begin
  if current_setting('fsync') = 'off' and current_setting('recsmith.durable') <> 'trusted' then
    raise 'fsync is off' using errcode = '${NOT_DURABLE}';
  end if;
  if current_setting('synchronous_commit') = 'off' then
    set local synchronous_commit = on;
  end if;
  select * into strict locked from meta for update;
  return locked;
end $$;
`;

const idHash = `
create or replace function id_hash(salt text, id text) returns bytea language sql stable as $$
  select substr(sha256(convert_to(salt || ' ' || id, 'UTF8')), 1, 16)
$$;
`;

const eraseUser = `
create or replace function erase_user(erases jsonb) returns void language plpgsql as $$
begin
  with gone as (
    delete from topics where topic = any(array(select jsonb_array_elements_text(erases->'topics'))) returning position
  )
  delete from entries where position = any(array(select position from gone));
  delete from records where strpos(users, erases->>'key') > 0;
  update meta set deletions = deletions + 1;
end $$;
`;

/** A batch is a list of runs of filings, in which only the first may erase and no id comes twice. Gives a receipt for each batch. */
const appendBatches = `
create or replace function append_batches(batches jsonb) returns table (stored bigint, "position" bigint) language plpgsql as $$
#variable_conflict use_column
declare
  locked meta := begin_write();
  latest bigint := locked.head;
  batch jsonb;
  run jsonb;
  added bigint;
begin
  for batch in select jsonb_array_elements(batches) loop
    stored := 0;
    for run in select jsonb_array_elements(batch) loop
      if run->0 ? 'erases' then
        perform erase_user(run->0->'erases');
      end if;
      with given as (
        select filing, place, id_hash(locked.id, filing->>'id') as hash
        from jsonb_array_elements(run) with ordinality as filings (filing, place)
      ), unseen as (
        insert into event_ids select hash from given where hash is not null on conflict do nothing returning hash
      ), numbered as (
        select filing, latest + row_number() over (order by place) as position
        from given where hash is null or hash in (select hash from unseen)
      ), filed as (
        insert into topics select jsonb_array_elements_text(filing->'topics'), position from numbered on conflict do nothing
      )
      insert into entries select position, filing->>'text' from numbered;
      get diagnostics added = row_count;
      stored := stored + added;
      latest := latest + added;
    end loop;
    "position" := latest;
    return next;
  end loop;
  update meta set head = latest where head <> latest;
end $$;
`;

const expireEvents = `
create or replace function expire_events(events jsonb, until bigint) returns void language plpgsql as $$
declare
  locked meta := begin_write();
begin
  with given as (
    select * from jsonb_to_recordset(events) as given ("position" bigint, topics text[], id text)
  ), gone as (
    delete from entries where position = any(array(select position from given)) returning position
  ), unfiled as (
    delete from topics where (topic, position) in (select unnest(given.topics), position from given)
  )
  delete from event_ids
  where hash = any(array(select id_hash(locked.id, id) from given where position in (select position from gone)));
  update meta set expired = greatest(expired, until);
end $$;
`;

const keepRecords = `
create or replace function keep_records(given jsonb, slots integer) returns void language plpgsql as $$
declare
  locked meta := begin_write();
begin
  insert into records
  select (locked.records + place) % slots, pair->>0, pair->>1
  from jsonb_array_elements(given) with ordinality as pairs (pair, place)
  on conflict (slot) do update set body = excluded.body, users = excluded.users;
  update meta set records = records + jsonb_array_length(given);
end $$;
`;

/** `changes` is an object, in which null removes a key. */
const writeLists = `
create or replace function write_lists(changes jsonb, expected_key text, expected_value text, erases boolean)
returns boolean language plpgsql as $$
begin
  perform begin_write();
  if expected_key is not null and (select value from lists where key = expected_key) is distinct from expected_value then
    return false;
  end if;
  delete from lists where key = any(array(select key from jsonb_each_text(changes) where value is null));
  insert into lists select key, value from jsonb_each_text(changes) where value is not null
  on conflict (key) do update set value = excluded.value;
  update meta set deletions = deletions + 1 where erases;
  return true;
end $$;
`;

export const FUNCTIONS = beginWrite + idHash + eraseUser + appendBatches + expireEvents + keepRecords + writeLists;
