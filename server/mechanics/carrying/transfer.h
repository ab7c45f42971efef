/* A transfer moves what fits from one holder to another, in one transaction, through the game's
 * two hooks. A station's and `moveCargo`'s are the same thing. */
#pragma once

#include "mechanics/carrying/holder.h"

/* In the order in which they are given, where several hold. */
typedef enum rk_refusal {
  RK_NOT_REFUSED,
  RK_UNKNOWN_CARGO,
  RK_EMPTY,
  RK_NOT_ACCEPTED,
  RK_CARRIER_FULL,
  RK_STORE_FULL,
  RK_MIXED,
  RK_REFUSED,
} rk_refusal;

rk_value rk_refusal_name(rk_refusal refusal);
extern const rk_shape rk_refusal_shape;

static inline rk_refusal rk_full(const rk_holder *holder) {
  return rk_is_carrier(holder) ? RK_CARRIER_FULL : RK_STORE_FULL;
}

/* The caller releases it with rk_cargo_result_free. */
typedef struct rk_cargo_result {
  rk_value items; /* As they landed, in the order taken. */
  rk_refusal refusal;
  rk_value detail;
  size_t checks; /* The goods that `checkCargoTransfer` was asked about. */
} rk_cargo_result;

void rk_cargo_result_free(rk_cargo_result *result);

typedef struct rk_transfer_def {
  rk_holder *from, *to; /* With no `to`, the goods are consumed, and no hook runs. */
  size_t count;         /* 0 moves all that fits. */
  rk_value filter;
  const rk_entity *station; /* Its `accepts` holds. */
  const rk_callback *data;  /* Gives the data that each good lands with. */
  /* For a station, which asks again and again. A check cannot write, so its refusal of a good with
   * no data stands for the others of that kind, until it accepts something. */
  bool alike_checked_once;
} rk_transfer_def;

/* It fails only where `data` does, or adds more than the room has space for. Then nothing has
 * moved. */
bool rk_transfer(rk_world *world, const rk_transfer_def *def, rk_cargo_result *result,
                 rk_error *error);

extern const rk_rule_point rk_transfer_rule_points[];
