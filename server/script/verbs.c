/* Every verb reaches Lua through this one function: read the arguments, run it, push the results.
 * Nothing throws from the first argument that is read until the last is released. */
#include "script/verbs.h"

#include "script/convert.h"
#include "script/forms.h"

enum {
  VERB_INSTRUCTIONS = 40,
  FAILURE_WORK = 500, /* To word the message, and to find the nearest name for it. */
};

static int push_results(lua_State *lua, rk_lua_world *home, const rk_call *call) {
  rk_vm *vm = rk_vm_of(lua);
  size_t mark = vm->held.count;
  for (size_t i = 0; i < call->result_count; i++) rk_vm_hold(vm, call->results[i]);
  /* This also throws on for a `transact` or a hook whose function spent the budget. */
  rk_vm_charge(lua, VERB_INSTRUCTIONS);
  for (size_t i = 0; i < call->result_count; i++) rk_lua_push(lua, home, call->results[i]);
  rk_vm_drop(vm, mark);
  return (int)call->result_count;
}

static int param_count(const rk_verb *verb) {
  int count = 0;
  while (verb->params && verb->params[count].type != RK_SHAPE_END) count++;
  return count;
}

static bool read_arguments(lua_State *lua, rk_lua_world *home, const rk_verb *verb,
                           rk_lua_functions *functions, rk_call *call) {
  for (int i = 0; verb->params && verb->params[i].type != RK_SHAPE_END; i++) {
    const rk_shape *param = &verb->params[i];
    if (param->type != RK_SHAPE_ENTITY && rk_lua_fill_form(lua, 2 + i, home, param, &call->args[i]))
      call->checked |= 1U << i;
    else if (!rk_lua_read(lua, 2 + i, home, functions, param->name, &call->args[i], call->error))
      return rk_fail(call->error, "%s: %s", verb->name, call->error->message);
  }
  return true;
}

/* Upvalue: the verb. */
static int call_verb(lua_State *lua) {
  const rk_verb *verb = lua_touserdata(lua, lua_upvalueindex(1));
  rk_lua_world *home = rk_lua_check_world(lua, verb->name, RK_READS_ANYTHING);
  /* As for any Lua function, arguments past the last parameter are dropped. */
  int count = param_count(verb);
  lua_settop(lua, 1 + count + RK_LUA_FUNCTIONS_MAX);
  rk_lua_functions functions;
  functions.count = 0;
  functions.first_index = 2 + count;

  rk_error error;
  rk_call call = {.world = home->world, .error = &error};
  bool done = read_arguments(lua, home, verb, &functions, &call) && rk_verb_call(verb, &call);
  /* A page passes over most verbs, and leaves their arguments unchecked. */
  for (int i = 0; i < count; i++) {
    if (done && call.args[i].type == RK_MAP && !(call.checked >> i & 1) &&
        !rk_world_predicting(call.world))
      rk_lua_offer_form(home, &verb->params[i], call.args[i]);
    rk_release(call.args[i]);
  }
  if (done) return push_results(lua, home, &call);
  rk_charge(home->world, FAILURE_WORK);
  rk_vm_charge(lua, VERB_INSTRUCTIONS);
  return rk_vm_throw(lua, error.message);
}

int rk_lua_read_property(lua_State *lua, rk_lua_world *home, int marker) {
  const rk_verb *verb = lua_touserdata(lua, marker);
  if (!home->world)
    return luaL_error(lua, "world.%s was read in a room that has closed", verb->name);
  if (!(verb->flags & RK_VERB_CONSTANT)) rk_note_reads(home->world, RK_READS_ANYTHING);
  rk_error error;
  rk_call call = {.world = home->world, .error = &error};
  return rk_verb_call(verb, &call) ? push_results(lua, home, &call)
                                   : rk_vm_throw(lua, error.message);
}

void rk_lua_add_verbs(lua_State *lua, const rk_game *game) {
  const rk_verb *verb = NULL;
  for (size_t i = 0; (verb = rk_game_verb(game, i)); i++) {
    bool property = verb->flags & RK_VERB_PROPERTY;
    lua_pushlightuserdata(lua, (void *)verb);
    if (!property) lua_pushcclosure(lua, call_verb, 1);
    lua_setfield(lua, property ? -2 : -3, verb->name);
  }
}
