#include "ui/widgets/prompt.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_PROMPT_LENGTH = 4096
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t step_back(const char *text, size_t at)
{
    while (at && continues_character(text[--at]))
        continue;
    return at;
}

static size_t step_forward(const char *text, size_t at)
{
    while (text[at] && continues_character(text[++at]))
        continue;
    return at;
}

static size_t word_start(const char *text, size_t at)
{
    while (at && text[at - 1] == ' ')
        at--;
    while (at && text[at - 1] != ' ')
        at--;
    return at;
}

/* Replaces the bytes from `from` up to `to` by a character, or by nothing if it is 0. */
static bool replace(LineEditor *editor, size_t from, size_t to, uint32_t character)
{
    AUTO_FREE char *rest = string_copy(buffer_text(&editor->text) + to);
    buffer_truncate(&editor->text, from);
    if (character)
        text_append_character(&editor->text, character);
    editor->caret = editor->text.length;
    buffer_add(&editor->text, rest);
    return character || from < to;
}

bool line_editor_press(LineEditor *editor, Key key)
{
    const char *text = buffer_text(&editor->text);
    size_t caret = editor->caret, length = editor->text.length;
    switch (key) {
    case BACKSPACE_KEY:
        return replace(editor, step_back(text, caret), caret, 0);
    case DELETE_KEY:
    case CONTROL_KEY('D'):
        return replace(editor, caret, step_forward(text, caret), 0);
    case CONTROL_KEY('W'):
        return replace(editor, word_start(text, caret), caret, 0);
    case CONTROL_KEY('U'):
        return replace(editor, 0, caret, 0);
    case CONTROL_KEY('K'):
        return replace(editor, caret, length, 0);
    case LEFT_KEY:
        editor->caret = step_back(text, caret);
        return false;
    case RIGHT_KEY:
        editor->caret = step_forward(text, caret);
        return false;
    case HOME_KEY:
    case CONTROL_KEY('A'):
        editor->caret = 0;
        return false;
    case END_KEY:
    case CONTROL_KEY('E'):
        editor->caret = length;
        return false;
    default:
        return key_is_text(key) && length < LIMIT_PROMPT_LENGTH &&
               replace(editor, caret, caret, key);
    }
}

static void draw(Canvas row, const char *label, const LineEditor *editor, const char *remark)
{
    canvas_fill(row, STYLE_PLAIN, " ");
    Pen pen = pen_at(row, 1, 0);
    pen_fitted(&pen, STYLE_KEY, label, row.width * 2 / 3, CUT_MIDDLE);
    Canvas field = canvas_part(row, pen.x, 0, row.width, 1);
    const char *text = buffer_text(&editor->text);
    int caret = (int)(text_width(text) - text_width(text + editor->caret));
    int scroll = MAX(0, caret + 2 - field.width);
    pen = pen_at(field, -scroll, 0);
    pen_text(&pen, STYLE_PLAIN, text);
    canvas_restyle(canvas_part(field, caret - scroll, 0, 1, 1), STYLE_CURSOR);
    pen.x += 2;
    if (remark && (int)text_width(remark) < pen_room(&pen))
        pen_right(&pen, STYLE_FILTER, remark, pen_room(&pen) - 1);
}

char *prompt_run(Screen *screen, Prompt prompt)
{
    LineEditor editor = {0};
    buffer_add(&editor.text, prompt.initial ? prompt.initial : "");
    editor.caret = editor.text.length;
    const char *remark = NULL;
    for (;;) {
        Canvas canvas = screen_begin(screen);
        draw(canvas_take_bottom(&canvas, 1), prompt.label, &editor, remark);
        Action action = screen_wait(screen);
        Key key = action.input.key;
        if (key == ENTER_KEY)
            return buffer_take(&editor.text);
        if (screen->hung_up || key == ESCAPE_KEY || key == CONTROL_KEY('C')) {
            buffer_free(&editor.text);
            return NULL;
        }
        if (!key_is_text(key))
            screen_handle(screen, action.request);
        if (line_editor_press(&editor, key) && prompt.changed)
            remark = prompt.changed(prompt.context, buffer_text(&editor.text));
    }
}

char *prompt_path(Screen *screen, const char *label, const char *initial)
{
    AUTO_FREE char *typed = prompt_run(screen, (Prompt){.label = label, .initial = initial});
    if (!typed || !*typed)
        return NULL;
    const char *home = text_starts_with(typed, "~/") ? getenv("HOME") : NULL;
    return string_format("%s%s", home ? home : "", typed + (home != NULL));
}
