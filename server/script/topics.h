/* Which topics a game's scripts emit, read from their text. The engine needs to know before they
 * run: it must not emit a topic of its own under a name that a game had first. */
#pragma once

#include "base/value.h"

/* `sources` maps paths to Lua that compiles. It returns true if `emit` or `notify` is given the
 * topic, or the start of it joined to more; or is given a variable, while the topic is written
 * somewhere other than in a call of `game.on`. */
bool rk_sources_emit(rk_value sources, const char *topic);

/* Whether the word is a name or a whole string in any of them. Comments do not count. */
bool rk_sources_say(rk_value sources, const char *word);
