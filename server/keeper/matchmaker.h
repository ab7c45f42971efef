/* Has the store look for matches, in each queue where a party of this host waits. The store decides
 * which hosts' looks are needed, and that no ticket goes into two matches. */
#pragma once

#include "keeper/registry.h"

/* Looks now, where `now` is set or a look is due. */
void rk_matchmaker_run(rk_keeper *keeper, bool now);
uint64_t rk_matchmaker_wake_us(const rk_keeper *keeper);

/* Takes the result of RK_STORE_QUEUE or RK_STORE_MATCH. */
void rk_matchmaker_answer(rk_keeper *keeper, const rk_store_result *result);

/* Sends on each player among a result's `matched`. */
void rk_matchmaker_send(rk_keeper *keeper, const rk_store_result *result);

/* As rk_keeper_queues. */
rk_value rk_matchmaker_describe(const rk_keeper *keeper);

void rk_matchmaker_free(rk_keeper *keeper);
