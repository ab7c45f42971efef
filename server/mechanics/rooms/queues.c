#include "mechanics/rooms/queues.h"

#include "mechanics/characters/characters.h"
#include "mechanics/rooms/doors.h"
#include "world/budget.h"
#include "world/state.h"

#include <math.h>

#define RATING_MAX 1e9

typedef struct config {
  rk_queue *queues;
  size_t count;
} config;

typedef struct cache {
  uint64_t revision;
} cache;

static const rk_shape queue_name_shape = {.type = RK_SHAPE_TEXT, .names = "queue"};
static const rk_shape rating_shape = {
    .type = RK_SHAPE_NUMBER, .min = -RATING_MAX, .max = RATING_MAX};

static const rk_shape queue_members[] = {
    {"kind", RK_LIKE(rk_room_kind_name_shape), .required = true,
     .doc = "The kind of room that each match gets."},
    {"teams", RK_SHAPE_LIST, "How many players each team has.", .required = true, .min = 1,
     .max = RK_MATCH_PLAYERS_MAX,
     .item =
         RK_ITEM(.type = RK_SHAPE_NUMBER, .whole = true, .min = 1, .max = RK_MATCH_PLAYERS_MAX)},
    {"spread", RK_SHAPE_NUMBER,
     "How far apart a match's ratings may lie. Without it, ratings do not count.",
     .max = 2 * RATING_MAX},
    {"spreadPerSecond", RK_SHAPE_NUMBER, "How fast that widens, while a party waits.",
     .fallback = RK_NUMBER_INIT(0), .max = 2 * RATING_MAX},
    {0}};

#define INNER .flags = (RK_FIELD_HIDDEN | RK_FIELD_LOCAL)

static const rk_shape queued_fields[] = {
    {"queue", RK_SHAPE_TEXT, .fallback = RK_TEXT_INIT("")},
    {"startTick", RK_SHAPE_NUMBER, "The tick at which the wait began.",
     .fallback = RK_NUMBER_INIT(0), .flags = RK_FIELD_UNSAVED},
    {"ticket", RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0), .whole = true, .max = RK_WHOLE_MAX,
     INNER},
    {"size", RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0), .max = RK_MATCH_PLAYERS_MAX, INNER},
    {"since", RK_SHAPE_NUMBER, .fallback = RK_NUMBER_INIT(0), .max = 1e12, INNER},
    {"rating", RK_LIKE(rating_shape), .fallback = RK_NUMBER_INIT(0), INNER},
    {"params", RK_LIKE(rk_params_shape), INNER},
    {"room", RK_SHAPE_TEXT, INNER},
    {0}};

static void count_change(rk_world *world, rk_entity *entity) {
  (void)entity;
  ((cache *)rk_world_cache(world, &rk_queues_mechanic))->revision++;
}

const rk_trait rk_queued_trait = {"$queued",
                                  "On the character of a player who waits for a match.",
                                  RK_FIELDS(queued_fields),
                                  .stream = RK_STREAM_OWNER,
                                  .saved = true,
                                  .verbs = "enqueue and dequeue",
                                  .watch = count_change};

uint64_t rk_queue_revision(rk_world *world) {
  return ((const cache *)rk_world_cache(world, &rk_queues_mechanic))->revision;
}

const rk_queue *rk_queue_at(const rk_game *game, size_t index) {
  const config *own = rk_game_config(game, &rk_queues_mechanic);
  return index < own->count ? &own->queues[index] : NULL;
}

const rk_queue *rk_queue_find(const rk_game *game, rk_value name) {
  const rk_queue *queue = NULL;
  for (size_t i = 0; (queue = rk_queue_at(game, i)); i++)
    if (rk_equal(queue->name, name)) break;
  return queue;
}

static void declare(rk_game *game, rk_problems *problems) {
  (void)problems;
  rk_value declared = rk_map_get(rk_game_document(game), "queues");
  for (size_t i = 0; i < rk_map_count(declared); i++)
    rk_game_add_name(game, "queue", rk_map_key_at(declared, i));
}

