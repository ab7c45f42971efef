#include "mechanics/space/space.h"

#include "mechanics/scenes/scenes.h"
#include "schema/limits.h"

#define GLIDE_METRES_MAX 1.0

typedef struct config {
  rk_space_settings settings;
  rk_bounds *bounds; /* By rk_scene_index. */
} config;

typedef struct cache {
  rk_active_set steered, drifting;
  rk_grid everyone, obstacles, costs;
  rk_move_follower *followers[6];
  size_t follower_count;
  bool stepping;         /* rk_step_to is writing, and will tell of the move once. */
  bool everyone_is_kept; /* Only from the first rk_entities_near. */
} cache;

static cache *cache_of(const rk_world *world) { return rk_world_cache(world, &rk_space_mechanic); }

const rk_space_settings *rk_space_of(const rk_world *world) {
  return &((const config *)rk_game_config(rk_world_game(world), &rk_space_mechanic))->settings;
}

double rk_reach_distance(const rk_world *world, rk_vector from, rk_vector to) {
  if (from.y == to.y || rk_space_of(world)->gravity == 0)
    return rk_distance(rk_flat(from), rk_flat(to));
  return rk_vector_length(rk_vector_between(from, to));
}

static void watch_transform(rk_world *world, rk_entity *entity) {
  cache *own = cache_of(world);
  if (own->stepping) return;
  if (own->everyone_is_kept) rk_grid_mark(&own->everyone, entity);
  if (rk_get(entity, &rk_obstacle_trait)) rk_grid_mark(&own->obstacles, entity);
  if (rk_get(entity, &rk_nav_cost_trait)) rk_grid_mark(&own->costs, entity);
  for (size_t i = 0; i < own->follower_count; i++) own->followers[i](world, entity);
}

void rk_step_to(rk_world *world, rk_component *transform, rk_spot at, const double *yaw) {
  cache *own = cache_of(world);
  own->stepping = true;
  rk_write(world, transform, RK_X, rk_number(at.x));
  rk_write(world, transform, RK_Z, rk_number(at.z));
  if (yaw) rk_write(world, transform, RK_YAW, rk_number(*yaw));
  own->stepping = false;
  watch_transform(world, transform->entity);
}

void rk_follow_moves(rk_world *world, rk_move_follower *follower) {
  cache *own = cache_of(world);
  for (size_t i = 0; i < own->follower_count; i++)
    if (own->followers[i] == follower) return;
  RK_ASSERT(own->follower_count < RK_COUNT(own->followers));
  own->followers[own->follower_count++] = follower;
}

rk_active_set *rk_steered_bodies(const rk_world *world) { return &cache_of(world)->steered; }

rk_active_set *rk_drifting_bodies(const rk_world *world) { return &cache_of(world)->drifting; }

static void wake_to_fall(rk_world *world, rk_entity *entity) {
  if (rk_get(entity, &rk_velocity_trait)) rk_active_wake(rk_drifting_bodies(world), world, entity);
}

static void watch_velocity(rk_world *world, rk_entity *entity) {
  if (entity->personal) rk_active_wake(rk_steered_bodies(world), world, entity);
  if (rk_space_of(world)->gravity == 0) return;
  rk_follow_moves(world, wake_to_fall);
  rk_active_wake(rk_drifting_bodies(world), world, entity);
}

static void watch_obstacle(rk_world *world, rk_entity *entity) {
  rk_grid_mark(&cache_of(world)->obstacles, entity);
}

static void watch_cost(rk_world *world, rk_entity *entity) {
  rk_grid_mark(&cache_of(world)->costs, entity);
}

static void count_teleport(rk_world *world, rk_component *transform) {
  if (rk_is_authoring(world)) return;
  unsigned count = (unsigned)transform->fields[RK_TELEPORTS].number;
  rk_write(world, transform, RK_TELEPORTS, rk_number((count + 1) % 128));
}

static bool apply_transform(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  rk_vector before = rk_position_of(entity);
  if (!rk_write_fields(world, entity, &rk_transform_trait, fields, error)) return false;
  /* What a script moves a little in each tick still glides. */
  if (rk_reach_distance(world, before, rk_position_of(entity)) > GLIDE_METRES_MAX)
    count_teleport(world, rk_get(entity, &rk_transform_trait));
  return true;
}

#define AXIS(name) name, RK_LIKE(rk_axis_shape), .fallback = RK_NUMBER_INIT(0), .quantum = 0.01

