/* The facts of about.h, and notes, as text. */
#pragma once

#include "profile/profile.h"

/* Appends all of it as lines of safe text, with the warnings, notes and bookmarks. */
MUST_USE Error *about_text(Profile *profile, Buffer *out);

/* "2026-03-01T12:00:00Z", or "" for 0. */
NumberText date_text(uint64_t seconds);

/* Appends a note's author, date and text, each line after `indent`. */
void note_describe(const Note *note, const char *indent, Buffer *out);
