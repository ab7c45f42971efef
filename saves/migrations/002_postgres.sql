-- Hosts of format 1 may be running while this does, and go on calling roomkeep.run after it. So each
-- function keeps its arguments, and takes their requests as before.

-- A published table cannot be updated without a replica identity. FULL, and not the key, lets a
-- subscriber that still has format 1 apply the change.
ALTER TABLE roomkeep.version REPLICA IDENTITY FULL;
DELETE FROM roomkeep.version
  WHERE ctid <> (SELECT ctid FROM roomkeep.version ORDER BY version DESC LIMIT 1);
ALTER TABLE roomkeep.version ADD PRIMARY KEY (version);

-- A room that is stored in parts has these beside its row in `rooms`: see docs/stores.md. Its lease
-- guards them too. A logical subscriber of format 1 may have been given the table already.
CREATE TABLE IF NOT EXISTS roomkeep.parts (
  game text COLLATE "C",
  id text COLLATE "C",
  number integer,
  record bytea NOT NULL,
  PRIMARY KEY (game, id, number)
);

-- As saves/parts.h lays them out, or NULL if there are none.
CREATE FUNCTION roomkeep.read_parts(the_game text, the_room text) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT string_agg(int4send(number) || int4send(length(record)) || record, '' ORDER BY number)
            FROM roomkeep.parts WHERE game = the_game AND id = the_room);
END $$;