static void check_queue(const rk_queue *queue, rk_problems *problems) {
  const rk_path *path = RK_AT_KEY(RK_AT_KEY(NULL, "queues"), queue->name.text);
  double players = 0;
  for (size_t i = 0; i < rk_list_count(queue->teams); i++)
    players += rk_number_or(rk_list_at(queue->teams, i), 0);
  if (!rk_is_slug(queue->name.text, queue->name.size))
    rk_problem_add(problems, RK_BAD_KEY, path,
                   "the queue \"%s\" needs another name. Use only A-Z, a-z, 0-9, _ and -.",
                   queue->name.text);
  if (players > RK_MATCH_PLAYERS_MAX)
    rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(path, "teams"),
                   "these teams have %g players, and a match may have %d.", players,
                   RK_MATCH_PLAYERS_MAX);
  else if (players > queue->kind->settings.max_players)
    rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(path, "teams"),
                   "these teams have %g players, and a \"%s\" seats %u. Raise its maxPlayers.",
                   players, queue->kind->name.text, queue->kind->settings.max_players);
  if (queue->kind->access == RK_ACCESS_PERSONAL)
    rk_problem_add(problems, RK_BAD_VALUE, RK_AT_KEY(path, "kind"),
                   "a \"%s\" is personal, and a match has no owner. Name a kind that is \"sent\".",
                   queue->kind->name.text);
}

static void configure(rk_game *game, rk_problems *problems) {
  config *own = rk_game_config(game, &rk_queues_mechanic);
  rk_value declared = rk_map_get(rk_game_document(game), "queues");
  own->queues = rk_game_alloc(game, rk_map_count(declared) * sizeof *own->queues);
  for (size_t i = 0; i < rk_map_count(declared); i++) {
    rk_value given = rk_map_at(declared, i), kind = rk_map_get(given, "kind");
    double widening = rk_number_or(rk_map_get(given, "spreadPerSecond"), 0);
    rk_error reported;
    rk_queue queue = {rk_map_key_at(declared, i), rk_room_kind_require(game, kind, &reported),
                      rk_map_get(given, "teams"),
                      rk_number_or(rk_map_get(given, "spread"), widening > 0 ? 0 : INFINITY),
                      widening};
    if (!queue.kind || rk_is_nil(kind)) continue;
    check_queue(&queue, problems);
    own->queues[own->count++] = queue;
  }
}

static void end_wait(rk_world *world, rk_entity *character) {
  rk_value event = rk_map();
  rk_map_set(&event, "character", rk_ref(character->id));
  rk_map_set(&event, "queue",
             rk_retain(rk_get(character, &rk_queued_trait)->fields[RK_QUEUED_QUEUE]));
  rk_emit(world, rk_literal("queue.left"), event);
  rk_detach(world, character, &rk_queued_trait);
}

void rk_queue_leave(rk_world *world, rk_entity *character) {
  const rk_component *queued = rk_get(character, &rk_queued_trait);
  if (!queued) return;
  double ticket = queued->fields[RK_QUEUED_TICKET].number;
  bool alone = queued->fields[RK_QUEUED_SIZE].number == 1;
  end_wait(world, character);
  if (alone) return;
  rk_charge(world, rk_count_with(world, &rk_queued_trait) * RK_ITEM_WORK);
  RK_EACH (other, world, &rk_queued_trait)
    if (rk_get(other, &rk_queued_trait)->fields[RK_QUEUED_TICKET].number == ticket)
      end_wait(world, other);
}

static bool fits_a_team(const rk_queue *queue, size_t players) {
  for (size_t i = 0; i < rk_list_count(queue->teams); i++)
    if (rk_list_at(queue->teams, i).number >= (double)players) return true;
  return false;
}

static void begin_wait(rk_world *world, rk_value party, const rk_queue *queue, rk_value rating,
                       rk_value params) {
  rk_value fields[] = {[RK_QUEUED_QUEUE] = queue->name,
                       [RK_QUEUED_START_TICK] = rk_number((double)rk_world_tick(world)),
                       [RK_QUEUED_TICKET] = party,
                       [RK_QUEUED_SIZE] = rk_number(party.size),
                       [RK_QUEUED_SINCE] = rk_number(rk_world_now(world)),
                       [RK_QUEUED_RATING] = rating,
                       [RK_QUEUED_PARAMS] = params,
                       [RK_QUEUED_ROOM] = rk_world_room_id(world)};
  uint64_t ticket = rk_world_lineage(world);
  for (size_t i = 0; i < RK_COUNT(fields); i++) ticket = rk_hash(ticket, fields[i]);
  fields[RK_QUEUED_TICKET] = rk_number((double)(ticket & (uint64_t)RK_WHOLE_MAX));
  for (size_t i = 0; i < party.size; i++)
    rk_queue_leave(world, rk_entity_find(world, rk_list_at(party, i).entity));
  for (size_t i = 0; i < party.size; i++) {
    rk_entity *character = rk_entity_find(world, rk_list_at(party, i).entity);
    rk_component *queued = rk_attach(world, character, &rk_queued_trait);
    for (size_t j = 0; j < RK_COUNT(fields); j++) rk_write(world, queued, j, rk_retain(fields[j]));
  }
}

