#include "base/memory.h"
#include "base/os/file.h"
#include "tests/support/unit.h"
#include "ui/terminal/config.h"
#include "ui/widgets/prompt.h"

#include <stdlib.h>
#include <string.h>

static Error *parse(Config *config, const char *text)
{
    *config = config_default();
    return config_parse(config, "config", text, strlen(text));
}

TEST(no_default_key_is_lost_to_another_request)
{
    Keymap keymap = keymap_default();
    for (Request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++) {
        AUTO_BUFFER Buffer keys = {0};
        keymap_describe(&keymap, request, &keys);
        assert_string_equal(buffer_text(&keys), request_info(request)->keys);
    }
}

static char *read_manual(void)
{
    const char *source = getenv("STACKVIEW_SOURCE");
    AUTO_FREE char *path = string_format("%s/docs/browser.md", source ? source : ".");
    MappedFile file;
    assert_ok(file_map(path, &file));
    char *manual = string_copy_n((const char *)file.bytes, file.size);
    file_unmap(&file);
    return manual;
}

TEST(the_example_in_the_manual_is_accepted)
{
    AUTO_FREE char *manual = read_manual();
    const char *start = strstr(manual, "mouse = off");
    Config config = config_default();
    assert_ok(config_parse(&config, "example", start, strcspn(start, "`")));
    assert_int_equal(keymap_request(&config.keymap, CONTROL_KEY('N')), REQUEST_DOWN);
}

TEST(the_manual_lists_every_request_and_colour)
{
    AUTO_FREE char *manual = read_manual();
    for (Request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++) {
        const RequestInfo *info = request_info(request);
        const char *keys = strcmp(info->keys, "|") == 0 ? "\\|" : info->keys; /* in a table */
        AUTO_FREE char *row = string_format("| `%s` | %s | %s |", keys, info->help, info->name);
        if (!strstr(manual, row))
            fail_msg("docs/browser.md lacks the row %s", row);
    }
    for (Style style = 0; style < STYLE_COUNT; style++) {
        AUTO_FREE char *name = string_format("`%s`", style_name(style));
        if (!strstr(manual, name))
            fail_msg("docs/browser.md lacks the colour %s", name);
    }
}

TEST(a_file_rebinds_keys_and_recolours)
{
    Config config;
    assert_ok(parse(&config, "\ufeff# mine\r\nMouse = off\r\n\r\n[Keys]\r\n"
                             "down = n ctrl-n é # as in Emacs\r\ncommand = =\r\nzoom =\r\n"
                             "[colors]\r\nhot\u00a0= bold blue on 236"));
    assert_false(config.mouse);
    assert_int_equal(keymap_request(&config.keymap, 'n'), REQUEST_DOWN);
    assert_int_equal(keymap_request(&config.keymap, 14), REQUEST_DOWN);
    assert_int_equal(keymap_request(&config.keymap, 0xe9), REQUEST_DOWN);
    assert_int_equal(keymap_request(&config.keymap, '='), REQUEST_COMMAND);
    assert_int_equal(keymap_request(&config.keymap, 'j'), REQUEST_NONE);
    assert_int_equal(keymap_request(&config.keymap, 'z'), REQUEST_NONE);
    assert_string_equal(keymap_hint(&config.keymap, REQUEST_NEXT_MATCH).text, "(no key)");
    const Look *hot = &config.theme.looks[STYLE_HOT];
    assert_int_equal(hot->foreground, 4);
    assert_int_equal(hot->background, 236);
    assert_int_equal(hot->attributes, LOOK_BOLD);
}

TEST(mistakes_are_named_with_their_line)
{
    Config config;
    assert_fails(parse(&config, "\r\n[keys]\r\ndwon = j"), "config:3: no request is called 'dwon'");
    assert_fails(parse(&config, "[keys]\ndown = j,k"), "config:2: 'j,k' is not a key");
    assert_fails(parse(&config, "[keys]\ndown = a b c d e f g"), "at most 6");
    assert_fails(parse(&config, "[keys]\ndown j"), "config:2: expected NAME = VALUE");
    assert_fails(parse(&config, "[keys]\nzoom = #"), "config:2: a # starts a comment");
    assert_fails(parse(&config, "down = j"), "config:1: 'down' is not an option");
    assert_fails(parse(&config, "[key]"), "config:1: [key] is not a section");
    assert_fails(parse(&config, "mouse = maybe"), "'on' or 'off'");
    assert_fails(parse(&config, "[colours]\nhot = 256"), "'256' is not a colour");
    assert_fails(parse(&config, "[colours]\nhot = #ff0000"), "config:2: a # starts a comment");
    assert_fails(parse(&config, "[colours]\nhot = red blue"), "second colour");
    assert_fails(parse(&config, "[colours]\nhot = red on"), "must follow 'on'");
    assert_fails(config_parse(&config, "config",
                              "\xff\xfe"
                              "m\0o\0",
                              6),
                 "not UTF-8");
}

TEST(colours_fall_back_on_the_basic_eight)
{
    assert_int_equal(colour_basic(9), 1);
    assert_int_equal(colour_basic(196), 1);
    assert_int_equal(colour_basic(226), 3);
    assert_int_equal(colour_basic(51), 6);
    assert_int_equal(colour_basic(233), 0);
}

TEST(a_line_is_edited_by_characters)
{
    static const Key keys[] = {'a',           ' ', 0x65e5,   'c',        LEFT_KEY,
                               BACKSPACE_KEY, 'b', HOME_KEY, DELETE_KEY, 0xe9};
    LineEditor editor = {0};
    for (size_t at = 0; at < COUNT_OF(keys); at++)
        line_editor_press(&editor, keys[at]);
    assert_string_equal(buffer_text(&editor.text), "é bc");
    assert_false(line_editor_press(&editor, END_KEY));
    assert_true(line_editor_press(&editor, CONTROL_KEY('W')));
    assert_string_equal(buffer_text(&editor.text), "é ");
    buffer_free(&editor.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_default_key_is_lost_to_another_request),
        cmocka_unit_test(the_example_in_the_manual_is_accepted),
        cmocka_unit_test(the_manual_lists_every_request_and_colour),
        cmocka_unit_test(a_file_rebinds_keys_and_recolours),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(colours_fall_back_on_the_basic_eight),
        cmocka_unit_test(a_line_is_edited_by_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
