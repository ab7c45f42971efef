#include "daemon/net/closes.h"

#include <string.h>

rk_close rk_close_after(rk_close code) {
  if (code == RK_CLOSE_TRY_AGAIN) return RK_CLOSE_BAD_MESSAGE;
  rk_close next = code + 1;
  while (next < RK_CLOSE_TRY_AGAIN && !rk_close_name(next)) next++;
  return rk_close_name(next) ? next : 0;
}

bool rk_close_of_reason(const char *reason, rk_close *code) {
  size_t size = strcspn(reason, ":");
  for (rk_close each = RK_CLOSE_LEFT; each; each = rk_close_after(each)) {
    const char *name = rk_close_name(each);
    if (strlen(name) != size || strncmp(name, reason, size) != 0) continue;
    *code = each;
    return true;
  }
  return false;
}
