/* Everything that decides what a view shows. A shape names things by
 * text, so it applies to any profile. All zero is the default shape. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

enum {
    LIMIT_STEPS = 1000, /* with the patterns of --mine and --not-mine */
    LIMIT_FOCUS_STEPS = 32,
};

enum {
    INLINE_ON,
    INLINE_OFF
};
enum {
    SHAPE_NAMES_SHORT,
    SHAPE_NAMES_FULL,
    SHAPE_NAMES_RAW,
    SHAPE_NAMES_COUNT
};
enum {
    STACKS_REPAIRED,
    STACKS_RECORDED
};
enum {
    LIBRARY_SHOW,
    LIBRARY_FOLD
};
enum {
    RECURSION_KEEP,
    RECURSION_COLLAPSE
};
enum {
    WEIGHT_PERIOD,
    WEIGHT_SAMPLES
};
enum {
    GROUP_COMMAND,
    GROUP_NONE,
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_POOL, /* as by command, but names that differ only in their numbers go together */
    GROUP_COUNT
};
enum {
    CALL_SITES_MERGE,
    CALL_SITES_SPLIT
};
enum {
    IDLE_APART,
    IDLE_INCLUDE
};

typedef enum {
    STEP_FOCUS,  /* keep the samples that pass through it, and start the tree there */
    STEP_HIDE,   /* its time goes to its caller */
    STEP_DROP,   /* leave out the samples that pass through it */
    STEP_UNFOLD, /* show the library frames that its rows hide */
} StepAction;

typedef enum {
    TARGET_REGEX,
    TARGET_FUNCTION, /* a Label's `name` in any style, or its `key` */
    TARGET_MODULE,   /* a path or base name; not for STEP_UNFOLD */
} StepTarget;

typedef struct {
    StepAction action;
    StepTarget target;
    char *text;
} Step;

typedef VEC(char *) TextList;

/* Owns its texts. */
typedef struct {
    uint32_t inlining, names, stacks, library, recursion, weight, group, call_sites, idle;
    uint32_t critical_path;    /* if 1, the threads, processes and time range say where it ends */
    char *event;               /* NULL for the profile's main event */
    TextList columns;          /* each as typed, with its commas: see column_plan.h */
    char *sort_by;             /* a column's name, or NULL */
    TextList tags;             /* conditions, such as "fd=1": see tag_query.h */
    char *group_by, *weigh_by; /* keys of tags, or NULL */
    TextList threads, processes, recordings; /* each empty for all */
    uint64_t from, to;                       /* nanoseconds; `to` is 0 for the end */
    TextList mine, not_mine;                 /* regular expressions */
    VEC(Step) steps;                         /* oldest first */
    /* The keys of functions that folding leaves in sight, since someone asks about them. No option
     * sets or prints them. */
    TextList kept;
} Shape;

#define AUTO_SHAPE SCOPED(shape_free)

Shape shape_copy(const Shape *shape);

/* Leaves the default shape. */
void shape_free(Shape *shape);

void shape_clear_columns(Shape *shape);

/* Both copy the text. */
void shape_push_step(Shape *shape, StepAction action, StepTarget target, const char *text);
void text_list_add(TextList *list, const char *text);

void text_list_clear(TextList *list);

/* Removes the newest step. Returns false if there is none. */
bool shape_undo_step(Shape *shape);

/* Appends a step in words, for a breadcrumb: "focus merge", "hide module libc.so.6". */
void step_describe(const Step *step, Buffer *out);

static inline bool group_is_by_name(uint32_t group)
{
    return group == GROUP_COMMAND || group == GROUP_POOL;
}

static inline bool shape_has_range(const Shape *shape)
{
    return shape->from || shape->to;
}