static const rk_shape transform_fields[] = {{AXIS("x")},
                                            {AXIS("y")},
                                            {AXIS("z")},
                                            {AXIS("yaw")},
                                            {"teleports", RK_SHAPE_NUMBER,
                                             .fallback = RK_NUMBER_INIT(0),
                                             .flags = RK_FIELD_HIDDEN | RK_FIELD_UNSAVED},
                                            {0}};

const rk_trait rk_transform_trait = {
    "transform",
    "Where it stands, and which way it faces. Setting it teleports.",
    RK_FIELDS(transform_fields),
    .saved = true,
    .of_room = true,
    .predicted = true,
    .permanent = true,
    .apply = apply_transform,
    .watch = watch_transform};

static const rk_shape velocity_fields[] = {{AXIS("x")}, {AXIS("y")}, {AXIS("z")}, {0}};

const rk_trait rk_velocity_trait = {
    "velocity",
    "Metres a second, as a character or a walker walks. What has it is a body, which can fall.",
    RK_FIELDS(velocity_fields),
    .saved = true,
    .of_room = true,
    .predicted = true,
    .watch = watch_velocity};

/* An area is a box or a circle, so giving one takes the other away. */
static bool apply_area(rk_world *world, rk_entity *entity, const rk_trait *trait, rk_value fields,
                       rk_error *error) {
  bool sized = !rk_is_nil(rk_map_get(fields, "size"));
  bool round = !rk_is_nil(rk_map_get(fields, "radius"));
  if (sized ? round : !round && !rk_get(entity, trait))
    return rk_fail(error, "\"%s\" needs either \"size\" or \"radius\", and not both.", trait->name);
  if (sized || round)
    rk_write(world, rk_attach(world, entity, trait), sized ? RK_AREA_RADIUS : RK_AREA_SIZE,
             rk_nil());
  return rk_write_fields(world, entity, trait, fields, error);
}

static bool apply_obstacle(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  return apply_area(world, entity, &rk_obstacle_trait, fields, error);
}

static bool apply_cost(rk_world *world, rk_entity *entity, rk_value fields, rk_error *error) {
  return apply_area(world, entity, &rk_nav_cost_trait, fields, error);
}

static const rk_shape size_shape = {
    .type = RK_SHAPE_LIST, .min = 2, .max = 2, .item = &rk_metres_shape};

#define SIZE                                                                                       \
  "size", RK_LIKE(size_shape), .doc = "A box's full [x, z] extent, turned by the entity's yaw."
#define RADIUS "radius", RK_LIKE(rk_metres_shape), .doc = "A circle's."

static const rk_shape obstacle_fields[] = {
    {SIZE},
    {RADIUS},
    {"height", RK_LIKE(rk_metres_shape),
     .doc = "Where there is gravity, bodies can stand on it. Without a height it has no top."},
    {0}};
const rk_trait rk_obstacle_trait = {"obstacle",
                                    "Bodies slide along it, and paths go round it.",
                                    RK_FIELDS(obstacle_fields),
                                    .saved = true,
                                    .of_room = true,
                                    .apply = apply_obstacle,
                                    .watch = watch_obstacle};

static const rk_shape cost_fields[] = {{SIZE},
                                       {RADIUS},
                                       {"cost", RK_SHAPE_NUMBER,
                                        "The metres of plain ground that one metre of it is worth.",
                                        .fallback = RK_NUMBER_INIT(4), .min = 1, .max = 1e6},
                                       {0}};
const rk_trait rk_nav_cost_trait = {"navCost",
                                    "Ground that paths avoid where that is cheaper.",
                                    RK_FIELDS(cost_fields),
                                    .saved = true,
                                    .of_room = true,
                                    .apply = apply_cost,
                                    .watch = watch_cost};

static const rk_shape model_fields[] = {{"name", RK_SHAPE_TEXT, .fallback = RK_TEXT_INIT("")}, {0}};
static const rk_trait model_trait = {"model", "What pages draw it as.", RK_FIELDS(model_fields),
                                     .saved = true};

const rk_shape rk_vector_shape = {
    .type = RK_SHAPE_EITHER,
    .members = RK_MEMBERS(
        {RK_LIKE(rk_point_shape)},
        {.type = RK_SHAPE_RECORD,
         .members = RK_MEMBERS({"x", RK_LIKE(rk_axis_shape)}, {"y", RK_LIKE(rk_axis_shape)},
                               {"z", RK_LIKE(rk_axis_shape)})})};

