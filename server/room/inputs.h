/* A player's inputs wait in the order they came, each for the tick that it was stamped with. A late
 * one applies in the next tick: the room never rewinds, and no message makes it step. */
#pragma once

#include "room/action.h"
#include "room/host.h"

/* What a message does, for a player with no page: it takes effect in the room's next tick. It takes
 * RK_ACTION_MOVE and the actions after it, and fills in the character. */
void rk_link_act(rk_link *link, const rk_action *action);

void rk_inputs_receive(rk_link *link, const rk_message *message);
void rk_inputs_apply(rk_seat *seat);
void rk_inputs_reset(rk_seat *seat);

/* Times the link by a message that has just come, and has the world told of the page's delay before
 * that message takes effect. */
void rk_inputs_note_lag(rk_link *link, const rk_message *message);
