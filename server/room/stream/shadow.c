#include "room/stream/shadow.h"

#include <math.h>

typedef struct rk_shadow_cell {
  rk_value value; /* A list here is the shadow's own, so the world never has to copy its one. */
  double slope;   /* How far an exact number moved in its last step. */
} cell;

/* Quanta and their differences stay whole in a double. */
#define QUANTA_MAX 1e15

/* A trend's operand counts these parts of the guess: about its last bit. */
#define TREND_UNIT 0x1p-53
enum { TREND_OPERAND_MAX = INT16_MAX, SHIFT_SEARCH_MAX = 64 };

static void set(cell *at, const rk_column *column, rk_value value, rk_steps *out) {
  rk_steps_value(out, column->code, value);
  rk_replace(&at->value, rk_retain(value));
  at->slope = 0;
}

static void edit(const rk_column *column, int64_t operand, rk_steps *out) {
  rk_steps_int(out, column->code + 1);
  rk_steps_int(out, operand);
}

static void follow_quantised(cell *at, const rk_column *column, double number, rk_steps *out) {
  double quanta = floor(number * column->scale + 0.5);
  double rounded = fabs(quanta) < QUANTA_MAX ? quanta / column->scale : number;
  if (at->value.type == RK_NUMBER && at->value.number == rounded) return;
  double before = floor(rk_number_or(at->value, 0) * column->scale + 0.5);
  if (at->value.type != RK_NUMBER || fabs(quanta) >= QUANTA_MAX || fabs(before) >= QUANTA_MAX) {
    set(at, column, rk_number(rounded), out);
    return;
  }
  edit(column, (int64_t)(quanta - before), out);
  at->value.number = rounded;
}

/* A walk or a drain moves a number by the same amount in each send, but for rounding. Saying by
 * how many last bits it missed that guess takes one byte, where the number takes nine. */
static void follow_exact(cell *at, const rk_column *column, double number, rk_steps *out) {
  if (at->value.type != RK_NUMBER) {
    set(at, column, rk_number(number), out);
    return;
  }
  double before = at->value.number;
  if (before == number) return;
  double guess = before + at->slope, unit = fabs(guess) * TREND_UNIT;
  double miss = unit > 0 ? floor((number - guess) / unit + 0.5) : 0;
  if (fabs(miss) <= TREND_OPERAND_MAX && guess + miss * unit == number)
    edit(column, (int64_t)miss, out);
  else
    rk_steps_value(out, column->code, rk_number(number));
  at->value.number = number;
  at->slope = number - before;
}

static size_t common_run(rk_value a, size_t a_at, rk_value b, size_t b_at, size_t count_max) {
  size_t count = 0;
  while (count < count_max && rk_equal(rk_list_at(a, a_at + count), rk_list_at(b, b_at + count)))
    count++;
  return count;
}

static void splice(cell *at, const rk_column *column, const rk_catalog *catalog, size_t start,
                   size_t removed, const rk_value *items, size_t count, rk_steps *out) {
  if (removed == 0 && count == 0) return;
  bool brief = start + removed == at->value.size;
  for (size_t i = 0; brief && i < count; i++) brief = rk_catalog_word(catalog, items[i]) >= 0;
  if (brief) {
    if (removed) edit(column, -(int64_t)removed, out);
    for (size_t i = 0; i < count; i++) edit(column, rk_catalog_word(catalog, items[i]), out);
  } else {
    rk_buffer *operand = rk_steps_array(out, column->code + 1, 2 + count);
    rk_pack_int(operand, (int64_t)start);
    rk_pack_int(operand, (int64_t)removed);
    for (size_t i = 0; i < count; i++) rk_pack_value(operand, items[i]);
  }
  rk_list_splice(&at->value, start, removed, items, count);
}

static void follow_list(cell *at, const rk_column *column, const rk_catalog *catalog, rk_value list,
                        rk_steps *out) {
  if (at->value.type != RK_LIST) set(at, column, rk_list(), out);
  size_t had = at->value.size, has = list.size;
  if (column->preview && has > RK_PREVIEW_ITEMS_MAX) has = RK_PREVIEW_ITEMS_MAX;
  size_t same = common_run(at->value, 0, list, 0, had < has ? had : has);
  const rk_value *items = has ? list.items->first : NULL;

  /* A queue loses items at one place and gains them at the back. */
  for (size_t gone = 1; gone <= SHIFT_SEARCH_MAX && same + gone < had; gone++) {
    size_t kept = had - same - gone, end = same + kept;
    if (end > has || common_run(at->value, same + gone, list, same, kept) < kept) continue;
    splice(at, column, catalog, same, gone, NULL, 0, out);
    splice(at, column, catalog, end, 0, items + end, has - end, out);
    return;
  }
  while (had > same && has > same && common_run(at->value, had - 1, list, has - 1, 1)) had--, has--;
  splice(at, column, catalog, same, had - same, items ? items + same : NULL, has - same, out);
}

