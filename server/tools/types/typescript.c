/* A page sees less than the room does, so these types leave out what is never streamed. */
#include "tools/types/generators.h"

#include "mechanics/characters/inputs.h"
#include "mechanics/rooms/room_kinds.h"
#include "tools/types/spelling.h"
#include "world/commands.h"

typedef struct writer {
  const rk_game *game;
  rk_buffer *out;
} writer;

#define SAY(to, ...) rk_buffer_printf((to)->out, __VA_ARGS__)

static void say_type(const writer *to, const rk_shape *shape, rk_flow flow);

static void say_key(const writer *to, const char *name) {
  if (rk_spell_is_identifier(name))
    SAY(to, "%s", name);
  else
    rk_spell_string(to->out, name);
}

static void say_names(const writer *to, const char *category) {
  rk_spell_names(to->out, rk_map_get(rk_game_vocabulary(to->game)->names, category), "never");
}

static void say_members(const writer *to, const rk_shape *members, rk_flow flow, bool open) {
  size_t start = to->out->size;
  for (const rk_shape *member = members; member && member->type; member++) {
    if (member->flags & RK_FIELD_LOCAL) continue;
    SAY(to, "%s%s", to->out->size == start ? "{ " : "; ", flow == RK_FLOW_OUT ? "readonly " : "");
    say_key(to, member->name);
    SAY(to, rk_spell_is_optional(member, flow) ? "?: " : ": ");
    say_type(to, member, flow);
  }
  if (to->out->size == start)
    SAY(to, "Record<string, %s>", open ? "unknown" : "never");
  else
    SAY(to, open ? "; [key: string]: unknown }" : " }");
}

static void say_text(const writer *to, const rk_shape *shape) {
  if (shape->choices)
    rk_spell_choices(to->out, shape->choices);
  else if (shape->names)
    say_names(to, shape->names);
  else
    SAY(to, "string");
}

static void say_type(const writer *to, const rk_shape *shape, rk_flow flow) {
  shape = rk_shape_body(shape);
  const rk_shape *item = shape->item ? shape->item : RK_ITEM(.type = RK_SHAPE_ANY);
  switch (shape->type) {
    case RK_SHAPE_BOOL: SAY(to, "boolean"); break;
    case RK_SHAPE_NUMBER: SAY(to, "number"); break;
    case RK_SHAPE_TEXT: say_text(to, shape); break;
    case RK_SHAPE_ENTITY: SAY(to, "Entity"); break;
    case RK_SHAPE_LIST:
      SAY(to, "ReadonlyArray<");
      say_type(to, item, flow);
      SAY(to, ">");
      break;
    case RK_SHAPE_TABLE:
      SAY(to, "{ readonly [Key in ");
      say_text(to, shape);
      SAY(to, "]?: ");
      say_type(to, item, flow);
      SAY(to, " }");
      break;
    case RK_SHAPE_RECORD: say_members(to, shape->members, flow, shape->open || shape->group); break;
    case RK_SHAPE_EITHER:
      for (const rk_shape *member = shape->members; member->type; member++) {
        if (!rk_spell_offers(member)) continue;
        if (member > shape->members) SAY(to, " | ");
        say_type(to, member, flow);
      }
      break;
    default: SAY(to, "unknown"); break;
  }
}

static void open_line(const writer *to, const char *name, const char *doc) {
  if (doc) SAY(to, "    /** %s */\n", doc);
  SAY(to, "    ");
  say_key(to, name);
  SAY(to, ": ");
}

static void write_traits(const writer *to) {
  SAY(to, "  traits: {\n");
  const rk_trait *trait = NULL;
  for (size_t i = 0; (trait = rk_game_trait(to->game, i)); i++) {
    if (trait->stream == RK_STREAM_NONE) continue;
    open_line(to, rk_spell_trait(to->game, trait), trait->doc);
    if (trait->bare)
      say_type(to, &trait->fields[0], RK_FLOW_OUT);
    else
      say_members(to, trait->fields, RK_FLOW_OUT, false);
    SAY(to, ";\n");
  }
  SAY(to, "  };\n");
}

static void write_topics(const writer *to) {
  SAY(to, "  topics: {\n");
  const rk_topic *topic = NULL;
  for (size_t i = 0; (topic = rk_game_topic(to->game, i)); i++) {
    if (topic->local) continue;
    open_line(to, topic->name, topic->doc);
    say_members(to, topic->members, RK_FLOW_OUT, !topic->members);
    SAY(to, ";\n");
  }
  SAY(to, "  };\n");
}

static void write_commands(const writer *to) {
  SAY(to, "  commands: {\n");
  const rk_command *command = NULL;
  for (size_t i = 0; (command = rk_command_at(to->game, i)); i++) {
    open_line(to, command->name, NULL);
    say_type(to, &command->payload, RK_FLOW_IN);
    SAY(to, ";\n");
  }
  SAY(to, "  };\n");
}

static void write_replies(const writer *to) {
  SAY(to, "  replies: {\n");
  const rk_command *command = NULL;
  for (size_t i = 0; (command = rk_command_at(to->game, i)); i++) {
    open_line(to, command->name, NULL);
    say_type(to, &command->reply, RK_FLOW_OUT);
    SAY(to, ";\n");
  }
  SAY(to, "  };\n");
}

/* The rooms of no kind are under the empty name. */
static void write_rooms(const writer *to) {
  SAY(to, "  rooms: {\n");
  const rk_room_kind *kind = NULL;
  for (size_t i = 0; (kind = rk_room_kind_at(to->game, i)); i++) {
    open_line(to, rk_text_or(kind->name, ""), NULL);
    say_type(to, &kind->params, RK_FLOW_OUT);
    SAY(to, ";\n");
  }
  SAY(to, "  };\n");
}

static void write_inputs(const writer *to, const char *key, bool press, bool aim) {
  rk_value names = rk_map();
  const rk_input *input = NULL;
  for (size_t i = 0; (input = rk_input_at(to->game, i)); i++)
    if (input->press == press && input->aim == aim)
      rk_map_put(&names, rk_text(input->name), rk_bool(true));
  SAY(to, "  %s: ", key);
  rk_spell_names(to->out, names, "never");
  SAY(to, ";\n");
  rk_release(names);
}

static void write_names(const writer *to, const char *key, const char *category) {
  SAY(to, "  %s: ", key);
  say_names(to, category);
  SAY(to, ";\n");
}

void rk_types_write_typescript(const rk_game *game, rk_buffer *out) {
  const writer to = {game, out};
  SAY(&to, "// Written by \"roomkeep types\". Run it again when game.json changes.\n\n"
           "/** The client library declares this interface empty, and takes its types from it. */\n"
           "interface RoomkeepGame<Entity> {\n");
  write_traits(&to);
  write_topics(&to);
  write_commands(&to);
  write_replies(&to);
  write_rooms(&to);
  write_names(&to, "queues", "queue");
  write_inputs(&to, "holds", false, false);
  write_inputs(&to, "aims", false, true);
  write_inputs(&to, "presses", true, false);
  write_names(&to, "abilities", "ability");
  write_names(&to, "cargo", "cargo kind");
  write_names(&to, "resources", "resource");
  SAY(&to, "}\n");
}
