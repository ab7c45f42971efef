/* What is wrong with a game's folder, each problem at its place in a file. */
#pragma once

#include "loader/json.h"

typedef struct rk_finding {
  char *file; /* From the game's folder, such as "mods/night.json". */
  rk_text_place place;
  bool warning; /* The game loads all the same. */
  char *message;
} rk_finding;

/* Zeroed, it is empty. */
typedef struct rk_report {
  RK_ARRAY(rk_finding) findings; /* Each file's together, sorted by place. */
  size_t errors, warnings;       /* Of `errors`, some may be past the limit of those listed. */
} rk_report;

void rk_report_free(rk_report *report);

/* With a zeroed place, the finding is about the whole file or folder. */
void rk_report_add(rk_report *report, const char *file, rk_text_place place, bool warning,
                   const char *format, ...) RK_PRINTF(5, 6);

/* A line for each finding, `file:line:column: what, and the fix`, with no newline after the last.
 * A warning's message starts with "warning: ". */
void rk_report_write(const rk_report *report, rk_buffer *out);

/* Prints those lines on standard error. */
void rk_report_tell(const rk_report *report);
