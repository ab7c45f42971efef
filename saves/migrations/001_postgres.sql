-- Everything lives in the schema `roomkeep`. A host sends each batch as one CALL of roomkeep.run,
-- which commits before it answers. So a host that freezes, or loses its network, holds no lock.
--
-- A room's row in `leases` guards its record and its holds: lock it before touching them. A host
-- waits only for its own rooms' rows. It skips or tries every other lock, and answers "held" when
-- that fails, so batches can meet in any order. Two hosts that fence each other's rooms at once can
-- still deadlock; PostgreSQL then undoes one batch, and its host runs each request alone.

CREATE TABLE roomkeep.version (version integer NOT NULL);
INSERT INTO roomkeep.version VALUES (0);

CREATE TABLE roomkeep.secrets (name text PRIMARY KEY, value bytea NOT NULL);

CREATE TABLE roomkeep.rooms (
  game text COLLATE "C",
  id text COLLATE "C",
  saved_ms bigint NOT NULL,
  record bytea NOT NULL,
  epoch bigint NOT NULL DEFAULT 0, -- With seq, the commit that wrote the record. 0 after a copy.
  seq bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (game, id)
) WITH (fillfactor = 70);

CREATE TABLE roomkeep.players (
  game text COLLATE "C",
  id text COLLATE "C",
  saved_ms bigint NOT NULL,
  record bytea NOT NULL,
  PRIMARY KEY (game, id)
) WITH (fillfactor = 70);

CREATE SEQUENCE roomkeep.epochs;

-- No index covers what a renewal changes, so each one stays within its page.
CREATE TABLE roomkeep.leases (
  game text COLLATE "C",
  room text COLLATE "C",
  epoch bigint NOT NULL UNIQUE,
  host text, -- NULL once the lease has ended.
  address text NOT NULL,
  until_ms bigint NOT NULL,
  listed boolean NOT NULL,
  players integer NOT NULL DEFAULT 0,
  done_epoch bigint NOT NULL DEFAULT 0, -- With done_seq, the last commit.
  done_seq bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (game, room)
) WITH (fillfactor = 40);

CREATE TABLE roomkeep.holds (
  game text COLLATE "C",
  player text COLLATE "C",
  epoch bigint NOT NULL,
  PRIMARY KEY (game, player)
);
CREATE INDEX ON roomkeep.holds (epoch);

-- Apart from `holds`, so that asking for a player locks nothing that her room's commit needs.
CREATE TABLE roomkeep.wants (
  epoch bigint,
  player text COLLATE "C",
  asker bigint, -- The epoch of the room that wants her.
  until_ms bigint NOT NULL,
  PRIMARY KEY (epoch, player, asker)
);

CREATE FUNCTION roomkeep.now_ms() RETURNS bigint LANGUAGE sql AS $$
  SELECT (date_part('epoch', clock_timestamp()) * 1000)::bigint
$$;

CREATE FUNCTION roomkeep.try_lock(kind text, game text, id text) RETURNS boolean LANGUAGE sql AS $$
  SELECT pg_try_advisory_xact_lock(hashtextextended(kind || '/' || game || '/' || id, 0))
$$;

CREATE FUNCTION roomkeep.describe(lease roomkeep.leases) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('id', lease.room, 'host', lease.host, 'address', lease.address,
                            'players', lease.players)
$$;

