/* Geometry, the spatial index and the pathfinder, each against a slow way to the same answer. */
#include "mechanics/navigation/path.h"
#include "mechanics/space/space.h"
#include "tests/support/literals.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

static double between(rk_world *world, double low, double high) {
  return low + (high - low) * rk_random(world);
}

static rk_spot somewhere(rk_world *world, double reach) {
  double x = between(world, -reach, reach);
  return (rk_spot){x, between(world, -reach, reach)};
}

static void spawn(rk_world *world, rk_spot at, double yaw, const char *components) {
  char args[256];
  (void)snprintf(args, sizeof args, "[{'kind':'thing','at':[%f,0,%f],'yaw':%f,'components':%s}]",
                 at.x, at.z, yaw, components);
  assert_int_equal(call_verb(world, "spawn", json(args)).type, RK_ENTITY);
}

static void scatter_obstacles(rk_world *world, int count, double reach) {
  for (int i = 0; i < count; i++) {
    char components[96];
    double length = between(world, 0.1, i % 10 ? 4 : 30), width = between(world, 0.1, 2);
    if (i % 3)
      (void)snprintf(components, sizeof components, "{'obstacle':{'size':[%f,%f]}}", length, width);
    else
      (void)snprintf(components, sizeof components, "{'obstacle':{'radius':%f}}", width);
    rk_spot at = somewhere(world, reach);
    spawn(world, at, between(world, -4, 4), components);
  }
}

static bool touches_any(rk_world *world, rk_spot at) {
  RK_EACH (entity, world, &rk_obstacle_trait) {
    rk_area area;
    if (rk_obstacle_area(entity, &area) && rk_area_push_out(&area, &at, RK_BODY_RADIUS - 1e-4))
      return true;
  }
  return false;
}

static void yaws_and_turns_agree_with_the_c_library(void **state) {
  (void)state;
  for (int degrees = -179; degrees <= 179; degrees++) {
    double yaw = degrees * RK_PI / 180;
    assert_true(fabs(rk_yaw_of((rk_spot){-3 * sin(yaw), -3 * cos(yaw)}) - yaw) < 1e-11);
    rk_area area = rk_area_make((rk_spot){0, 0}, (rk_spot){1, 1}, 0, yaw + 40 * RK_PI);
    assert_true(rk_distance(rk_area_to_world(&area, (rk_spot){0, -1}),
                            (rk_spot){-sin(yaw), -cos(yaw)}) < 1e-11);
  }
}

static void the_index_finds_what_a_scan_does_through_moves_and_rollbacks(void **state) {
  (void)state;
  bare_world opened = bare_world_open(json("{'name':'field'}"));
  rk_world *world = opened.world;
  scatter_obstacles(world, 400, 100);
  size_t hits = 0;
  for (int round = 0; round < 2000; round++) {
    rk_entity *entity = rk_entity_find(world, 1 + (rk_id)between(world, 0, 400));
    rk_spot to = somewhere(world, 100), spot = somewhere(world, 100);
    double radius = between(world, 0, 6);
    rk_mark mark = rk_begin(world);
    if (entity && round % 7)
      rk_write(world, rk_get(entity, &rk_transform_trait), RK_X, rk_number(to.x));
    if (entity && round % 7 == 0) rk_entity_destroy(world, entity, RK_DESPAWNED);
    rk_areas_near(world, &rk_obstacle_trait, to, 1);
    (round % 2 ? rk_rollback : rk_commit)(world, mark);

    const rk_grid *near = rk_areas_near(world, &rk_obstacle_trait, spot, radius);
    size_t at = 0;
    RK_EACH (other, world, &rk_obstacle_trait) {
      bool found = at < near->found.count && near->found.items[at]->entity == other;
      rk_area area;
      rk_spot probe = spot;
      at += found;
      if (!rk_obstacle_area(other, &area) || !rk_area_push_out(&area, &probe, radius)) continue;
      assert_true(found);
      hits++;
    }
    assert_int_equal(at, near->found.count);
  }
  assert_true(hits > 500);
  bare_world_close(&opened);
}

static void a_body_at_any_speed_never_ends_inside_an_obstacle(void **state) {
  (void)state;
  bare_world opened = bare_world_open(
      json("{'name':'field','start':'pen','scenes':{'pen':{'bounds':{'size':[40,0,40]}}}}"));
  rk_world *world = opened.world;
  scatter_obstacles(world, 80, 20);
  rk_spot start = {0, 0}, velocity = {0, 0};
  while (touches_any(world, start)) start = somewhere(world, 15);
  spawn(world, start, 0, "{}");
  rk_entity *body = rk_entity_find(world, 81);
  double travelled = 0;
  for (int tick = 0; tick < 5000; tick++) {
    if (tick % 20 == 0) velocity = somewhere(world, tick % 100 ? 6 : 200);
    rk_spot from = rk_spot_of(body);
    rk_move_body(world, body, velocity);
    rk_spot at = rk_spot_of(body);
    assert_false(touches_any(world, at));
    assert_true(fabs(at.x) <= 20 && fabs(at.z) <= 20);
    travelled += rk_distance(from, at);
  }
  assert_true(travelled > 100);
  bare_world_close(&opened);
}

