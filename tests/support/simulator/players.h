/* The simulated players, and their connections. */
#pragma once

#include "tests/support/simulator/model.h"

void sim_players_step(sim *world);
void sim_players_lose_host(sim *world, const sim_host *host);
