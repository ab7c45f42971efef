#include "schema/lookalikes.h"

#include "base/memory.h"
#include "base/text.h"

/* The first range that holds a character names it. */
static const struct lookalike {
  uint32_t first, last;
  rk_lookalike_kind kind;
  const char *name;
} lookalikes[] = {
    {0x00a0, 0x00a0, RK_ODD_SPACE, "a non-breaking or no-break space"},
    {0x00ad, 0x00ad, RK_INVISIBLE, "an invisible soft hyphen"},
    {0x034f, 0x034f, RK_INVISIBLE, "an invisible joiner"},
    {0x061c, 0x061c, RK_INVISIBLE, "an invisible mark of direction"},
    {0x1680, 0x1680, RK_ODD_SPACE, "a typographic space"},
    {0x180e, 0x180e, RK_INVISIBLE, "an invisible separator"},
    {0x2007, 0x2007, RK_ODD_SPACE, "a non-breaking or no-break space"},
    {0x2000, 0x200a, RK_ODD_SPACE, "a typographic space"},
    {0x200b, 0x200b, RK_INVISIBLE, "an invisible, zero-width space"},
    {0x200c, 0x200d, RK_INVISIBLE, "an invisible joiner"},
    {0x200e, 0x200f, RK_INVISIBLE, "an invisible mark of direction"},
    {0x2010, 0x2015, RK_ODD_SIGN, "a typographic dash"},
    {0x2018, 0x201f, RK_CURLY_QUOTE, "a curly quote"},
    {0x2026, 0x2026, RK_ODD_SIGN, "an ellipsis"},
    {0x2028, 0x2029, RK_ODD_SPACE, "a separator of lines or paragraphs"},
    {0x202a, 0x202e, RK_INVISIBLE, "an invisible mark of direction"},
    {0x202f, 0x202f, RK_ODD_SPACE, "a narrow non-breaking or no-break space"},
    {0x205f, 0x205f, RK_ODD_SPACE, "a typographic space"},
    {0x2060, 0x2064, RK_INVISIBLE, "an invisible joiner"},
    {0x2066, 0x2069, RK_INVISIBLE, "an invisible mark of direction"},
    {0x2212, 0x2212, RK_ODD_SIGN, "a typographic minus sign"},
    {0x3000, 0x3000, RK_ODD_SPACE, "a full-width space"},
    {0xfeff, 0xfeff, RK_INVISIBLE, "an invisible byte order mark"},
    {0xff01, 0xff5e, RK_ODD_SIGN, "a full-width character"},
};

static const struct lookalike *find(uint32_t point) {
  for (size_t i = 0; point >= 0x80 && i < RK_COUNT(lookalikes); i++)
    if (point >= lookalikes[i].first && point <= lookalikes[i].last) return &lookalikes[i];
  return NULL;
}

rk_character rk_character_at(const char *text, size_t size) {
  size_t bytes = 1;
  while (bytes <= 4 && bytes <= size && !rk_is_utf8(text, bytes)) bytes++;
  if (bytes > 4 || bytes > size) return (rk_character){.point = 0xfffd, .bytes = 1};
  uint32_t point = (uint8_t)text[0] & (bytes == 1 ? 0x7fU : 0x7fU >> bytes);
  for (size_t i = 1; i < bytes; i++) point = point << 6 | ((uint8_t)text[i] & 0x3fU);
  const struct lookalike *found = find(point);
  return (rk_character){point, bytes, found ? found->kind : RK_NO_LOOKALIKE};
}

void rk_lookalike_explain(rk_character character, rk_error *words) {
  static const char *const fixes[] = {[RK_ODD_SPACE] = "Use a plain space, or remove it.",
                                      [RK_INVISIBLE] = "Remove it.",
                                      [RK_CURLY_QUOTE] = "Use a straight quote.",
                                      [RK_ODD_SIGN] = "Type it again in plain ASCII."};
  const struct lookalike *found = find(character.point);
  RK_ASSERT(found);
  rk_fail(words, "%s (U+%04X). %s", found->name, (unsigned)character.point, fixes[found->kind]);
}
