#include "room/sessions.h"

#include "room/whole.h"

#include <string.h>

enum { NUMBER, SUCCEEDED, ANSWER, BYTES };

static double field(rk_value answers, size_t index, size_t at) {
  return rk_number_or(rk_list_at(rk_list_at(answers, index), at), 0);
}

void rk_sessions_free(rk_sessions *sessions) {
  for (size_t i = 0; i < sessions->count; i++) rk_release(sessions->items[i].answers);
  *sessions = (rk_sessions){0};
}

void rk_sessions_enter(rk_sessions *sessions, uint64_t id) {
  size_t at = 0;
  while (at < sessions->count && sessions->items[at].id != id) at++;
  if (at == RK_SESSIONS_MAX) at--;
  if (at == sessions->count) sessions->count++;
  rk_session session = sessions->items[at];
  if (session.id != id || id == 0) {
    rk_release(session.answers);
    session = (rk_session){.id = id};
  }
  memmove(&sessions->items[1], &sessions->items[0], at * sizeof session);
  sessions->items[0] = session;
}

rk_value rk_sessions_save(const rk_sessions *sessions) {
  rk_value saved = rk_nil();
  for (size_t i = 0; i < sessions->count; i++) {
    const rk_session *session = &sessions->items[i];
    if (!session->id || (!session->command && !session->press)) continue;
    rk_value item = rk_map();
    if (rk_list_count(session->answers)) rk_map_set(&item, "answers", rk_retain(session->answers));
    rk_map_set(&item, "command", rk_whole(session->command));
    rk_map_set(&item, "press", rk_whole(session->press));
    rk_map_set(&item, "session", rk_whole(session->id));
    rk_list_push(&saved, item);
  }
  return saved;
}

bool rk_sessions_load(rk_sessions *sessions, rk_value saved) {
  if (!rk_is_nil(saved) && !rk_is_list(saved)) return false;
  for (size_t i = 0; i < rk_list_count(saved) && i < RK_SESSIONS_MAX; i++) {
    rk_value item = rk_list_at(saved, i);
    rk_session session = {.answers = rk_map_get(item, "answers")};
    if (!rk_whole_read(rk_map_get(item, "session"), &session.id) ||
        !rk_whole_read(rk_map_get(item, "command"), &session.command) ||
        !rk_whole_read(rk_map_get(item, "press"), &session.press) ||
        !(rk_is_nil(session.answers) || rk_is_list(session.answers)))
      return false;
    rk_retain(session.answers);
    sessions->items[sessions->count++] = session;
  }
  return true;
}

static void forget(rk_session *session, size_t count) {
  if (count) rk_list_splice(&session->answers, 0, count, NULL, 0);
}

void rk_session_keep(rk_session *session, uint64_t number, bool succeeded, rk_value answer) {
  rk_value item = rk_list();
  rk_list_push(&item, rk_whole(number));
  rk_list_push(&item, rk_bool(succeeded));
  rk_list_push(&item, rk_retain(answer));
  rk_list_push(&item, rk_whole(rk_json_bytes(answer, RK_SESSION_ANSWER_BYTES_MAX)));
  rk_list_push(&session->answers, item);
  session->command = number;

  size_t count = rk_list_count(session->answers), kept = 0;
  double bytes = 0;
  for (; kept < count && kept < RK_SESSION_ANSWERS_MAX; kept++) {
    bytes += field(session->answers, count - 1 - kept, BYTES);
    if (bytes > RK_SESSION_ANSWER_BYTES_MAX) break;
  }
  forget(session, count - kept);
}

bool rk_session_recall(const rk_session *session, uint64_t number, bool *succeeded,
                       rk_value *answer) {
  for (size_t i = 0; i < rk_list_count(session->answers); i++) {
    if (field(session->answers, i, NUMBER) != (double)number) continue;
    rk_value item = rk_list_at(session->answers, i);
    *succeeded = rk_bool_or(rk_list_at(item, SUCCEEDED), false);
    *answer = rk_list_at(item, ANSWER);
    return true;
  }
  return false;
}

void rk_session_settle(rk_session *session, uint64_t settled) {
  size_t count = 0;
  while (count < rk_list_count(session->answers) &&
         field(session->answers, count, NUMBER) <= (double)settled)
    count++;
  forget(session, count);
}
