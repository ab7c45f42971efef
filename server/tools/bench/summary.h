/* What a swarm prints: for a person, or as one JSON object a line for a script. */
#pragma once

#include "tools/bench/swarm.h"

/* Either is a swarm's `progress`. The text goes to standard error. */
void rk_swarm_print_progress(const rk_swarm *swarm);
void rk_swarm_print_progress_json(const rk_swarm *swarm);

void rk_swarm_print_summary(const rk_swarm *swarm);
void rk_swarm_print_summary_json(const rk_swarm *swarm);
