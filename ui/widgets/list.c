#include "ui/widgets/list.h"

int64_t list_distance(Request request, int height)
{
    int page = MAX(1, height - 1), half = MAX(1, height / 2);
    switch (request) {
    case REQUEST_UP:
        return -1;
    case REQUEST_DOWN:
        return 1;
    case REQUEST_PAGE_UP:
        return -page;
    case REQUEST_PAGE_DOWN:
        return page;
    case REQUEST_HALF_UP:
        return -half;
    case REQUEST_HALF_DOWN:
        return half;
    case REQUEST_FIRST:
        return -INT32_MAX;
    case REQUEST_LAST:
        return INT32_MAX;
    default:
        return 0;
    }
}

static size_t moved(size_t row, int64_t distance, size_t count)
{
    return (size_t)MAX(0, MIN((int64_t)row + distance, (int64_t)count - 1));
}

bool list_move(List *list, size_t count, Request request)
{
    int64_t distance = list_distance(request, list->height);
    list->cursor = moved(list->cursor, distance, count);
    if (distance < -1 || distance > 1)
        list->top = moved(list->top, distance, count);
    return distance != 0;
}

void list_fit(List *list, size_t count, int height)
{
    size_t rows = (size_t)MAX(height, 1);
    if (!list->height && list->cursor >= rows)
        list->top = list->cursor - rows / 2;
    list->height = height;
    list->cursor = moved(list->cursor, 0, count);
    list->top = MIN(list->top, count > rows ? count - rows : 0);
    list->top = MIN(list->top, list->cursor);
    if (list->cursor >= list->top + rows)
        list->top = list->cursor + 1 - rows;
}

void list_jump(List *list, size_t row)
{
    list->cursor = row;
    if (list->height && (row < list->top || row >= list->top + list->height))
        list->top = row - MIN(row, (size_t)list->height / 2);
}

bool list_click(List *list, size_t count, int y)
{
    if (y < 0 || y >= list->height || list->top + y >= count)
        return false;
    bool again = list->cursor == list->top + y;
    list->cursor = list->top + y;
    return again;
}

bool list_seek(List *list, List *before, size_t count, Seek seek,
               bool (*matches)(const void *context, size_t row), const void *context)
{
    if (seek == SEEK_BEGIN)
        *before = *list;
    if (seek == SEEK_BEST || seek == SEEK_CANCEL)
        *list = *before;
    size_t start = seek == SEEK_BEST ? count - 1 : list->cursor;
    for (size_t step = 1; seek != SEEK_BEGIN && seek != SEEK_CANCEL && step <= count; step++) {
        size_t row = (start + (seek == SEEK_PREVIOUS ? count - step : step)) % count;
        if (matches(context, row)) {
            list_jump(list, row);
            return true;
        }
    }
    return false;
}

void list_draw_cursor(Canvas canvas, int y, int from, int to)
{
    pen_text(&(Pen){canvas, 0, y}, STYLE_PLAIN, ">");
    canvas_restyle(canvas_part(canvas, from, y, to - from, 1), STYLE_CURSOR);
}
