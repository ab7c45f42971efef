/* Passes, tickets and new rooms on SQLite, within the batch's transaction. See passage.h. */
#pragma once

#include "saves/sqlite.h"

void rk_sqlite_write_passage(rk_sqlite *store, const rk_store_request *commit);

/* Those to the request's room, and that of its player where it names one. */
void rk_sqlite_read_passes(rk_sqlite *store, const rk_store_request *request,
                           rk_store_result *result);
void rk_sqlite_read_matched(rk_sqlite *store, const rk_store_request *request,
                            rk_store_result *result);

/* RK_STORE_PASSES and the requests after it. */
rk_store_status rk_sqlite_answer_passage(rk_sqlite *store, const rk_store_request *request,
                                         rk_store_result *result);
