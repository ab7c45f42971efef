/* One test file in a VM of its own, with the globals that tests are written in. */
#pragma once

#include "script/convert.h"
#include "script/modules.h"
#include "tools/test/stage.h"

typedef struct rk_test {
  rk_value name;
  int function; /* A reference in the registry. */
} rk_test;

typedef struct rk_suite {
  const char *folder;
  rk_vm *vm;
  rk_modules modules;
  RK_ARRAY(rk_test) tests;
  rk_stage *stage;  /* The running test's, or NULL. */
  uint64_t runs;    /* Numbers the stages, to refuse a room or a player from an earlier one. */
  rk_buffer output; /* What `print` wrote. */
} rk_suite;

/* Runs the file's top level. `folder` must outlive the suite. On failure it has no tests, and
 * `failure` has gained the reason. */
rk_suite *rk_suite_load(const char *folder, const char *path, const rk_buffer *source,
                        rk_buffer *failure);
void rk_suite_destroy(rk_suite *suite);

/* Runs one test, and gives the caller its stage. Where it failed, `failure` has gained why. */
rk_stage *rk_suite_run(rk_suite *suite, size_t index, rk_stage_mode mode, rk_buffer *failure);

/* The global `expect`. */
int rk_test_expect(lua_State *lua);

/* The global `open`. Upvalue: the suite. */
int rk_test_open(lua_State *lua);

/* `room:join`. */
int rk_test_join(lua_State *lua);

/* What the tables of a room and of its players stand for. It lives as long as the VM. */
typedef struct rk_test_room {
  rk_suite *suite;
  uint64_t run;
  rk_stage_room *staged; /* Good only while `run` is the suite's. */
  rk_lua_world *home;
  int events, notices; /* References to tables of lists by topic, */
  int table;           /* and to the room's own. */
} rk_test_room;

/* Opens the room that a player of `from` is sent to, with the same game and rules. Returns NULL if
 * there is no such room. */
rk_test_room *rk_test_open_beside(lua_State *lua, const rk_test_room *from, const char *id);

/* Takes each player who has been sent on to her new room. Call it after whatever runs a tick. */
void rk_test_follow(lua_State *lua, const rk_suite *suite);

/* The stage's callbacks. */
void rk_test_keep_event(rk_stage_room *room, rk_world *world, const rk_event *event);
void rk_test_room_closed(rk_stage_room *room);

/* For a method of a room or a player, whose first upvalue is the room. The second also needs it
 * to be open, and not in the middle of a verb. */
rk_test_room *rk_test_check_room(lua_State *lua);
rk_test_room *rk_test_check_open_room(lua_State *lua);

/* Pushes a list of the notices, `{payload, to, tick}`, of the topic that the second argument names.
 * The table at `places` counts, by topic, those that this reader has had. */
void rk_test_push_unread_notices(lua_State *lua, const rk_test_room *room, int places);