rk_vector rk_vector_of(rk_value checked) {
  static const char *const names[] = {"x", "y", "z"};
  double axes[3];
  for (size_t i = 0; i < 3; i++)
    axes[i] = rk_number_or(
        checked.type == RK_LIST ? rk_list_at(checked, i) : rk_map_get(checked, names[i]), 0);
  return (rk_vector){axes[0], axes[1], axes[2]};
}

rk_value rk_point_of(rk_vector vector) {
  /* Adding 0 turns -0 into 0. */
  const rk_value axes[] = {rk_number(vector.x + 0.0), rk_number(vector.y + 0.0),
                           rk_number(vector.z + 0.0)};
  rk_value point = rk_list();
  rk_list_splice(&point, 0, 0, axes, RK_COUNT(axes));
  return point;
}

const rk_shape rk_place_shape = {
    .type = RK_SHAPE_EITHER,
    .members = RK_MEMBERS({RK_LIKE(rk_point_shape)}, {.type = RK_SHAPE_ENTITY})};

void rk_teleport(rk_world *world, rk_entity *entity, rk_value point) {
  rk_component *transform = rk_attach(world, entity, &rk_transform_trait);
  for (size_t axis = RK_X; axis <= RK_Z; axis++) {
    double metres = rk_number_or(rk_list_at(point, axis), 0);
    rk_write(world, transform, axis,
             rk_number(rk_clamp(metres, -RK_COORDINATE_METRES_MAX, RK_COORDINATE_METRES_MAX)));
  }
  count_teleport(world, transform);
}

static bool measure_area(const rk_entity *entity, const rk_trait *trait, rk_area *area) {
  const rk_component *shape = rk_get(entity, trait), *at = rk_get(entity, &rk_transform_trait);
  if (!shape || !at) return false;
  rk_value size = shape->fields[RK_AREA_SIZE];
  rk_spot half = {rk_number_or(rk_list_at(size, 0), 0) / 2,
                  rk_number_or(rk_list_at(size, 1), 0) / 2};
  *area = rk_area_make(rk_spot_of(entity), half, rk_number_or(shape->fields[RK_AREA_RADIUS], 0),
                       at->fields[RK_YAW].number);
  return true;
}

bool rk_obstacle_area(const rk_entity *entity, rk_area *area) {
  return measure_area(entity, &rk_obstacle_trait, area);
}

rk_levels rk_obstacle_levels(const rk_world *world, const rk_entity *obstacle) {
  const rk_component *shape = rk_get(obstacle, &rk_obstacle_trait);
  if (!shape || rk_is_nil(shape->fields[RK_AREA_HEIGHT]) || rk_space_of(world)->gravity == 0)
    return (rk_levels){-INFINITY, INFINITY};
  double bottom = rk_position_of(obstacle).y;
  return (rk_levels){bottom, bottom + shape->fields[RK_AREA_HEIGHT].number};
}

static bool measure_cost(const rk_entity *entity, rk_area *area) {
  return measure_area(entity, &rk_nav_cost_trait, area);
}

static bool measure_spot(const rk_entity *entity, rk_area *area) {
  *area = (rk_area){.center = rk_spot_of(entity)};
  return rk_get(entity, &rk_transform_trait);
}

const rk_grid *rk_areas_near(rk_world *world, const rk_trait *trait, rk_spot spot, double radius) {
  bool solid = trait == &rk_obstacle_trait;
  rk_grid *grid = solid ? &cache_of(world)->obstacles : &cache_of(world)->costs;
  rk_grid_query(grid, world, solid ? rk_obstacle_area : measure_cost, spot, radius);
  return grid;
}

static void refresh_grids(rk_world *world) {
  cache *own = cache_of(world);
  if (own->everyone.stale.count) rk_grid_refresh(&own->everyone, world, measure_spot);
  if (own->obstacles.stale.count) rk_grid_refresh(&own->obstacles, world, rk_obstacle_area);
  if (own->costs.stale.count) rk_grid_refresh(&own->costs, world, measure_cost);
}

static void free_cache(void *memory) {
  cache *own = memory;
  rk_active_free(&own->steered);
  rk_active_free(&own->drifting);
  rk_grid_free(&own->everyone);
  rk_grid_free(&own->obstacles);
  rk_grid_free(&own->costs);
}

