#include "mechanics/space/geometry.h"

/* For a ratio from 0 to 1. Halving the angle twice brings the series within 1e-12. */
static double arctangent(double ratio) {
  ratio /= 1 + sqrt(1 + ratio * ratio);
  ratio /= 1 + sqrt(1 + ratio * ratio);
  double square = ratio * ratio, sum = 0;
  for (int odd = 15; odd >= 1; odd -= 2) sum = 1.0 / odd - square * sum;
  return 4 * ratio * sum;
}

double rk_yaw_of(rk_spot step) {
  double across = fabs(step.x), ahead = fabs(step.z);
  if (across == 0 && ahead == 0) return 0;
  double yaw = across > ahead ? RK_PI / 2 - arctangent(ahead / across) : arctangent(across / ahead);
  if (step.z > 0) yaw = RK_PI - yaw;
  return step.x > 0 ? -yaw : yaw;
}

static double sine(double angle) {
  angle -= 2 * RK_PI * floor(angle / (2 * RK_PI) + 0.5);
  double square = angle * angle, sum = 1;
  for (int even = 26; even >= 2; even -= 2) sum = 1 - sum * square / (even * (even + 1));
  return angle * sum;
}

rk_area rk_area_make(rk_spot center, rk_spot half, double radius, double yaw) {
  if (yaw == 0) return (rk_area){center, half, radius, 1, 0};
  return (rk_area){center, half, radius, sine(yaw + RK_PI / 2), sine(yaw)};
}

static rk_spot to_local(const rk_area *area, rk_spot spot) {
  rk_spot step = rk_spot_between(area->center, spot);
  return (rk_spot){step.x * area->cos_yaw - step.z * area->sin_yaw,
                   step.x * area->sin_yaw + step.z * area->cos_yaw};
}

rk_spot rk_area_to_world(const rk_area *area, rk_spot local) {
  return (rk_spot){area->center.x + local.x * area->cos_yaw + local.z * area->sin_yaw,
                   area->center.z - local.x * area->sin_yaw + local.z * area->cos_yaw};
}

static rk_spot nearest_in_box(rk_spot half, rk_spot local) {
  return (rk_spot){rk_clamp(local.x, -half.x, half.x), rk_clamp(local.z, -half.z, half.z)};
}

bool rk_area_push_out(const rk_area *area, rk_spot *center, double radius) {
  rk_spot local = to_local(area, *center), nearest = nearest_in_box(area->half, local);
  double wanted = area->radius + radius, distance = rk_distance(nearest, local);
  if (distance >= wanted - 1e-9) return false;
  if (distance > 0)
    local = rk_spot_along(nearest, rk_spot_between(nearest, local), wanted / distance);
  else if (area->half.x - fabs(local.x) <= area->half.z - fabs(local.z))
    local.x = (area->half.x + wanted) * (local.x < 0 ? -1 : 1);
  else
    local.z = (area->half.z + wanted) * (local.z < 0 ? -1 : 1);
  *center = rk_area_to_world(area, local);
  return true;
}

/* Narrows [enter, leave] to the share of a step that lies within `half` of 0 on one axis. */
static void clip(double from, double step, double half, double *enter, double *leave) {
  if (step == 0) {
    if (fabs(from) > half) *leave = -INFINITY;
    return;
  }
  double a = (-half - from) / step, b = (half - from) / step;
  *enter = fmax(*enter, fmin(a, b));
  *leave = fmin(*leave, fmax(a, b));
}

/* Negative where the segment misses the box. */
static double share_in_box(rk_spot half, rk_spot from, rk_spot step) {
  double enter = 0, leave = 1;
  clip(from.x, step.x, half.x, &enter, &leave);
  clip(from.z, step.z, half.z, &enter, &leave);
  return leave - enter;
}

/* How far along a step, as a share of it, the line comes nearest to the spot. */
static double share_nearest(rk_spot from, rk_spot step, rk_spot spot) {
  double square = step.x * step.x + step.z * step.z;
  return square > 0 ? ((spot.x - from.x) * step.x + (spot.z - from.z) * step.z) / square : 0;
}