static void follow_field(cell *at, const rk_column *column, rk_value value, bool solid,
                         const rk_shadow_pass *pass, rk_steps *out) {
  if (value.type == RK_NUMBER && column->editable && pass->exact)
    follow_exact(at, column, value.number, out);
  else if (value.type == RK_NUMBER && column->editable && column->scale > 0 && !solid)
    follow_quantised(at, column, value.number, out);
  else if (rk_is_list(value) && column->editable)
    follow_list(at, column, pass->catalog, value, out);
  else if (!rk_equal(at->value, value))
    set(at, column, value, out);
}

static void follow_trait(rk_shadow_trait *known, const rk_component *component, uint64_t fields,
                         bool solid, const rk_shadow_pass *pass) {
  const rk_layout *layout = &pass->catalog->traits[known->index];
  for (size_t c = 0; fields && c < layout->column_count; c++) {
    const rk_column *column = &layout->columns[c];
    rk_steps *out = column->owner ? pass->owner : pass->everyone;
    if (out && (fields >> column->field & 1))
      follow_field(&known->cells[c], column, component->fields[column->field], solid, pass, out);
  }
}

static void write_presence(rk_step_code step, uint32_t index, const rk_shadow_pass *pass) {
  rk_steps *out = pass->catalog->traits[index].owner ? pass->owner : pass->everyone;
  if (out) rk_steps_value(out, step, rk_number(index));
}

static void free_trait(rk_shadow_trait *known) {
  for (size_t c = 0; c < known->count; c++) rk_release(known->cells[c].value);
  free(known->cells);
}

static void attach(rk_shadow *shadow, size_t at, uint32_t index, const rk_shadow_pass *pass) {
  size_t count = pass->catalog->traits[index].column_count;
  rk_shadow_trait known = {index, (uint32_t)count, rk_alloc(count * sizeof(cell))};
  RK_PUSH(shadow->traits, known);
  for (size_t i = shadow->traits.count - 1; i > at; i--)
    shadow->traits.items[i] = shadow->traits.items[i - 1];
  shadow->traits.items[at] = known;
  write_presence(RK_STEP_ATTACH, index, pass);
}

/* Drops the traits from `at` on that come before `index`: the entity no longer has them. */
static void detach_before(rk_shadow *shadow, size_t at, uint32_t index,
                          const rk_shadow_pass *pass) {
  while (at < shadow->traits.count && shadow->traits.items[at].index < index) {
    write_presence(RK_STEP_DETACH, shadow->traits.items[at].index, pass);
    free_trait(&shadow->traits.items[at]);
    shadow->traits.count--;
    for (size_t i = at; i < shadow->traits.count; i++)
      shadow->traits.items[i] = shadow->traits.items[i + 1];
  }
}

/* For an entity with any traits at all, whatever the shadow has. */
static void follow_all(rk_shadow *shadow, const rk_entity *entity, const rk_shadow_pass *pass) {
  bool solid = rk_get(entity, pass->catalog->obstacle);
  bool changed_only = pass->changed_only && solid == shadow->solid;
  shadow->solid = solid;
  size_t at = 0;
  for (size_t i = 0; i < entity->traits.count; i++) {
    const rk_component *component = entity->traits.items[i].component;
    uint32_t index = component->trait_index;
    if (!pass->catalog->traits[index].streamed) continue;
    detach_before(shadow, at, index, pass);
    bool known = at < shadow->traits.count && shadow->traits.items[at].index == index;
    if (!known) attach(shadow, at, index, pass);
    follow_trait(&shadow->traits.items[at++], component,
                 known && changed_only ? component->changed : UINT64_MAX, solid, pass);
  }
  detach_before(shadow, at, UINT32_MAX, pass);
}

void rk_shadow_follow(rk_shadow *shadow, const rk_entity *entity, const rk_shadow_pass *pass) {
  if (pass->traits == RK_ALL_CHANGED) {
    follow_all(shadow, entity, pass);
    return;
  }
  rk_shadow_trait *known = shadow->traits.items;
  for (uint64_t left = pass->traits; left; left &= left - 1) {
    const rk_component *component = entity->traits.items[__builtin_ctzll(left)].component;
    if (!pass->catalog->traits[component->trait_index].streamed) continue;
    while (known->index != component->trait_index) known++;
    follow_trait(known, component, pass->changed_only ? component->changed : UINT64_MAX,
                 shadow->solid, pass);
  }
}

void rk_shadow_start(rk_shadow *shadow, const rk_entity *entity, const rk_shadow_pass *pass) {
  rk_buffer *operand = rk_steps_array(pass->everyone, RK_STEP_SPAWN, 2);
  rk_pack_value(operand, entity->kind.type == RK_TEXT ? entity->kind : rk_literal(""));
  rk_pack_value(operand, rk_list_count(entity->tags) ? entity->tags : rk_list());

  rk_shadow passing = {0};
  if (shadow) rk_shadow_free(shadow);
  follow_all(shadow ? shadow : &passing, entity, pass);
  rk_shadow_free(&passing);
}

void rk_shadow_free(rk_shadow *shadow) {
  for (size_t i = 0; i < shadow->traits.count; i++) free_trait(&shadow->traits.items[i]);
  free(shadow->traits.items);
  *shadow = (rk_shadow){0};
}
