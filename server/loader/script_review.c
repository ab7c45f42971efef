#include "loader/script_review.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* The first whose `sign` is in one of Lua's own messages gives its fix. */
static const struct {
  const char *sign, *fix;
} fixes[] = {
    {"near \"!\"", "Lua writes \"~=\" and \"not\"."},
    {"near \"&\"", "Lua writes \"and\"."},
    {"near \"|\"", "Lua writes \"or\"."},
    {"near \"//\"", "A comment starts with \"--\"."},
    {"syntax error near \"+\"", "Lua has no \"+=\" or \"++\". Write \"n = n + 1\"."},
    {"near <eof>", "The file ends too soon. Close what was left open."},
    {" near ", "Mend the syntax here, or close what was left open before it."},
    {"(global \"world\")", "Only a registered function is given the world."},
    {"(global \"os\")", "Scripts have no \"os\". The clock is \"world.time\"."},
    {"(global \"io\")", "Scripts have no \"io\". Use \"print\" or \"require\"."},
    {"nil value (global ", "Check its spelling, and define it before this line."},
};

/* Appends nothing for a file that cannot be read. */
static void read_text(const rk_script_def *def, const char *path, rk_buffer *text) {
  rk_value given = rk_map_get(def->sources, path);
  rk_error ignored;
  if (given.type == RK_TEXT)
    rk_buffer_append(text, given.text, given.size);
  else if (def->read)
    def->read(def->read_context, path, text, &ignored);
}

