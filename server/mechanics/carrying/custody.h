/* The world owns every good. Whenever a holder stops holding, its goods go to recovery, oldest
 * first, with no hook and one `cargo.returned`. */
#pragma once

#include "mechanics/carrying/holder.h"

/* The system that finishes `returnCargo`, and ends the holds whose time is up. */
void rk_custody_finish_returns(rk_world *world);

extern const rk_listener rk_custody_listeners[];
