#include "room/stream/events.h"

#include "room/stream/entities.h"

static void find_mentions(rk_event_feed *feed, rk_world *world, rk_value value) {
  for (size_t i = 0; i < rk_list_count(value); i++)
    find_mentions(feed, world, rk_list_at(value, i));
  for (size_t i = 0; i < rk_map_count(value); i++) find_mentions(feed, world, rk_map_at(value, i));
  const rk_entity *entity = value.type == RK_ENTITY ? rk_entity_recall(world, value.entity) : NULL;
  rk_value scope = entity ? rk_entity_scope(entity) : rk_nil();
  if (!rk_is_nil(scope)) RK_PUSH(feed->mentions, (rk_mention){entity->id, rk_retain(scope)});
}

/* Returns false for a payload that is not the topic's own, as a script may emit. */
static bool write_by_position(rk_steps *out, const rk_catalog *catalog,
                              const rk_topic_layout *layout, rk_value payload) {
  if (payload.type != RK_MAP) return false;
  size_t found = 0;
  rk_steps_int(out, layout->code);
  for (size_t i = 0; i < layout->member_count; i++) {
    const rk_shape *member = &layout->topic->members[i];
    rk_member_form form = rk_member_form_of(member);
    rk_value value = rk_map_get(payload, member->name);
    if (form != RK_MEMBER_PLAIN && value.type == RK_NUMBER) return false;
    found += !rk_is_nil(value);
    int64_t number = -1;
    if (form == RK_MEMBER_ENTITY && value.type == RK_ENTITY) number = (int64_t)value.entity;
    if (form == RK_MEMBER_WORD) number = rk_catalog_word(catalog, value);
    if (number >= 0)
      rk_steps_int(out, number);
    else
      rk_pack_value(rk_steps_next(out), value);
  }
  for (size_t i = 0; i < payload.size; i++) found += rk_is_nil(rk_map_at(payload, i));
  return found == payload.size;
}

void rk_event_feed_add(rk_event_feed *feed, rk_world *world, const rk_catalog *catalog,
                       const rk_event *event) {
  const rk_topic_layout *layout = event->notice ? NULL : rk_catalog_topic(catalog, event->topic);
  if (layout && layout->topic->local) return;
  /* A notice to one page has room of its own, so that a flood of events does not crowd it out. */
  if (feed->steps.buffer.size >= (size_t)RK_STREAM_EVENT_BYTES_MAX * (event->to ? 2 : 1)) {
    if (!feed->full)
      rk_log(world, RK_LOG_WARNING, "pages miss some events: one send holds %d bytes of them",
             RK_STREAM_EVENT_BYTES_MAX);
    feed->full = true;
    return;
  }
  rk_span start = rk_steps_mark(&feed->steps);
  if (!layout || !write_by_position(&feed->steps, catalog, layout, event->payload)) {
    rk_steps_rewind(&feed->steps, start);
    rk_buffer *operand = rk_steps_array(&feed->steps, RK_STEP_EVENT, 2);
    rk_pack_value(operand, event->topic);
    rk_pack_value(operand, event->payload);
  }
  size_t first = feed->mentions.count;
  /* The game chose who reads a notice to one page, whatever it mentions. */
  if (!event->to) find_mentions(feed, world, event->payload);
  RK_PUSH(feed->events, (rk_fed_event){rk_steps_since(&feed->steps, start), event->to, first,
                                       feed->mentions.count - first});
}

static bool may_hear(const rk_event_feed *feed, const rk_fed_event *event,
                     const rk_viewer *viewer) {
  if (event->to) return event->to == viewer->def.character;
  for (size_t i = 0; i < event->mention_count; i++) {
    const rk_mention *mention = &feed->mentions.items[event->first_mention + i];
    if (!rk_viewer_in_scope(viewer, mention->entity, mention->scope)) return false;
  }
  return true;
}

void rk_event_feed_write(const rk_event_feed *feed, const rk_viewer *viewer, bool addressed_only,
                         rk_steps *out) {
  for (size_t i = viewer->first_event; i < feed->events.count; i++) {
    const rk_fed_event *event = &feed->events.items[i];
    if ((event->to || !addressed_only) && may_hear(feed, event, viewer))
      rk_steps_copy(out, &feed->steps, event->span);
  }
}

void rk_event_feed_clear(rk_event_feed *feed) {
  for (size_t i = 0; i < feed->mentions.count; i++) rk_release(feed->mentions.items[i].scope);
  feed->mentions.count = feed->events.count = 0;
  feed->full = false;
  rk_steps_clear(&feed->steps);
}

void rk_event_feed_free(rk_event_feed *feed) {
  rk_event_feed_clear(feed);
  rk_buffer_free(&feed->steps.buffer);
  free(feed->events.items);
  free(feed->mentions.items);
}
