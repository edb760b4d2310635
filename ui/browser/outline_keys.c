#include "ui/browser/outline_keys.h"

#include "ui/browser/cells.h"
#include "ui/widgets/list.h"

static void move(Outline *outline, int64_t distance)
{
    Row (*step)(Outline *, Row) = distance > 0 ? outline_next : outline_previous;
    int64_t moved = 0;
    for (Row row; moved < llabs(distance) && (row = step(outline, outline->cursor)) != ROW_NONE;
         moved++)
        outline->cursor = row;
    if (llabs(distance) == 1)
        outline->cursor_y += (int)(moved * distance);
    else
        outline->scrolling = SCROLL_FILL;
}

static void go_to_parent(Outline *outline)
{
    if (outline->cursor != outline_top(outline))
        outline_jump(outline, outline_parent(outline, outline->cursor));
}

static bool zoom_in(Outline *outline)
{
    NodeId node = outline->cursor = row_node(outline->cursor);
    if (node != outline_top(outline))
        vec_push(&outline->zooms, node);
    outline_set_open(outline, node, true);
    return true;
}

static bool zoom_out(Outline *outline)
{
    if (!outline->zooms.count)
        return false;
    outline->zooms.count--;
    outline->scrolling = SCROLL_CENTRE;
    return true;
}

static bool open_or_close(Outline *outline, Request request)
{
    NodeId node = row_node(outline->cursor);
    bool open = outline_is_open(outline, outline->cursor);
    if (request == REQUEST_EXPAND_ALL || request == REQUEST_COLLAPSE_ALL) {
        outline->cursor = node;
        outline_set_all_open(outline, node, request == REQUEST_EXPAND_ALL);
    } else if (request == REQUEST_RIGHT && open) {
        move(outline, 1);
    } else if (request == REQUEST_LEFT && !open) {
        go_to_parent(outline);
    } else if (open) {
        outline_set_open(outline, node, false);
    } else {
        outline_open_cursor(outline);
    }
    return true;
}

bool outline_handle(Outline *outline, Request request)
{
    switch (request) {
    case REQUEST_FIRST:
        outline->cursor = outline_top(outline);
        return true;
    case REQUEST_LAST:
        outline->cursor = outline_last_below(outline, outline_top(outline));
        outline->scrolling = SCROLL_FILL;
        return true;
    case REQUEST_PARENT:
        go_to_parent(outline);
        return true;
    case REQUEST_HOT_PATH:
        outline_jump(outline, hierarchy_hot_path(outline->tree, row_node(outline->cursor)));
        return true;
    case REQUEST_ZOOM:
        return zoom_in(outline);
    case REQUEST_BACK:
        return zoom_out(outline);
    case REQUEST_LEFT:
    case REQUEST_RIGHT:
    case REQUEST_OPEN:
    case REQUEST_MARK:
    case REQUEST_EXPAND_ALL:
    case REQUEST_COLLAPSE_ALL:
        return open_or_close(outline, request);
    default:
        break;
    }
    int64_t distance = list_distance(request, outline->height);
    if (distance)
        move(outline, distance);
    return distance || scroll_sideways(&outline->scroll, request);
}

bool outline_click(Browser *browser, void *state, int x, int y)
{
    (void)browser, (void)x;
    Outline *outline = state;
    y--; /* the headings */
    if (y < 0 || (size_t)y >= outline->rows.count)
        return false;
    bool again = outline->cursor == outline->rows.items[y];
    outline->cursor = outline->rows.items[y];
    outline->cursor_y = y;
    return again;
}