-- Logical replication carries rows and no sequence, so after a move the sequence is behind the
-- epochs in the tables. An epoch drawn twice would make a new commit pass for a repeat of an old
-- one. The sequence then jumps past them all, and past those whose leases have been forgotten.
CREATE FUNCTION roomkeep.draw_epoch(the_game text, the_room text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  -- Read before the draw, so that other hosts' draws never make a sound sequence look behind.
  highest bigint := greatest(
    0, (SELECT max(epoch) FROM roomkeep.leases),
    (SELECT epoch FROM roomkeep.rooms WHERE game = the_game AND id = the_room));
  drawn bigint := nextval('roomkeep.epochs');
BEGIN
  IF drawn > greatest(highest, 1) THEN RETURN drawn; END IF;
  highest := greatest(highest, (SELECT max(epoch) FROM roomkeep.rooms));
  IF highest = 0 THEN RETURN drawn; END IF;

  PERFORM pg_advisory_xact_lock(hashtextextended('roomkeep.epochs', 0));
  drawn := nextval('roomkeep.epochs');
  IF drawn > highest THEN RETURN drawn; END IF; -- Another host has mended it.
  RETURN setval('roomkeep.epochs', highest + 1000000);
END $$;

-- A host of format 1, whose requests name no format, would tell players that such a record is
-- damaged. It is told that the room or the player is held, so they wait for a newer host.
CREATE FUNCTION roomkeep.is_past_format_1(record bytea) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT substring(record FOR 4) BETWEEN 'RKS'::bytea || decode('02', 'hex')
                                     AND 'RKS'::bytea || decode('ff', 'hex')
$$;

CREATE OR REPLACE FUNCTION roomkeep.admit(request jsonb, OUT answer jsonb, OUT bytes bytea)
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
  IF NOT request ? 'format' THEN
    PERFORM FROM roomkeep.players
      WHERE game = the_game AND id = the_player AND roomkeep.is_past_format_1(record);
    IF FOUND THEN RETURN; END IF;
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

CREATE OR REPLACE FUNCTION roomkeep.claim(request jsonb, OUT answer jsonb, OUT bytes bytea)
LANGUAGE plpgsql AS $$
DECLARE
  the_game text := request->>'game';
  the_room text := request->>'room';
  ours boolean := roomkeep.try_lock('room', the_game, the_room);
  lease roomkeep.leases;
  away_ms bigint;
  parts bytea;
BEGIN
  answer := '{"status": "held"}';
  SELECT * INTO lease FROM roomkeep.leases WHERE game = the_game AND room = the_room;
  IF roomkeep.is_live(lease, request) AND lease.host <> request->>'host' THEN
    answer := answer || jsonb_build_object('holder', roomkeep.describe(lease));
    RETURN;
  END IF;
  IF NOT ours THEN RETURN; END IF;
  -- A commit that lands after this check also renews the lease, and the fence below then fails.
  IF NOT request ? 'format' THEN
    PERFORM FROM roomkeep.rooms
      WHERE game = the_game AND id = the_room AND roomkeep.is_past_format_1(record);
    IF FOUND THEN RETURN; END IF;
  END IF;
  IF lease.epoch IS NOT NULL THEN
    IF NOT roomkeep.fence(lease) THEN RETURN; END IF;
  END IF;

  INSERT INTO roomkeep.leases (game, room, epoch, host, address, until_ms, listed)
    VALUES (the_game, the_room, roomkeep.draw_epoch(the_game, the_room), request->>'host',
            request->>'address', roomkeep.now_ms() + (request->>'lease_ms')::bigint,
            request ? 'listed')
    ON CONFLICT (game, room) DO UPDATE SET epoch = excluded.epoch, host = excluded.host,
      address = excluded.address, until_ms = excluded.until_ms, listed = excluded.listed,
      players = 0
    RETURNING * INTO lease;
  SELECT record, greatest(0, roomkeep.now_ms() - saved_ms) INTO bytes, away_ms
    FROM roomkeep.rooms WHERE game = the_game AND id = the_room;
  answer := jsonb_build_object('status', 'done', 'epoch', lease.epoch, 'away_ms', away_ms);
  parts := roomkeep.read_parts(the_game, the_room);
  IF parts IS NOT NULL THEN
    bytes := coalesce(bytes, '') || parts;
    answer := answer || jsonb_build_object('parts_size', length(parts));
  END IF;
END $$;

CREATE OR REPLACE FUNCTION roomkeep.checkpoint(request jsonb, records bytea) RETURNS jsonb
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
  IF request ? 'drop_parts' THEN
    DELETE FROM roomkeep.parts WHERE game = the_game AND id = the_room;
  END IF;
  IF request ? 'part' THEN
    INSERT INTO roomkeep.parts VALUES (the_game, the_room, (request->'part'->>'number')::integer,
                                       roomkeep.cut(records, request->'part'));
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

CREATE OR REPLACE FUNCTION roomkeep.renew(request jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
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
    'bytes', pg_total_relation_size('roomkeep.rooms') + pg_total_relation_size('roomkeep.players')
      + pg_total_relation_size('roomkeep.parts'),
    'wanted', (
    SELECT jsonb_agg(DISTINCT jsonb_build_object('epoch', epoch, 'player', player))
      FROM roomkeep.wants JOIN roomkeep.holds USING (epoch, player)
      WHERE until_ms > at_ms AND epoch = ANY (kept)));
END $$;

-- Returns whether there was a record, or NULL if a live room has it.
CREATE OR REPLACE FUNCTION roomkeep.erase(kind text, the_game text, the_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  lease roomkeep.leases;
  had_parts boolean := false;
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
    DELETE FROM roomkeep.parts WHERE game = the_game AND id = the_id;
    had_parts := FOUND;
    DELETE FROM roomkeep.rooms WHERE game = the_game AND id = the_id;
  ELSE
    DELETE FROM roomkeep.players WHERE game = the_game AND id = the_id;
  END IF;
  RETURN FOUND OR had_parts;
END $$;

-- `batch` comes in as {stall_ms, sweep_ms, prove, requests} and goes out as a list of answers.
-- `records` holds the bytes of each, in turn.
CREATE OR REPLACE PROCEDURE roomkeep.run(INOUT batch text, INOUT records bytea) LANGUAGE plpgsql AS $$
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
  -- A commit that no standby confirmed succeeds, and only a warning tells of it.
  SET LOCAL client_min_messages = warning;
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
  -- A repeat of a commit may write nothing, and PostgreSQL would then wait for no standby. This
  -- write makes it wait, and so confirms all that came before.
  IF given ? 'prove' THEN
    INSERT INTO roomkeep.wants VALUES (0, '', pg_backend_pid(), 0) ON CONFLICT DO NOTHING;
    DELETE FROM roomkeep.wants WHERE epoch = 0 AND player = '' AND asker = pg_backend_pid();
  END IF;

  batch := to_jsonb(answers);
  records := (SELECT string_agg(r, '' ORDER BY n)
                FROM unnest(found_records) WITH ORDINALITY f(r, n));
  COMMIT;
END $$;