static int compare_ranked(const void *a, const void *b) {
  const rk_ranked *first = a, *second = b;
  if (first->distance != second->distance) return first->distance < second->distance ? -1 : 1;
  return (first->entity->id > second->entity->id) - (first->entity->id < second->entity->id);
}

void rk_rank(rk_ranked *items, size_t count) {
  if (count > 1) qsort(items, count, sizeof *items, compare_ranked);
}

rk_value rk_ranked_list(rk_ranked *items, size_t count) {
  rk_rank(items, count);
  rk_value list = rk_list();
  for (size_t i = 0; i < count; i++) rk_list_push(&list, rk_ref(items[i].entity->id));
  return list;
}

const rk_grid *rk_entities_near(rk_world *world, rk_spot spot, double radius) {
  cache *own = cache_of(world);
  if (!own->everyone_is_kept)
    RK_EACH (entity, world, &rk_transform_trait) rk_grid_mark(&own->everyone, entity);
  own->everyone_is_kept = true;
  rk_grid_query(&own->everyone, world, measure_spot, spot,
                fmin(radius, 4.0 * RK_COORDINATE_METRES_MAX));
  return &own->everyone;
}

static const rk_shape scene_members[] = {
    {"bounds", RK_SHAPE_RECORD, "The ground that bodies can walk on.",
     .members = RK_MEMBERS({"center", RK_LIKE(rk_point_shape)},
                           {"size", RK_SHAPE_LIST, "Its full extent: [x, y, z], or [x, z].",
                            .required = true, .min = 2, .max = 3, .item = &rk_metres_shape})},
    {0}};

static rk_bounds compile_bounds(rk_value scene) {
  const double most = RK_COORDINATE_METRES_MAX;
  rk_value bounds = rk_map_get(scene, "bounds");
  if (rk_is_nil(bounds)) return (rk_bounds){{-most, -most}, {most, most}};
  rk_value size = rk_map_get(bounds, "size");
  rk_spot center = rk_spot_of_point(rk_map_get(bounds, "center"));
  rk_spot half = {fmax(rk_number_or(rk_list_at(size, 0), 0) / 2 - RK_BODY_RADIUS, 0),
                  fmax(rk_number_or(rk_list_at(size, size.size - 1), 0) / 2 - RK_BODY_RADIUS, 0)};
  return (rk_bounds){{fmax(center.x - half.x, -most), fmax(center.z - half.z, -most)},
                     {fmin(center.x + half.x, most), fmin(center.z + half.z, most)}};
}

rk_bounds rk_walkable_bounds(rk_world *world) {
  const config *own = rk_game_config(rk_world_game(world), &rk_space_mechanic);
  return own->bounds[rk_scene_index(world)];
}

static const rk_shape space_members[] = {
    {"gravity", RK_SHAPE_NUMBER,
     "Metres a second, each second. Above 0, bodies fall, and heights count.",
     .fallback = RK_NUMBER_INIT(0), .max = 1e4},
    {"drag", RK_SHAPE_NUMBER,
     "How fast a push fades along the ground: metres a second, each second.",
     .fallback = RK_NUMBER_INIT(20), .max = 1e6},
    {0}};

static void declare(rk_game *game, rk_problems *problems) {
  (void)problems;
  rk_game_add_members(game, "scene", scene_members);
  config *own = rk_game_config(game, &rk_space_mechanic);
  rk_value space = rk_map_get(rk_game_document(game), "space");
  own->settings = (rk_space_settings){rk_number_or(rk_member(space_members, space, "gravity"), 0),
                                      rk_number_or(rk_member(space_members, space, "drag"), 0)};
  own->bounds = rk_game_alloc(game, rk_scene_index_count(game) * sizeof *own->bounds);
  for (size_t i = 0; i < rk_scene_index_count(game); i++)
    own->bounds[i] = compile_bounds(rk_scene_settings_at(game, i));
}

const rk_mechanic rk_space_mechanic = {
    .name = "space",
    .settings = RK_MEMBERS({"space", RK_SHAPE_RECORD, "How bodies fall, and how pushes fade.",
                            .members = space_members}),
    .traits = (const rk_trait *const[]){&rk_transform_trait, &rk_velocity_trait, &model_trait,
                                        &rk_obstacle_trait, &rk_nav_cost_trait, NULL},
    .config_bytes = sizeof(config),
    .declare = declare,
    .cache_bytes = sizeof(cache),
    .tidy = refresh_grids,
    .free_cache = free_cache};
