#include "cli/parse.h"

#include "base/text.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static void add_group(OptionVec *list, const OptionGroup *group)
{
    for (size_t at = 0; group->options || group->option_at; at++) {
        Option option = group->options ? group->options[at] : group->option_at(at);
        if (!option.name)
            break;
        vec_push(list, option);
    }
}

OptionVec group_options(const OptionGroup *group)
{
    OptionVec list = {0};
    add_group(&list, group);
    return list;
}

OptionVec command_own_options(const Command *command)
{
    OptionVec list = group_options(&(OptionGroup){.options = command->options});
    vec_push(&list, (Option){"help", NULL, "show this help", 'h'});
    return list;
}

OptionVec command_options(const Command *command)
{
    OptionVec list = command_own_options(command);
    for (size_t at = 0; at < COUNT_OF(command->shared) && command->shared[at]; at++)
        add_group(&list, command->shared[at]);
    return list;
}

bool option_has_choices(const Option *option)
{
    const char *value = option->value;
    return value && strchr(value, '|') &&
           !value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789-|")];
}

/* The word's position in "a|b|c", or -1. */
static int choice_position(const char *choices, const char *word)
{
    for (int position = 0;; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0)
            return position;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

enum {
    LONGEST_WORD = 31
};

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return SIZE_MAX;
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *closest_word(const char *word, const StringVec *candidates)
{
    const char *best = NULL;
    size_t least = strlen(word) > 4 ? 3 : 2;
    VEC_EACH (candidate, candidates) {
        bool begins = strlen(word) > 2 && text_starts_with(*candidate, word);
        size_t distance = begins ? 0 : edit_distance(word, *candidate);
        if (distance < least) {
            least = distance;
            best = *candidate;
        }
    }
    return best;
}

typedef struct {
    OptionVec known;
    char *const *next, *const *end;
    Arguments *arguments;
} Parser;

/* `attached` is the value that came in the option's own word, or NULL. */
static Error *take_option(Parser *parser, const Option *option, const char *attached)
{
    if (!option->value && attached)
        return error_usage("--%s takes no value", option->name);
    if (option->value && !attached && parser->next == parser->end)
        return error_usage("--%s needs a value: %s", option->name, option->value);
    const char *value = !option->value ? "" : attached ? attached : *parser->next++;
    if (option_has_choices(option) && choice_position(option->value, value) < 0)
        return error_usage("--%s takes %s, not '%s'", option->name, option->value, value);
    vec_push(&parser->arguments->options, (GivenOption){option->name, value});
    return NULL;
}

static Error *take_long(Parser *parser, const char *word)
{
    AUTO_BUFFER Buffer name = {0};
    buffer_append(&name, word, strcspn(word, "="));
    AUTO_VEC StringVec names = {0};
    VEC_EACH (option, &parser->known) {
        if (strcmp(option->name, buffer_text(&name)) == 0)
            return take_option(parser, option, word[name.length] ? word + name.length + 1 : NULL);
        vec_push(&names, option->name);
    }
    const char *meant = closest_word(buffer_text(&name), &names);
    if (meant)
        return error_usage("unknown option --%s; did you mean --%s?", buffer_text(&name), meant);
    return error_usage("unknown option --%s", buffer_text(&name));
}

static Error *take_letters(Parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const Option *found = NULL;
        VEC_EACH (option, &parser->known)
            if (option->letter == *letters)
                found = option;
        if (!found)
            return error_usage("unknown option -%c", *letters);
        if (found->value)
            return take_option(parser, found, letters[1] ? letters + 1 : NULL);
        TRY(take_option(parser, found, NULL));
    }
    return NULL;
}

static Error *take_words(Parser *parser)
{
    bool options_ended = false;
    while (parser->next < parser->end) {
        const char *word = *parser->next++;
        if (options_ended || word[0] != '-' || !word[1]) {
            vec_push(&parser->arguments->operands, word);
            options_ended |= parser->arguments->command->operands_are_command;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            TRY(word[1] == '-' ? take_long(parser, word + 2) : take_letters(parser, word + 1));
        }
    }
    return NULL;
}

Error *arguments_parse(const Command *command, int count, char *const *words, Arguments *arguments)
{
    *arguments = (Arguments){.command = command};
    Parser parser = {command_options(command), words, words + count, arguments};
    Error *error = take_words(&parser);
    vec_free(&parser.known);
    if (error || option_given(arguments, "help"))
        return error;
    if (arguments->operands.count < command->least_operands)
        return error_usage("%s needs %s", command->name, command->operands);
    const char *extra = operand_at(arguments, command->most_operands);
    return extra ? error_usage("unexpected argument '%s'", extra) : NULL;
}

void arguments_free(Arguments *arguments)
{
    vec_free(&arguments->options);
    vec_free(&arguments->operands);
}

static Option declared_option(const Arguments *arguments, const char *name)
{
    AUTO_VEC OptionVec known = command_options(arguments->command);
    VEC_EACH (option, &known)
        if (strcmp(option->name, name) == 0)
            return *option;
    abort(); /* a command asked for an option that it does not have */
}

StringVec option_texts(const Arguments *arguments, const char *name)
{
    assert(declared_option(arguments, name).name);
    StringVec values = {0};
    VEC_EACH (given, &arguments->options)
        if (strcmp(given->name, name) == 0)
            vec_push(&values, given->value);
    return values;
}

const char *option_text(const Arguments *arguments, const char *name, const char *otherwise)
{
    assert(!text_ends_with(declared_option(arguments, name).help, "; repeatable"));
    AUTO_VEC StringVec values = option_texts(arguments, name);
    return values.count ? vec_last(&values) : otherwise;
}

bool option_given(const Arguments *arguments, const char *name)
{
    AUTO_VEC StringVec values = option_texts(arguments, name);
    return values.count > 0;
}

unsigned option_choice(const Arguments *arguments, const char *name)
{
    const char *word = option_text(arguments, name, NULL);
    return word ? (unsigned)choice_position(declared_option(arguments, name).value, word) : 0;
}

Error *option_unsigned(const Arguments *arguments, const char *name, uint32_t least, uint32_t most,
                       uint32_t *number)
{
    const char *text = option_text(arguments, name, NULL);
    return text ? option_read_unsigned(name, text, least, most, number) : NULL;
}

Error *option_read_unsigned(const char *name, const char *text, uint32_t least, uint32_t most,
                            uint32_t *number)
{
    unsigned long long value = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || value < least || value > most)
        return error_usage("--%s takes a whole number from %" PRIu32 " to %" PRIu32 ", not '%s'",
                           name, least, most, text);
    *number = (uint32_t)value;
    return NULL;
}

static Error *option_with_unit(const Arguments *arguments, const char *name, double least,
                               double most, const char *unit, double *number)
{
    const char *text = option_text(arguments, name, NULL);
    if (!text)
        return NULL;
    char *end;
    double value = strtod(text, &end);
    if (end == text || (*end && strcmp(end, unit) != 0) || !(value >= least && value <= most))
        return error_usage("--%s takes a number from %.15g to %.15g, not '%s'", name, least, most,
                           text);
    *number = value;
    return NULL;
}

Error *option_real(const Arguments *arguments, const char *name, double least, double most,
                   double *number)
{
    return option_with_unit(arguments, name, least, most, "", number);
}

Error *option_percent(const Arguments *arguments, const char *name, double most, double *percent)
{
    return option_with_unit(arguments, name, 0, most, "%", percent);
}

const char *operand_at(const Arguments *arguments, size_t index)
{
    return index < arguments->operands.count ? arguments->operands.items[index] : NULL;
}
