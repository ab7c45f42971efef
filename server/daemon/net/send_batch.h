/* Many small sends in one system call, through io_uring. No send waits for room in the kernel, so
 * the whole batch is done when rk_send_batch_submit returns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RK_BATCH_SENDS_MAX = 256, RK_BATCH_BYTES_MAX = 64 * 1024 };

typedef struct rk_send_batch rk_send_batch;

/* Returns NULL where the kernel is older than 5.7, or a container forbids io_uring. */
rk_send_batch *rk_send_batch_create(void);
void rk_send_batch_destroy(rk_send_batch *batch);

/* Returns where to put the `size` bytes, or NULL where they do not fit. A descriptor may be in a
 * batch only once, since a second send could overtake what the first left unsent. */
uint8_t *rk_send_batch_add(rk_send_batch *batch, int fd, size_t size, void *owner);

/* Is told of each send, with the bytes that the kernel did not take: none, as a rule. The caller
 * sends those by other means, and so also learns of a broken connection. It may not add to the
 * batch. */
typedef void rk_send_done(void *owner, uint8_t *unsent, size_t size);

/* Sends all that was added, and empties the batch. */
void rk_send_batch_submit(rk_send_batch *batch, rk_send_done *done);
