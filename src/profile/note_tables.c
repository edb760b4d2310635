#include "profile/profile.h"
#include "profile/table.h"

const Table note_table = TABLE("note", Note, notes, LINES(Note, path), LINES(Note, text),
                               TEXT(Note, author), NUMBER(Note, created));

const Table bookmark_table =
    TABLE("bookmark", Bookmark, bookmarks, TEXT(Bookmark, name), TEXT(Bookmark, view),
          LINES(Bookmark, options), LINES(Bookmark, path), TEXT(Bookmark, author),
          NUMBER(Bookmark, created));

const Table *const note_tables[] = {&note_table, &bookmark_table, NULL};
