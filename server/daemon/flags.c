#include "daemon/flags.h"

#include "base/text.h"
#include "saves/location.h"
#include "schema/limits.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS_MAX = 64, LABEL_BYTES = 96, HELP_COLUMN = 32 };

static size_t count_flags(const rk_usage *usage) {
  size_t count = 0;
  while (usage->flags && usage->flags[count].name) count++;
  RK_ASSERT(count <= FLAGS_MAX);
  return count;
}

static void print_default(const rk_flag *flag) {
  if (flag->required)
    printf(" Required.");
  else if (flag->text && *flag->text)
    printf(" Default: %s", *flag->text);
  else if (flag->number && *flag->number > 0)
    printf(" Default: %g", *flag->number);
  else if (flag->whole && *flag->whole > 0)
    printf(" Default: %" PRIu64, *flag->whole);
  else if (flag->words)
    printf(" May be repeated.");
}

static void print_help(const rk_usage *usage) {
  size_t count = count_flags(usage);
  printf("Usage: roomkeep %s%s%s%s\n\n%s\n", usage->command, usage->operands ? " " : "",
         usage->operands ? usage->operands : "", count ? " [FLAGS]" : "", usage->about);
  if (count) printf("\nFlags:\n");
  for (size_t i = 0; i < count; i++) {
    const rk_flag *flag = &usage->flags[i];
    char label[LABEL_BYTES];
    snprintf(label, sizeof label, "--%s %s", flag->name, flag->value ? flag->value : "");
    printf("  %-*s %s", HELP_COLUMN, label, flag->help);
    print_default(flag);
    printf("\n");
  }
  if (usage->variables)
    printf("\nEach flag is also a variable: --some-flag is ROOMKEEP_SOME_FLAG. The flag wins.\n");
}

int rk_usage_fail(const rk_usage *usage, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "roomkeep %s: ", usage->command);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, " See \"roomkeep %s --help\".\n", usage->command);
  va_end(arguments);
  return RK_EXIT_USAGE;
}

int rk_exit_with(const rk_error *error) {
  fprintf(stderr, "%s\n", error->message);
  return RK_EXIT_FAILED;
}

static bool is_among(const char *const *words, const char *word) {
  for (; *words; words++)
    if (!strcmp(*words, word)) return true;
  return false;
}

static bool set_switch(const rk_flag *flag, const char *label, const char *value, rk_error *error) {
  *flag->on = is_among((const char *const[]){"1", "true", "yes", "on", NULL}, value);
  return *flag->on || is_among((const char *const[]){"0", "false", "no", "off", NULL}, value) ||
         rk_fail(error, "%s takes true or false, not \"%s\".", label, value);
}

static bool set_number(const rk_flag *flag, const char *label, const char *value, rk_error *error) {
  bool ranged = flag->max > flag->min;
  double min = ranged || flag->whole ? flag->min : -RK_WHOLE_MAX;
  double max = ranged ? flag->max : RK_WHOLE_MAX;
  const char *kind = flag->whole ? "a whole number" : "a number";
  char *end;
  double number = strtod(value, &end);
  if (*end || !(number >= min && number <= max) || (flag->whole && number != floor(number)))
    return ranged ? rk_fail(error, "%s takes %s from %.15g to %.15g, not \"%s\".", label, kind, min,
                            max, value)
                  : rk_fail(error, "%s takes %s, not \"%s\".", label, kind, value);
  if (flag->whole)
    *flag->whole = (uint64_t)number;
  else
    *flag->number = number;
  return true;
}

static bool set_text(const rk_flag *flag, const char *label, const char *value, rk_error *error) {
  *flag->text = value;
  if (!flag->choices || is_among(flag->choices, value)) return true;
  rk_fail(error, "%s takes \"%s\"", label, flag->choices[0]);
  for (const char *const *choice = flag->choices + 1; *choice; choice++)
    rk_fail(error, "%s%s\"%s\"", error->message, choice[1] ? ", " : " or ", *choice);
  return rk_fail(error, "%s, not \"%s\".", error->message, value);
}

/* `label` is how the user spelt it: the flag or its variable. */
static bool set_value(const rk_flag *flag, const char *label, const char *value, rk_error *error) {
  if (!value || !*value) return rk_fail(error, "%s needs a value.", label);
  /* A message about any other flag's value would repeat the password. */
  if (rk_store_is_url(value) && strcmp(flag->name, "store") != 0)
    return rk_fail(error, "%s does not take a database's URL.", label);
  if (flag->on) return set_switch(flag, label, value, error);
  if (flag->text) return set_text(flag, label, value, error);
  if (!flag->words) return set_number(flag, label, value, error);
  if (flag->words->count == RK_WORDS_MAX)
    return rk_fail(error, "%s takes %d values at most.", label, RK_WORDS_MAX);
  flag->words->items[flag->words->count++] = value;
  return true;
}

