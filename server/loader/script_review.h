/* What a game's scripts add to its report. Lua tells only a line, in its own style; here a problem
 * gets a column, names in double quotes and a fix, as those of game.json have. */
#pragma once

#include "loader/report.h"
#include "script/script.h"

void rk_review_problem(const rk_script_def *def, const rk_script_problem *problem,
                       rk_report *report);

/* Reports the first syntax error of predicted.lua, of rules.lua and of each module that they name
 * in a `require`, but for files that the report has an error in already. It needs no game. */
void rk_review_syntax(const rk_script_def *def, rk_report *report);

/* Warns of each handler or factory that would never run, because its name is a slip for another. */
void rk_review_names(const rk_script_def *def, const rk_script *script, rk_report *report);