/* Walks the path in small steps, and answers its length. */
static double follow(rk_world *world, rk_spot at, rk_value path, rk_spot goal, double within) {
  double length = 0;
  for (size_t i = 0; i < rk_list_count(path); i += 2) {
    rk_spot corner = {rk_list_at(path, i).number, rk_list_at(path, i + 1).number};
    int steps = (int)(rk_distance(at, corner) / 0.2) + 1;
    for (int step = 1; step <= steps; step++)
      assert_false(
          touches_any(world, rk_spot_along(at, rk_spot_between(at, corner), (double)step / steps)));
    length += rk_distance(at, corner);
    at = corner;
  }
  assert_true(rk_distance(at, goal) <= within + 1e-6);
  return length;
}

static void paths_through_clutter_touch_nothing_and_are_as_long_both_ways(void **state) {
  (void)state;
  bare_world opened = bare_world_open(json("{'name':'field'}"));
  rk_world *world = opened.world;
  scatter_obstacles(world, 100, 40);
  int found = 0, bent = 0;
  for (int round = 0; round < 60; round++) {
    rk_spot a = somewhere(world, 45), b = somewhere(world, 45);
    if (touches_any(world, a) || touches_any(world, b)) continue;
    rk_value there = rk_path_find(world, &(rk_path_query){a.x, a.z, b.x, b.z});
    rk_value back = rk_path_find(world, &(rk_path_query){b.x, b.z, a.x, a.z});
    assert_int_equal(there.type, back.type);
    if (rk_is_nil(there)) continue;
    assert_true(fabs(follow(world, a, there, b, 0) - follow(world, b, back, a, 0)) < 0.1);
    found++;
    bent += there.size > 2;
    rk_release(there);
    rk_release(back);
  }
  assert_true(found > 35 && bent > 25);
  bare_world_close(&opened);
}

static void a_path_goes_round_costly_ground_only_where_that_is_cheaper(void **state) {
  (void)state;
  bare_world opened = bare_world_open(json("{'name':'field'}"));
  rk_world *world = opened.world;
  spawn(world, (rk_spot){0, 0}, 0, "{'navCost':{'size':[2,8],'cost':1.5}}");
  const rk_path_query across = {-5, 0, 5, 0};
  expect_json(rk_path_find(world, &across), "[5,0]");
  call_verb(world, "set", json("['e1','navCost',{'cost':5}]"));
  rk_value round = rk_path_find(world, &across);
  assert_true(
      fabs(follow(world, (rk_spot){-5, 0}, round, (rk_spot){5, 0}, 0) - (2 * sqrt(32) + 2)) < 0.2);
  rk_release(round);
  bare_world_close(&opened);
}

static void there_is_no_way_into_a_pen_or_round_a_wall_that_meets_the_bounds(void **state) {
  (void)state;
  bare_world opened = bare_world_open(
      json("{'name':'field','start':'yard','scenes':{'yard':{'bounds':{'size':[40,40]}}}}"));
  rk_world *world = opened.world;
  for (int side = 0; side < 4; side++)
    spawn(world, (rk_spot){side < 2 ? 0 : 4 * side - 10, side < 2 ? 4 * side - 2 : 0},
          side < 2 ? 0 : RK_PI / 2, "{'obstacle':{'size':[4,0.2]}}");
  assert_true(rk_is_nil(rk_path_find(world, &(rk_path_query){-10, 0, 0, 0})));
  rk_value beside = rk_path_find(world, &(rk_path_query){-10, 0, 0, 0, .within_metres = 3});
  expect_json(beside, "[-3,0]");
  spawn(world, (rk_spot){10, 0}, 0, "{'obstacle':{'size':[1,40]}}");
  assert_true(rk_is_nil(rk_path_find(world, &(rk_path_query){-10, 0, 15, 0})));
  bare_world_close(&opened);
}

static bool overlaps(const rk_area *area, rk_spot at, double radius) {
  return rk_distance(at, rk_area_nearest(area, at)) <= radius;
}

static void a_sweep_touches_an_area_where_small_steps_do(void **state) {
  (void)state;
  bare_world opened = bare_world_open(json("{'name':'field'}"));
  rk_world *world = opened.world;
  int touched = 0;
  for (int trial = 0; trial < 2000; trial++) {
    rk_spot center = somewhere(world, 2), from = somewhere(world, 6), to = somewhere(world, 6);
    rk_spot half = trial % 3 ? (rk_spot){between(world, 0, 3), 0.5} : (rk_spot){0, 0};
    double yaw = trial % 5 ? between(world, -4, 4) : 0, radius = trial % 2 ? 0.4 : 0;
    if (trial % 7 == 0) to.x = from.x;
    rk_area area = rk_area_make(center, half, trial % 3 ? 0 : 1, yaw);
    double enter, leave;
    bool touches = rk_area_sweep(&area, from, to, radius, &enter, &leave);
    touched += touches;
    for (int step = 0; step <= 100; step++) {
      double share = step / 100.0;
      rk_spot at = rk_spot_along(from, rk_spot_between(from, to), share);
      assert_int_equal(overlaps(&area, at, radius), touches && share >= enter && share <= leave);
    }
  }
  assert_in_range(touched, 400, 1600);
  bare_world_close(&opened);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(yaws_and_turns_agree_with_the_c_library),
      cmocka_unit_test(a_sweep_touches_an_area_where_small_steps_do),
      cmocka_unit_test(the_index_finds_what_a_scan_does_through_moves_and_rollbacks),
      cmocka_unit_test(a_body_at_any_speed_never_ends_inside_an_obstacle),
      cmocka_unit_test(paths_through_clutter_touch_nothing_and_are_as_long_both_ways),
      cmocka_unit_test(a_path_goes_round_costly_ground_only_where_that_is_cheaper),
      cmocka_unit_test(there_is_no_way_into_a_pen_or_round_a_wall_that_meets_the_bounds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