static bool read_variable(const rk_flag *flag, bool *given, rk_error *error) {
  char name[LABEL_BYTES];
  snprintf(name, sizeof name, "ROOMKEEP_%s", flag->name);
  for (char *at = name; *at; at++) *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
  const char *value = getenv(name);
  if (!value || !*value) return true;
  *given = true;
  if (!flag->words) return set_value(flag, name, value, error);

  char *split = flag->words->split, *rest = NULL;
  if (strlen(value) >= sizeof flag->words->split)
    return rk_fail(error, "%s is longer than %zu bytes.", name, sizeof flag->words->split - 1);
  memcpy(split, value, strlen(value) + 1);
  for (char *word = strtok_r(split, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
    if (!set_value(flag, name, word, error)) return false;
  return true;
}

/* Reads the flag at argv[*at], and moves past its value. */
static bool read_flag(const rk_usage *usage, int argc, char **argv, int *at, bool *given,
                      rk_error *error) {
  const char *word = argv[*at], *equals = strchr(word, '=');
  char wanted[LABEL_BYTES], labels[FLAGS_MAX][LABEL_BYTES];
  snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(word, "="), word);
  rk_nearest nearest = {.wanted = wanted};
  for (size_t i = 0, count = count_flags(usage); i < count; i++) {
    const rk_flag *flag = &usage->flags[i];
    snprintf(labels[i], sizeof labels[i], "--%s", flag->name);
    if (strcmp(labels[i], wanted) != 0) {
      rk_nearest_offer(&nearest, labels[i]);
      continue;
    }
    given[i] = true;
    if (equals) return set_value(flag, wanted, equals + 1, error);
    if (flag->on) return set_value(flag, wanted, "true", error);
    bool follows = *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0;
    return set_value(flag, wanted, follows ? argv[++*at] : NULL, error);
  }
  if (rk_store_is_for_database(word) && (!equals || strpbrk(wanted, ":@ ")))
    return rk_fail(error, "a database's URL goes after --store and a space.");
  return rk_fail(error, "there is no flag \"%s\".%s", wanted, rk_nearest_hint(&nearest));
}

static bool takes_store(const rk_usage *usage) {
  for (size_t i = 0, count = count_flags(usage); i < count; i++)
    if (!strcmp(usage->flags[i].name, "store")) return true;
  return false;
}

static bool read_all(const rk_usage *usage, int argc, char **argv, rk_arguments *arguments,
                     rk_error *error) {
  bool given[FLAGS_MAX] = {0}, flags_ended = false;
  for (int at = 1; at < argc; at++) {
    if (flags_ended || argv[at][0] != '-' || !argv[at][1])
      arguments->operands[arguments->count++] = argv[at];
    else if (!strcmp(argv[at], "--"))
      flags_ended = true;
    else if (!read_flag(usage, argc, argv, &at, given, error))
      return false;
  }
  for (size_t i = 0, count = count_flags(usage); i < count; i++) {
    const rk_flag *flag = &usage->flags[i];
    if (!given[i] && usage->variables && !read_variable(flag, &given[i], error)) return false;
    if (!given[i] && flag->required) return rk_fail(error, "--%s is required.", flag->name);
  }
  for (size_t i = 0; i < arguments->count; i++)
    if ((!usage->any_operands || i >= usage->operands_max) &&
        rk_store_is_for_database(arguments->operands[i]))
      return rk_fail(error, "argument %zu names a database. %s", i + 1,
                     takes_store(usage) ? "Pass its postgres:// URL as --store."
                                        : "This command takes none there.");
  if (arguments->count < usage->operands_min)
    return rk_fail(error, "an argument is missing (%s).", usage->operands);
  if (arguments->count > usage->operands_max)
    return rk_fail(error, "\"%s\" is one argument too many.",
                   arguments->operands[usage->operands_max]);
  return true;
}

bool rk_flags_parse(const rk_usage *usage, int argc, char **argv, rk_arguments *arguments) {
  *arguments = (rk_arguments){.operands = argv + 1};
  for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
    if (strcmp(argv[at], "--help") != 0 && strcmp(argv[at], "-h") != 0) continue;
    print_help(usage);
    return false;
  }
  rk_error error;
  if (read_all(usage, argc, argv, arguments, &error)) return true;
  arguments->exit_code = rk_usage_fail(usage, "%s", error.message);
  return false;
}