bool rk_area_blocks(const rk_area *area, rk_spot from, rk_spot to, double radius) {
  from = to_local(area, from);
  to = to_local(area, to);
  rk_spot step = rk_spot_between(from, to), half = area->half;
  double clearance = area->radius + radius - 1e-6;
  if (share_in_box((rk_spot){half.x + clearance, half.z + clearance}, from, step) < 0) return false;
  if (share_in_box(half, from, step) >= 0) return true;
  if (rk_distance(from, nearest_in_box(half, from)) < clearance ||
      rk_distance(to, nearest_in_box(half, to)) < clearance)
    return true;
  for (int i = 0; i < 4; i++) {
    rk_spot corner = {i & 1 ? half.x : -half.x, i & 2 ? half.z : -half.z};
    double share = rk_clamp(share_nearest(from, step, corner), 0, 1);
    if (rk_distance(rk_spot_along(from, step, share), corner) < clearance) return true;
  }
  return false;
}

/* Widens [enter, leave] by the shares of a step for which its line lies in a box. */
static void add_box(rk_spot half, rk_spot from, rk_spot step, double *enter, double *leave) {
  double first = -INFINITY, last = INFINITY;
  clip(from.x, step.x, half.x, &first, &last);
  clip(from.z, step.z, half.z, &first, &last);
  if (first > last || last == -INFINITY) return;
  *enter = fmin(*enter, first);
  *leave = fmax(*leave, last);
}

static void add_circle(rk_spot center, double radius, rk_spot from, rk_spot step, double *enter,
                       double *leave) {
  double middle = share_nearest(from, step, center), length = rk_length(step);
  double miss = rk_distance(rk_spot_along(from, step, middle), center);
  if (miss > radius) return;
  double half_chord = length > 0 ? sqrt(radius * radius - miss * miss) / length : INFINITY;
  *enter = fmin(*enter, middle - half_chord);
  *leave = fmax(*leave, middle + half_chord);
}

/* The area, grown by the radius, is two boxes and four circles. It is convex, so the line lies in
 * it from the first entry to the last exit. */
bool rk_area_sweep(const rk_area *area, rk_spot from, rk_spot to, double radius, double *enter,
                   double *leave) {
  from = to_local(area, from);
  rk_spot step = rk_spot_between(from, to_local(area, to)), half = area->half;
  double margin = area->radius + radius;
  bool round = half.x == 0 && half.z == 0;
  *enter = INFINITY;
  *leave = -INFINITY;
  if (!round) {
    add_box((rk_spot){half.x + margin, half.z}, from, step, enter, leave);
    add_box((rk_spot){half.x, half.z + margin}, from, step, enter, leave);
  }
  for (int i = 0; i < (round ? 1 : 4); i++)
    add_circle((rk_spot){i & 1 ? half.x : -half.x, i & 2 ? half.z : -half.z}, margin, from, step,
               enter, leave);
  return *enter <= 1 && *leave >= 0;
}

rk_spot rk_area_nearest(const rk_area *area, rk_spot spot) {
  rk_spot local = to_local(area, spot), nearest = nearest_in_box(area->half, local);
  double distance = rk_distance(nearest, local);
  if (distance <= area->radius) return spot;
  return rk_area_to_world(
      area, rk_spot_along(nearest, rk_spot_between(nearest, local), area->radius / distance));
}

double rk_area_crossing(const rk_area *area, rk_spot from, rk_spot to) {
  from = to_local(area, from);
  rk_spot step = rk_spot_between(from, to_local(area, to));
  double length = rk_length(step);
  if (length == 0) return 0;
  if (area->radius == 0) return fmax(share_in_box(area->half, from, step), 0) * length;
  double middle = share_nearest(from, step, (rk_spot){0, 0});
  double miss = rk_length(rk_spot_along(from, step, middle));
  if (miss >= area->radius) return 0;
  double half_chord = sqrt(area->radius * area->radius - miss * miss) / length;
  return fmax(fmin(middle + half_chord, 1) - fmax(middle - half_chord, 0), 0) * length;
}