-- The caller has locked the lease.
CREATE FUNCTION roomkeep.end_lease(ended bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM roomkeep.holds WHERE epoch = ended;
  UPDATE roomkeep.leases SET host = NULL, until_ms = roomkeep.now_ms() WHERE epoch = ended;
END $$;

-- Ends a lease that was read without a lock, unless it is being written or has since been renewed.
CREATE FUNCTION roomkeep.fence(seen roomkeep.leases) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM roomkeep.leases WHERE epoch = seen.epoch AND until_ms = seen.until_ms
    FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN RETURN false; END IF;
  PERFORM roomkeep.end_lease(seen.epoch);
  RETURN true;
END $$;

-- Just after the database was away, an expired lease says nothing about its host.
CREATE FUNCTION roomkeep.is_live(lease roomkeep.leases, request jsonb) RETURNS boolean
LANGUAGE sql AS $$
  SELECT lease.host IS NOT NULL AND (
    request ? 'patient' OR roomkeep.now_ms() < greatest(
      lease.until_ms,
      date_part('epoch', pg_postmaster_start_time()) * 1000 + (request->>'lease_ms')::bigint))
$$;

CREATE FUNCTION roomkeep.claim(request jsonb, OUT answer jsonb, OUT bytes bytea)
LANGUAGE plpgsql AS $$
DECLARE
  the_game text := request->>'game';
  the_room text := request->>'room';
  ours boolean := roomkeep.try_lock('room', the_game, the_room);
  lease roomkeep.leases;
  away_ms bigint;
BEGIN
  answer := '{"status": "held"}';
  SELECT * INTO lease FROM roomkeep.leases WHERE game = the_game AND room = the_room;
  IF roomkeep.is_live(lease, request) AND lease.host <> request->>'host' THEN
    answer := answer || jsonb_build_object('holder', roomkeep.describe(lease));
    RETURN;
  END IF;
  IF NOT ours THEN RETURN; END IF;
  IF lease.epoch IS NOT NULL THEN
    IF NOT roomkeep.fence(lease) THEN RETURN; END IF;
  END IF;

  INSERT INTO roomkeep.leases (game, room, epoch, host, address, until_ms, listed)
    VALUES (the_game, the_room, nextval('roomkeep.epochs'), request->>'host', request->>'address',
            roomkeep.now_ms() + (request->>'lease_ms')::bigint, request ? 'listed')
    ON CONFLICT (game, room) DO UPDATE SET epoch = excluded.epoch, host = excluded.host,
      address = excluded.address, until_ms = excluded.until_ms, listed = excluded.listed,
      players = 0
    RETURNING * INTO lease;
  SELECT record, greatest(0, roomkeep.now_ms() - saved_ms) INTO bytes, away_ms
    FROM roomkeep.rooms WHERE game = the_game AND id = the_room;
  answer := jsonb_build_object('status', 'done', 'epoch', lease.epoch, 'away_ms', away_ms);
END $$;

CREATE FUNCTION roomkeep.admit(request jsonb, OUT answer jsonb, OUT bytes bytea)
LANGUAGE plpgsql AS $$
DECLARE
  the_game text := request->>'game';
  the_player text := request->>'player';
  the_epoch bigint := request->>'epoch';
  other roomkeep.leases;
BEGIN
  answer := '{"status": "fenced"}';
  PERFORM FROM roomkeep.leases
    WHERE epoch = the_epoch AND game = the_game AND room = request->>'room' AND host IS NOT NULL
    FOR UPDATE;
  IF NOT FOUND THEN RETURN; END IF;

  answer := '{"status": "held"}';
  IF NOT roomkeep.try_lock('player', the_game, the_player) THEN RETURN; END IF;
  SELECT l.* INTO other FROM roomkeep.holds h JOIN roomkeep.leases l USING (epoch)
    WHERE h.game = the_game AND h.player = the_player AND epoch <> the_epoch;
  IF roomkeep.is_live(other, request) THEN
    INSERT INTO roomkeep.wants
      VALUES (other.epoch, the_player, the_epoch,
              roomkeep.now_ms() + (request->>'lease_ms')::bigint)
      ON CONFLICT (epoch, player, asker) DO UPDATE SET until_ms = excluded.until_ms;
    answer := answer || jsonb_build_object('holder', roomkeep.describe(other));
    RETURN;
  END IF;
  IF other.epoch IS NOT NULL THEN
    IF NOT roomkeep.fence(other) THEN RETURN; END IF;
  END IF;

  INSERT INTO roomkeep.holds VALUES (the_game, the_player, the_epoch)
    ON CONFLICT (game, player) DO UPDATE SET epoch = the_epoch;
  DELETE FROM roomkeep.wants WHERE epoch = the_epoch AND player = the_player AND asker = ANY (ARRAY(
    SELECT asker FROM roomkeep.wants WHERE epoch = the_epoch AND player = the_player
      FOR UPDATE SKIP LOCKED));
  SELECT record INTO bytes FROM roomkeep.players WHERE game = the_game AND id = the_player;
  answer := '{"status": "done"}';
END $$;

-- A record travels as `at` and `size`, its place among the batch's bytes.
CREATE FUNCTION roomkeep.cut(records bytea, place jsonb) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
  SELECT substring(records FROM (place->>'at')::integer + 1 FOR (place->>'size')::integer)
$$;

CREATE FUNCTION roomkeep.checkpoint(request jsonb, records bytea) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  the_game text := request->>'game';
  the_room text := request->>'room';
  the_epoch bigint := request->>'epoch';
  the_seq bigint := request->>'seq';
  only_releases boolean := request ? 'release' AND NOT request ? 'writes';
  written jsonb := request->'written';
  at_ms bigint;
  lease roomkeep.leases;
BEGIN
  SELECT * INTO lease FROM roomkeep.leases WHERE epoch = the_epoch AND host IS NOT NULL FOR UPDATE;
  IF lease.game IS DISTINCT FROM the_game OR lease.room <> the_room THEN
    PERFORM FROM roomkeep.leases
      WHERE game = the_game AND room = the_room AND done_epoch = the_epoch AND done_seq >= the_seq;
    IF FOUND OR only_releases THEN RETURN '{"status": "done"}'; END IF;
    RETURN '{"status": "fenced"}';
  END IF;
  IF lease.done_epoch = the_epoch AND lease.done_seq >= the_seq THEN
    RETURN '{"status": "done"}';
  END IF;

  at_ms := roomkeep.now_ms();
  IF written IS NOT NULL THEN
    PERFORM FROM jsonb_array_elements(written) p WHERE the_epoch IS DISTINCT FROM
      (SELECT epoch FROM roomkeep.holds WHERE game = the_game AND player = p->>'id');
    IF FOUND THEN RETURN '{"status": "fenced"}'; END IF;
    INSERT INTO roomkeep.players
      SELECT the_game, p->>'id', at_ms, roomkeep.cut(records, p)
        FROM jsonb_array_elements(written) p
      ON CONFLICT (game, id) DO UPDATE SET saved_ms = at_ms, record = excluded.record;
  END IF;
  IF request ? 'size' THEN
    INSERT INTO roomkeep.rooms
      VALUES (the_game, the_room, at_ms, roomkeep.cut(records, request), the_epoch, the_seq)
      ON CONFLICT (game, id) DO UPDATE SET saved_ms = at_ms, record = excluded.record,
        epoch = the_epoch, seq = the_seq;
  ELSIF request ? 'clear' THEN
    DELETE FROM roomkeep.rooms WHERE game = the_game AND id = the_room;
  END IF;
  IF request ? 'released' THEN
    DELETE FROM roomkeep.holds WHERE epoch = the_epoch AND request->'released' ? player;
  END IF;

  UPDATE roomkeep.leases SET done_epoch = the_epoch, done_seq = the_seq,
    until_ms = at_ms + (request->>'lease_ms')::bigint WHERE epoch = the_epoch;
  IF request ? 'release' THEN PERFORM roomkeep.end_lease(the_epoch); END IF;
  IF only_releases AND lease.done_epoch = 0 THEN
    DELETE FROM roomkeep.leases WHERE epoch = the_epoch;
  END IF;
  RETURN '{"status": "done"}';
END $$;

CREATE FUNCTION roomkeep.renew(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  at_ms bigint := roomkeep.now_ms();
  lease jsonb;
  kept bigint[] := '{}';
  fenced bigint[] := '{}';
BEGIN
  FOR lease IN SELECT jsonb_array_elements(request->'leases') LOOP
    UPDATE roomkeep.leases SET until_ms = at_ms + (request->>'lease_ms')::bigint,
      players = (lease->>1)::integer, listed = (lease->>2)::boolean
      WHERE epoch = (lease->>0)::bigint AND host IS NOT NULL;
    IF FOUND THEN
      kept := array_append(kept, (lease->>0)::bigint);
    ELSE
      fenced := array_append(fenced, (lease->>0)::bigint);
    END IF;
  END LOOP;
  RETURN jsonb_build_object('status', 'done', 'fenced', fenced,
    'bytes', pg_total_relation_size('roomkeep.rooms') + pg_total_relation_size('roomkeep.players'),
    'wanted', (
    SELECT jsonb_agg(DISTINCT jsonb_build_object('epoch', epoch, 'player', player))
      FROM roomkeep.wants JOIN roomkeep.holds USING (epoch, player)
      WHERE until_ms > at_ms AND epoch = ANY (kept)));
END $$;

CREATE FUNCTION roomkeep.list(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  at_ms bigint := roomkeep.now_ms();
  below bigint := nullif(request->>'players_below', '0');
BEGIN
  RETURN jsonb_build_object('status', 'done', 'rooms', ARRAY(
    SELECT roomkeep.describe(l) FROM roomkeep.leases l
      WHERE game = request->>'game' AND listed AND host IS NOT NULL AND until_ms > at_ms
        AND (below IS NULL OR players < below)
      ORDER BY players DESC, room LIMIT (request->>'limit')::integer));
END $$;

-- Forgets leases that ended or expired long ago.
CREATE FUNCTION roomkeep.sweep(age_ms bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  before_ms bigint := roomkeep.now_ms() - age_ms;
  gone bigint[];
BEGIN
  gone := ARRAY(SELECT epoch FROM roomkeep.leases WHERE until_ms < before_ms
                  LIMIT 10000 FOR UPDATE SKIP LOCKED);
  DELETE FROM roomkeep.holds WHERE epoch = ANY (gone);
  DELETE FROM roomkeep.leases WHERE epoch = ANY (gone);
  DELETE FROM roomkeep.wants WHERE (epoch, player, asker) IN (
    SELECT epoch, player, asker FROM roomkeep.wants WHERE until_ms < before_ms
      FOR UPDATE SKIP LOCKED);
END $$;

-- `batch` comes in as {stall_ms, sweep_ms, requests} and goes out as a list of answers. `records`
-- holds the bytes of each, in turn.
CREATE PROCEDURE roomkeep.run(INOUT batch text, INOUT records bytea) LANGUAGE plpgsql AS $$
DECLARE
  given jsonb := batch;
  request jsonb;
  answer jsonb;
  bytes bytea;
  answers jsonb[] := '{}';
  found_records bytea[] := '{}';
BEGIN
  -- The locking above, and the promise, must not depend on the database's defaults.
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  END IF;
  IF current_setting('synchronous_commit') = 'off' THEN SET LOCAL synchronous_commit = on; END IF;
  PERFORM set_config('lock_timeout', given->>'stall_ms', true);
  -- Plans are kept, and one made while a table was nearly empty would scan it for ever after.
  SET LOCAL enable_seqscan = off;
  SET LOCAL jit = off;

  FOR request IN SELECT jsonb_array_elements(given->'requests') LOOP
    bytes := NULL;
    CASE request->>'op'
      WHEN 'claim' THEN SELECT * INTO answer, bytes FROM roomkeep.claim(request);
      WHEN 'admit' THEN SELECT * INTO answer, bytes FROM roomkeep.admit(request);
      WHEN 'commit' THEN answer := roomkeep.checkpoint(request, records);
      WHEN 'renew' THEN answer := roomkeep.renew(request);
      WHEN 'list' THEN answer := roomkeep.list(request);
    END CASE;
    IF bytes IS NOT NULL THEN
      answer := answer || jsonb_build_object('size', length(bytes));
      found_records := array_append(found_records, bytes);
    END IF;
    answers := array_append(answers, answer);
  END LOOP;
  IF given ? 'sweep_ms' THEN PERFORM roomkeep.sweep((given->>'sweep_ms')::bigint); END IF;

  batch := to_jsonb(answers);
  records := (SELECT string_agg(r, '' ORDER BY n)
                FROM unnest(found_records) WITH ORDINALITY f(r, n));
  COMMIT;
END $$;

-- Answers whether there was a record, or NULL if a live room has it.
CREATE FUNCTION roomkeep.erase(kind text, the_game text, the_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  lease roomkeep.leases;
BEGIN
  IF NOT roomkeep.try_lock(kind, the_game, the_id) THEN RETURN NULL; END IF;
  SELECT * INTO lease FROM roomkeep.leases WHERE game = the_game AND host IS NOT NULL AND CASE kind
    WHEN 'room' THEN room = the_id
    ELSE epoch = (SELECT epoch FROM roomkeep.holds WHERE game = the_game AND player = the_id) END;
  IF FOUND THEN
    IF lease.until_ms > roomkeep.now_ms() THEN RETURN NULL; END IF;
    IF NOT roomkeep.fence(lease) THEN RETURN NULL; END IF;
  END IF;
  IF kind = 'room' THEN
    DELETE FROM roomkeep.rooms WHERE game = the_game AND id = the_id;
  ELSE
    DELETE FROM roomkeep.players WHERE game = the_game AND id = the_id;
  END IF;
  RETURN FOUND;
END $$;