static bool enqueue(rk_call *call) {
  const rk_queue *queue = rk_queue_find(rk_world_game(call->world), call->args[1]);
  rk_value party = rk_nil(), params = rk_nil(), options = call->args[2];
  bool taken =
      rk_party_read(call->world, call->args[0], &party, call->error) &&
      rk_room_params_check(queue->kind, rk_map_get(options, "params"), &params, call->error) &&
      (fits_a_team(queue, party.size) ||
       rk_fail(call->error, "a party of %u is larger than any team of the queue \"%s\".",
               party.size, queue->name.text));
  if (taken)
    begin_wait(call->world, party, queue, rk_number(rk_number_or(rk_map_get(options, "rating"), 0)),
               params);
  rk_release(party);
  rk_release(params);
  return taken;
}

static bool dequeue(rk_call *call) {
  call->results[0] = rk_bool(rk_get(call->entities[0], &rk_queued_trait) != NULL);
  rk_queue_leave(call->world, call->entities[0]);
  return true;
}

static bool leave_with_player(rk_world *world, rk_entity *character, rk_value leaving,
                              rk_error *error) {
  (void)error;
  if (rk_bool_or(leaving, false)) rk_queue_leave(world, character);
  return true;
}

/* A record keeps a wait only through a crash or a deploy, and only for the room that it began in.
 */
static bool resume_wait(rk_world *world, rk_entity *entity, rk_value value, rk_error *error) {
  (void)value, (void)error;
  rk_component *queued = rk_get(entity, &rk_queued_trait);
  if (!queued) return true;
  const rk_queue *queue = rk_queue_find(rk_world_game(world), queued->fields[RK_QUEUED_QUEUE]);
  if (!entity->personal || !queue ||
      !fits_a_team(queue, (size_t)queued->fields[RK_QUEUED_SIZE].number) ||
      !rk_equal(queued->fields[RK_QUEUED_ROOM], rk_world_room_id(world))) {
    rk_detach(world, entity, &rk_queued_trait);
    return true;
  }
  double seconds = fmax(rk_world_now(world) - queued->fields[RK_QUEUED_SINCE].number, 0);
  rk_write(world, queued, RK_QUEUED_START_TICK,
           rk_number((double)rk_world_tick(world) - (double)rk_world_ticks(world, seconds)));
  return true;
}

const rk_mechanic rk_queues_mechanic = {
    .name = "queues",
    .settings = RK_MEMBERS({"queues", RK_SHAPE_TABLE, "Where parties wait for a match, by name.",
                            .max = RK_QUEUES_MAX,
                            .item = RK_ITEM(.type = RK_SHAPE_RECORD, .members = queue_members)}),
    .traits = (const rk_trait *const[]){&rk_queued_trait, NULL},
    .listeners = (const rk_listener[]){{&rk_character_dropped, leave_with_player},
                                       {&rk_entity_restored, resume_wait},
                                       {0}},
    .topics =
        (const rk_topic[]){{"queue.left", "A player's wait has ended, with a match or without.",
                            RK_MEMBERS({"character", RK_SHAPE_ENTITY, .required = true},
                                       {"queue", RK_SHAPE_TEXT, .required = true})},
                           {0}},
    .verbs =
        (const rk_verb[]){
            {"enqueue", enqueue, "A party waits for a match, in which it shares a team.",
             RK_MEMBERS({"characters", RK_LIKE(rk_party_shape), .required = true},
                        {"queue", RK_LIKE(queue_name_shape), .required = true},
                        {"options", RK_SHAPE_RECORD,
                         .members = RK_MEMBERS({"rating", RK_LIKE(rating_shape)},
                                               {"params", RK_LIKE(rk_params_shape)})})},
            {"dequeue", dequeue, "Ends the wait of a character's whole party.",
             RK_MEMBERS({"character", RK_SHAPE_ENTITY, .required = true}),
             RK_MEMBERS({"waited", RK_SHAPE_BOOL, .required = true})},
            {0}},
    .config_bytes = sizeof(config),
    .declare = declare,
    .configure = configure,
    .cache_bytes = sizeof(cache)};
