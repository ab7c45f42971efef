/* Writes the log on a thread of its own. A pipe or a terminal that nobody reads blocks its writer,
 * and O_NONBLOCK is no cure: the flag is shared with whoever else holds that file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { RK_LOG_BACKLOG_BYTES_MAX = 1024 * 1024 };

typedef struct rk_log_writer rk_log_writer;

rk_log_writer *rk_log_writer_create(int file);

/* Queues the bytes, unless more than `backlog_bytes_max` would then be waiting. It never blocks. */
bool rk_log_writer_offer(rk_log_writer *writer, const void *bytes, size_t size,
                         size_t backlog_bytes_max);

/* Waits up to a second for the backlog. After that the thread is left to end with the process. */
void rk_log_writer_destroy(rk_log_writer *writer);
