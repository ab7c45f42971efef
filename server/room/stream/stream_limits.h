#pragma once

enum {
  RK_STREAM_HEADROOM_BYTES = 16,            /* Free before each message, for its framing. */
  RK_STREAM_EVENT_BYTES_MAX = 1024 * 1024,  /* In one send. Pages miss the events past it. */
  RK_STREAM_UNREAD_BYTES_MAX = 1024 * 1024, /* Unacknowledged, after which a viewer is stalled. */
  RK_STREAM_WAITING_BYTES_MAX = 256 * 1024, /* Answers and notices kept for a stalled viewer. */
};
