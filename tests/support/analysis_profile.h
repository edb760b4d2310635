/* Profiles for tests, written as text. */
#pragma once

#include "profile/profile.h"

/* One stack a line, outermost frame first: "main;work;leaf 6". After the count of samples may come
 *   weight=N   of each sample (default 1000)
 *   time=N     of the first sample, in nanoseconds; the others follow at intervals of their weight
 *              (default: right after the previous line's)
 *   thread=NAME  tid=N  pid=N  (default "app"; TIDs from 100 by first sight; PID 100; TID 0 idles)
 *   event=NAME (default "cpu-clock"; that and "off-cpu" are in nanoseconds)
 * A frame is NAME[@MODULE][:LINE], in module "app" by default, after any of these signs:
 *   +  inlined into the frame before it
 *   ~  library code
 *   ?  not recorded: a repair puts it back, as a tail call
 *   !  reached by an impossible edge
 *   ^  a skid: the repair drops one recorded frame before it for each ^
 * "[truncated]" as the first frame cuts the stack, and "0x1f@MODULE" has no symbol. A function's
 * file is MODULE.c, and its key is its name up to any '<'.
 *
 * The profile has a store in memory, for samples, notes and bookmarks. The caller frees it. */
Profile *profile_from_text(const char *text);
