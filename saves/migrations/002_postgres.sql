-- Hosts of format 1 may be running while this does, and go on calling roomkeep.run after it. So each
-- function keeps its arguments, and takes their requests as before.

-- A published table cannot be updated without a replica identity. FULL, and not the key, lets a
-- subscriber that still has format 1 apply the change.
ALTER TABLE roomkeep.version REPLICA IDENTITY FULL;
DELETE FROM roomkeep.version
  WHERE ctid <> (SELECT ctid FROM roomkeep.version ORDER BY version DESC LIMIT 1);
ALTER TABLE roomkeep.version ADD PRIMARY KEY (version);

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

CREATE OR REPLACE FUNCTION roomkeep.claim(request jsonb, OUT answer jsonb, OUT bytes bytea)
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
