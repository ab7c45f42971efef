/* The daemon's log: one line for each entry, as text or JSON. Whatever a player or a script wrote
 * stays inside its line, anything shaped like a token is blanked, and a line that repeats is
 * counted instead of written. It belongs to the loop's thread, and never holds that up.
 *
 * Scripts, rooms and players, and the host itself each have an allowance of lines, so that a flood
 * from one hides nothing from another. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum {
  RK_LOG_REPEAT_SECONDS = 10,        /* The same line is written once in this time. */
  RK_LOG_LINES_PER_SECOND_MAX = 200, /* From each source. */
};

typedef struct rk_logger rk_logger;

typedef enum rk_severity { RK_DEBUG, RK_INFO, RK_WARN, RK_ERROR } rk_severity;

/* What a line is about. Any may be NULL. */
typedef struct rk_log_subject {
  const char *game, *room, *player, *address;
  bool scripted; /* The line comes from the game's own doing. */
} rk_log_subject;

#define RK_ABOUT(...) (&(const rk_log_subject){__VA_ARGS__})

rk_logger *rk_logger_create(int file, bool json, rk_severity lowest);

/* Writes the counts that are still owed. */
void rk_logger_destroy(rk_logger *logger);

/* `about` may be NULL. */
void rk_say(rk_logger *logger, rk_severity severity, const rk_log_subject *about,
            const char *format, ...) RK_PRINTF(4, 5);

/* Call it about once a second: it is the logger's clock, and writes the counts that are due. */
void rk_logger_pulse(rk_logger *logger);
