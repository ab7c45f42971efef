#include "world/log.h"

#include "base/text.h"
#include "world/world_data.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FORGIVEN_MAX = 1024, WARNINGS_MAX = 1024 };

void rk_log(rk_world *world, rk_log_level level, const char *format, ...) {
  const rk_observer *observer = &world->def.observer;
  if (!observer->log) return;
  char message[2 * sizeof(rk_error)];
  va_list args;
  va_start(args, format);
  if (vsnprintf(message, sizeof message, format, args) < 0) message[0] = '\0';
  va_end(args);
  message[rk_utf8_trim(message, strlen(message))] = '\0';
  observer->log(observer->context, level, message);
}

bool rk_forgive(rk_world *world, const rk_error *error) {
  if (!world->def.deployed) return false;
  rk_error report;
  rk_fail(&report, "%s: %s", world->verb_name ? world->verb_name : "the room", error->message);
  if (world->rule_name)
    rk_fail(&report, "%s (in the %s \"%s\")", report.message, world->rule_role, world->rule_name);
  rk_value text = rk_text(report.message);
  uint64_t key = rk_hash(0, text);
  rk_release(text);
  if (rk_id_map_get(&world->forgiven, key) || world->forgiven.count == FORGIVEN_MAX) return true;
  rk_id_map_put(&world->forgiven, key, world);
  rk_log(world, RK_LOG_SCRIPT, "%s", report.message);
  return true;
}

void rk_warn_once(rk_world *world, const char *format, ...) {
  char message[sizeof(rk_error)];
  va_list args;
  va_start(args, format);
  if (vsnprintf(message, sizeof message, format, args) < 0) message[0] = '\0';
  va_end(args);
  uint64_t key =
      rk_hash(0, (rk_value){.type = RK_TEXT, .size = (uint32_t)strlen(message), .text = message});
  if (rk_id_map_get(&world->warned, key) || world->warned.count == WARNINGS_MAX) return;
  rk_id_map_put(&world->warned, key, world);
  message[rk_utf8_trim(message, strlen(message))] = '\0';
  rk_log(world, RK_LOG_WARNING, "%s", message);
}
