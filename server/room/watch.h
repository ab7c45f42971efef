/* What a room hears from its world, and what the inspector is shown of it. */
#pragma once

#include "room/host.h"

/* `{game, id, state, epoch, tick, paused, checkpointAgeSeconds, maxPlayers, players: [{id,
 * connected, character}], load, slowed, work, suspended}`. The last is rk_world_suspended_rules. */
rk_value rk_room_summary(const rk_room *room);

/* The summary with `world` (rk_engine_dump), `errors` and `events` (the latest of each, oldest
 * first: `{tick, message, count}` and `{tick, topic, payload}`) and `systems` (`[{name,
 * microseconds}]`, a mean for one tick). A deployed room gathers events and times only for a minute
 * after a call. */
rk_value rk_room_inspect(rk_room *room);

rk_observer rk_watch_observer(rk_room *room);
void rk_watch_free(rk_room *room);
