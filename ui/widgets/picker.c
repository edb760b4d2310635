#include "ui/widgets/picker.h"

#include "base/memory.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/list.h"
#include "ui/widgets/prompt.h"

#include <string.h>

void picker_add(Picker *picker, PickerItem item)
{
    item.label = arena_string(&picker->storage, item.label);
    item.remark = arena_string(&picker->storage, item.remark ? item.remark : "");
    vec_push(&picker->items, item);
}

static void draw_item(const Picker *picker, const PickerItem *item, Canvas row, bool selected)
{
    Pen pen = pen_at(row, 2, 0);
    const char *tick = item->ticked ? "[x] " : "[ ] ";
    pen_text(&pen, STYLE_KEY, picker->several ? tick : item->ticked ? "* " : "  ");
    if (picker->has_shares) {
        pen_percent(&pen, item->share);
        pen.x++;
        pen_bar(&pen, STYLE_BAR, item->share, 6);
        pen.x++;
    }
    int from = pen.x, remark = MIN((int)text_width(item->remark), pen_room(&pen) / 2);
    pen_fitted(&pen, STYLE_PLAIN, item->label, pen_room(&pen) - remark - 3, CUT_END);
    if (selected)
        list_draw_cursor(row, 0, from, pen.x);
    pen.x = row.width - remark - 1;
    pen_fitted(&pen, STYLE_FAINT, item->remark, remark, CUT_FRONT);
}

static Canvas draw(Screen *screen, const Picker *picker, List *list)
{
    Hint hints[6] = {{REQUEST_OPEN, "choose"}, {REQUEST_QUIT, "cancel"}, {REQUEST_SEARCH, "find"}};
    if (picker->several)
        hints[3] = (Hint){REQUEST_MARK, "tick several"};
    if (picker->can_remove)
        hints[3] = (Hint){REQUEST_REMOVE, "remove"};
    size_t count = picker->items.count;
    Canvas inside = dialog_draw(screen, screen_begin(screen), picker->title, count, hints);
    list_fit(list, count, inside.height);
    dialog_draw_position(inside, list->top, count);
    for (int y = 0; y < inside.height && list->top + y < count; y++)
        draw_item(picker, &picker->items.items[list->top + y],
                  canvas_part(inside, 0, y, inside.width, 1), list->top + y == list->cursor);
    return inside;
}

typedef struct {
    const Picker *picker;
    const char *text;
} Query;

static bool item_matches(const void *context, size_t row)
{
    const Query *query = context;
    const PickerItem *item = &query->picker->items.items[row];
    return strcasestr(item->label, query->text) || strcasestr(item->remark, query->text);
}

Request picker_run(Screen *screen, Picker *picker)
{
    List list = {.cursor = picker->cursor};
    AUTO_FREE char *sought = NULL;
    bool ticks_changed = false;
    while (picker->items.count) {
        Canvas inside = draw(screen, picker, &list);
        Action action = screen_wait(screen);
        if (dialog_is_dismissed(screen, action))
            break;
        Request request = action.request;
        if (action.input.kind == INPUT_CLICK &&
            list_click(&list, picker->items.count, action.input.y - inside.top))
            request = REQUEST_OPEN;
        picker->cursor = list.cursor;
        if (request == REQUEST_OPEN && picker->several && !ticks_changed)
            for (size_t row = 0; row < picker->items.count; row++)
                picker->items.items[row].ticked = row == list.cursor;
        if (request == REQUEST_OPEN || (request == REQUEST_REMOVE && picker->can_remove))
            return request;
        if (request == REQUEST_MARK && picker->several) {
            picker->items.items[list.cursor].ticked ^= true;
            ticks_changed = true;
            request = REQUEST_DOWN;
        }
        if (request == REQUEST_SEARCH) {
            free(sought);
            sought = prompt_run(screen, (Prompt){.label = "Find: "});
        }
        if (sought && (request == REQUEST_SEARCH || request == REQUEST_NEXT_MATCH))
            list_seek(&list, &list, picker->items.count, SEEK_NEXT, item_matches,
                      &(Query){picker, sought});
        list_move(&list, picker->items.count, request);
        screen_handle(screen, request);
    }
    return REQUEST_NONE;
}

int picker_choose(Screen *screen, const char *title, const char *const *labels, size_t count,
                  int present)
{
    AUTO_PICKER Picker picker = {.title = title, .cursor = (size_t)MAX(present, 0)};
    for (size_t at = 0; at < count; at++)
        picker_add(&picker, (PickerItem){.label = labels[at], .ticked = (int)at == present});
    return picker_run(screen, &picker) ? (int)picker.cursor : -1;
}

void picker_free(Picker *picker)
{
    vec_free(&picker->items);
    arena_free(&picker->storage);
}
