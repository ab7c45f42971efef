/* Geometry on the ground plane. It uses only arithmetic and square roots, which give the same bits
 * in the room and in a page's wasm; the C library's sine and arctangent do not. */
#pragma once

#include <math.h>
#include <stdbool.h>

#define RK_PI 3.14159265358979323846

typedef struct rk_spot {
  double x, z;
} rk_spot;

static inline rk_spot rk_spot_between(rk_spot from, rk_spot to) {
  return (rk_spot){to.x - from.x, to.z - from.z};
}
static inline rk_spot rk_spot_along(rk_spot from, rk_spot step, double times) {
  return (rk_spot){from.x + step.x * times, from.z + step.z * times};
}
static inline double rk_length(rk_spot step) { return sqrt(step.x * step.x + step.z * step.z); }
static inline double rk_distance(rk_spot a, rk_spot b) { return rk_length(rk_spot_between(a, b)); }
static inline double rk_clamp(double value, double low, double high) {
  return value < low ? low : value > high ? high : value;
}

/* Inclusive, allowing for the rounding of a distance that is the radius on paper. */
static inline bool rk_within(rk_spot a, rk_spot b, double radius) {
  return rk_distance(a, b) <= radius + 1e-9;
}

typedef struct rk_vector {
  double x, y, z;
} rk_vector;

static inline rk_spot rk_flat(rk_vector vector) { return (rk_spot){vector.x, vector.z}; }
static inline rk_vector rk_vector_between(rk_vector from, rk_vector to) {
  return (rk_vector){to.x - from.x, to.y - from.y, to.z - from.z};
}
static inline rk_vector rk_vector_along(rk_vector from, rk_vector step, double times) {
  return (rk_vector){from.x + step.x * times, from.y + step.y * times, from.z + step.z * times};
}
static inline double rk_vector_length(rk_vector step) {
  return sqrt(step.x * step.x + step.y * step.y + step.z * step.z);
}

/* The same direction, and no longer than `length_max`. */
static inline rk_vector rk_vector_cut(rk_vector step, double length_max) {
  double length = rk_vector_length(step);
  return length > length_max ? rk_vector_along((rk_vector){0}, step, length_max / length) : step;
}

/* The yaw that faces along a step: 0 faces -z, and a quarter turn faces -x. */
double rk_yaw_of(rk_spot step);

/* A turned box with rounded corners. With no half size it is a circle. */
typedef struct rk_area {
  rk_spot center, half;
  double radius, cos_yaw, sin_yaw;
} rk_area;

rk_area rk_area_make(rk_spot center, rk_spot half, double radius, double yaw);
rk_spot rk_area_to_world(const rk_area *area, rk_spot local);

/* The radius of a circle round all of it. */
static inline double rk_area_reach(const rk_area *area) {
  return rk_length(area->half) + area->radius;
}

/* Moves a circle out of the area by the shortest way, and returns whether it had to. */
bool rk_area_push_out(const rk_area *area, rk_spot *center, double radius);

/* Whether a circle that goes from one spot to the other comes into the area. */
bool rk_area_blocks(const rk_area *area, rk_spot from, rk_spot to, double radius);

/* The share of the way at which a circle that goes from one spot to the other first touches the
 * area, and the share at which it last does. Returns false if it touches nowhere on the way.
 * `enter` is below 0 for a circle that starts inside. */
bool rk_area_sweep(const rk_area *area, rk_spot from, rk_spot to, double radius, double *enter,
                   double *leave);

/* The spot of the area that is nearest to this one. */
rk_spot rk_area_nearest(const rk_area *area, rk_spot spot);

/* The metres of a segment that lie inside a plain box or circle. */
double rk_area_crossing(const rk_area *area, rk_spot from, rk_spot to);