static bool is_word(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

/* Counts where `name` stands in `text` other than inside a longer word, and notes the last. */
static size_t count_mentions(const char *text, size_t size, const char *name, size_t name_size,
                             size_t *last) {
  size_t count = 0;
  for (size_t at = 0; name_size > 0 && at + name_size <= size; at++) {
    size_t end = at + name_size;
    if (memcmp(text + at, name, name_size) != 0 ||
        (at > 0 && is_word(text[at - 1]) && is_word(text[at])) ||
        (end < size && is_word(text[end - 1]) && is_word(text[end])))
      continue;
    count++;
    *last = at;
  }
  return count;
}

/* Lua's 'name' becomes "name". A message that has double quotes is the engine's or the game's. */
static void requote(char *message) {
  if (strchr(message, '"')) return;
  for (char *open = message; (open = strchr(open, '\'')); open++) {
    char *close = strchr(open + 1, '\'');
    if (!close || (open > message && open[-1] != ' ') || is_word(close[1])) continue;
    *open = *close = '"';
  }
}

/* The last quoted name of the message's first sentence, which is the one at fault. */
static size_t find_culprit(const char *message, const char **name) {
  size_t size = 0;
  for (const char *at = message; *at && strncmp(at, ". ", 2) != 0; at++) {
    const char *close = *at == '"' ? strchr(at + 1, '"') : NULL;
    if (!close) continue;
    *name = at + 1;
    size = (size_t)(close - *name);
    at = close;
  }
  return size;
}

/* The culprit where its line has it just once, and otherwise the start of that line's code. */
static rk_text_place find_place(const char *text, unsigned line, const char *message) {
  const char *start = text;
  for (unsigned i = 1; i < line && *start; i++) {
    start += strcspn(start, "\r\n");
    if (*start) start += strncmp(start, "\r\n", 2) == 0 ? 2 : 1;
  }
  const char *name = NULL;
  size_t size = strcspn(start, "\r\n"), name_size = find_culprit(message, &name), at = 0;
  if (strstr(message, "near <eof>"))
    at = size;
  else if (count_mentions(start, size, name, name_size, &at) != 1)
    at = strspn(start, " \t");
  return (rk_text_place){line, rk_text_place_at(start, at).column};
}

static void add_finding(const rk_script_def *def, const rk_script_problem *problem, bool warning,
                        rk_report *report) {
  rk_error words = problem->error;
  requote(words.message);
  const char *fix = "";
  for (size_t i = 0; !*fix && i < sizeof fixes / sizeof *fixes; i++)
    if (strstr(words.message, fixes[i].sign) && !strstr(words.message, ". ")) fix = fixes[i].fix;
  rk_buffer text = {0};
  read_text(def, problem->path, &text);
  rk_report_add(report, problem->path,
                find_place(rk_buffer_text(&text), problem->line, words.message), warning, "%s%s%s",
                words.message, *fix ? ". " : "", fix);
  rk_buffer_free(&text);
}

void rk_review_problem(const rk_script_def *def, const rk_script_problem *problem,
                       rk_report *report) {
  add_finding(def, problem, false, report);
}

/* Adds the files that the text requires by a literal name, as keys of `paths`. A file with a syntax
 * error cannot be run to find them. */
static void add_required(const char *text, rk_value *paths) {
  for (const char *at = text; (at = strstr(at, "require"));) {
    at += strlen("require");
    at += strspn(at, " (");
    if (*at != '"' && *at != '\'') continue;
    rk_buffer path = {0};
    for (at++; rk_is_slug(at, 1) || ((*at == '.' || *at == '/') && rk_is_slug(at - 1, 1)); at++)
      rk_buffer_append(&path, *at == '.' ? "/" : at, 1);
    rk_buffer_printf(&path, ".lua");
    if (path.size <= RK_SCRIPT_PATH_BYTES_MAX && rk_map_count(*paths) < RK_SCRIPT_FILES_MAX)
      rk_map_put(paths, rk_text(rk_buffer_text(&path)), rk_bool(true));
    rk_buffer_free(&path);
  }
}

static bool has_error_in(const rk_report *report, const char *path) {
  for (size_t i = 0; i < report->findings.count; i++)
    if (!report->findings.items[i].warning && strcmp(report->findings.items[i].file, path) == 0)
      return true;
  return false;
}

static const char *first_unseen(rk_value paths, rk_value seen) {
  for (size_t i = 0; i < rk_map_count(paths); i++)
    if (!rk_map_has(seen, rk_map_key_at(paths, i))) return rk_map_key_at(paths, i).text;
  return NULL;
}

void rk_review_syntax(const rk_script_def *def, rk_report *report) {
  rk_value paths = rk_map(), seen = rk_map();
  rk_map_set(&paths, "predicted.lua", rk_bool(true));
  rk_map_set(&paths, "rules.lua", rk_bool(true));
  for (const char *path; (path = first_unseen(paths, seen));) {
    rk_map_put(&seen, rk_text(path), rk_bool(true));
    rk_script_problem problem;
    if (!has_error_in(report, path) && !rk_script_check_syntax(def, path, &problem))
      rk_review_problem(def, &problem, report);
    rk_buffer text = {0};
    read_text(def, path, &text);
    add_required(rk_buffer_text(&text), &paths);
    rk_buffer_free(&text);
  }
  rk_release(paths);
  rk_release(seen);
}

/* Scripts may coin topics and kinds, but one that they coin is also written where it is used. */
static bool is_written_once(rk_value sources, rk_value name) {
  size_t count = 0, last = 0;
  for (size_t i = 0; i < rk_map_count(sources); i++) {
    rk_value text = rk_map_at(sources, i);
    count += count_mentions(text.text, text.size, name.text, name.size, &last);
  }
  return count == 1;
}

void rk_review_names(const rk_script_def *def, const rk_script *script, rk_report *report) {
  const rk_vocabulary *vocabulary = rk_game_vocabulary(def->game);
  rk_script_rule rule;
  for (size_t i = 0; rk_script_rule_at(script, i, &rule); i++) {
    bool handles = strcmp(rule.point, "on") == 0;
    if (!handles && strcmp(rule.point, "factory") != 0) continue;
    const char *category = handles ? "topic" : "entity kind";
    if (rk_names_have(vocabulary, category, rule.key)) continue;
    rk_value known = rk_map_get(vocabulary->names, category);
    rk_nearest nearest = {.wanted = rule.key.text};
    for (size_t j = 0; j < rk_map_count(known); j++)
      rk_nearest_offer(&nearest, rk_map_key_at(known, j).text);
    if (!nearest.best || !is_written_once(rk_script_sources(script), rule.key)) continue;
    rk_fail(&rule.place.error, "nothing %s \"%s\", so this function never runs.%s",
            handles ? "emits" : "spawns the kind", rule.key.text, rk_nearest_hint(&nearest));
    add_finding(def, &rule.place, true, report);
  }
}
