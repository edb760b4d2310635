#include "ui/widgets/pane.h"

#include "ui/widgets/dialog.h"
#include "ui/widgets/list.h"

void pane_show(Screen *screen, const char *title, const Document *document)
{
    static const Hint closing[] = {{REQUEST_QUIT, "close"}, {0}};
    static const Hint scrolling[] = {
        {REQUEST_QUIT, "close"}, {REQUEST_DOWN, "scroll"}, {REQUEST_MARK, "next page"}, {0}};
    AUTO_VEC Passages rows = {0};
    int wrapped_for = -1;
    for (int64_t top = 0;;) {
        Canvas canvas = screen_begin(screen);
        if (canvas.width != wrapped_for)
            document_wrap(document, canvas.width - 2, &rows);
        wrapped_for = canvas.width;
        bool fits = (int64_t)rows.count + DIALOG_FRAME_ROWS <= canvas.height;
        Canvas inside = dialog_draw(screen, canvas, title, rows.count, fits ? closing : scrolling);
        top = MAX(0, MIN(top, (int64_t)rows.count - inside.height));
        dialog_draw_position(inside, top, rows.count);
        for (int y = 0; y < inside.height; y++)
            passage_draw(&rows.items[top + y], pen_at(inside, 1, y));

        Action action = screen_wait(screen);
        if (dialog_is_dismissed(screen, action) || action.request == REQUEST_OPEN ||
            action.request == REQUEST_HELP)
            return;
        screen_handle(screen, action.request);
        top += list_distance(action.request == REQUEST_MARK ? REQUEST_PAGE_DOWN : action.request,
                             inside.height);
    }
}

void pane_show_text(Screen *screen, const char *title, const char *text)
{
    AUTO_DOCUMENT Document document = {0};
    document_text(&document, STYLE_PLAIN, text);
    pane_show(screen, title, &document);
}

static void list_key(Document *document, const Screen *screen, Request request)
{
    AUTO_BUFFER Buffer keys = {0};
    keymap_describe(&screen->config.keymap, request, &keys);
    document_entry(document, buffer_text(&keys), request_info(request)->help);
}

void pane_show_help(Screen *screen)
{
    static const Request essentials[] = {REQUEST_SUMMARY,   REQUEST_OPEN,    REQUEST_HOT_PATH,
                                         REQUEST_SEARCH,    REQUEST_PAGE,    REQUEST_ANNOTATE,
                                         REQUEST_NEXT_VIEW, REQUEST_LIBRARY, REQUEST_FOCUS,
                                         REQUEST_THREADS,   REQUEST_BACK,    REQUEST_QUIT};
    AUTO_DOCUMENT Document document = {0};
    document_heading(&document, "Start here");
    for (size_t at = 0; at < COUNT_OF(essentials); at++)
        list_key(&document, screen, essentials[at]);
    for (Request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++) {
        const RequestInfo *info = request_info(request);
        if (info->section)
            document_heading(&document, info->section);
        list_key(&document, screen, request);
    }
    pane_show(screen, "Keys", &document);
}
