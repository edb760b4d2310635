#include "analysis/diff/counterpart.h"

#include "analysis/diff/fingerprint.h"
#include "base/memory.h"
#include "names/brackets.h"

#include <math.h>

enum {
    LIMIT_ALIGNED = 256, /* namesakes on one side; more are paired by key alone */
    LEAST_TELLING_INSTRUCTIONS = 12,
};

static const double light_share = 0.005;

/* A definition with samples, and all its instantiations. */
typedef struct Member {
    const char *key;
    uint64_t family;  /* the hash of what no edit elsewhere changes in the key */
    bool is_numbered; /* or has a type parameter: its key may be another's after an edit */
    bool is_mine, is_rebuilt;
    Id function, location; /* the heaviest place that it is sampled at or calls from */
    uint64_t location_samples;
    double share;
    uint64_t bucket; /* of the pass that is under way */
    struct Member *partner;
} Member;

typedef VEC(Member *) Members;

typedef struct {
    Profile *profile;
    bool is_old;
    CodeStore *store; /* NULL if it cannot be read */
    VEC(Member) members;
    uint32_t *numbers; /* by function: 1 + the index of its member, or 0 */
} Side;

/* Rust's {closure#1}, C++'s {lambda#1} and $_1, Go's main.func1.2 and Java's lambda$main$1. */
static bool ordinal_follows(Span before)
{
    static const char *const marks[] = {"#", "$", "$_", ".func", ".func.", ".gowrap", ".deferwrap"};
    for (size_t at = 0; at < COUNT_OF(marks); at++)
        if (span_ends(before, marks[at]))
            return true;
    return false;
}

/* In a Rust impl, a capitalised name without a path is a type parameter. */
static void append_family(Buffer *out, const char *key)
{
    bool has_impl = key[0] == '<' || strstr(key, "<impl ");
    for (Span rest = span_of(key); rest.start < rest.end;) {
        Span word = {rest.start, span_word_end(rest)};
        if (is_digit(*rest.start) && out->length &&
            ordinal_follows((Span){out->data, out->data + out->length})) {
            rest.start += strspn(rest.start, "0123456789");
        } else if (has_impl && is_upper(*rest.start) && rest.start > key &&
                   strchr("<&[( ", rest.start[-1]) && *word.end != ':') {
            rest.start = word.end;
        } else {
            buffer_add_char(out, *rest.start++);
        }
    }
}

/* Line tables name a closure without its function, and gcc an inlined lambda without a number. */
static bool needs_place(const Function *function)
{
    return function->line && (function->key[0] == '{' || text_ends_with(function->key, "{lambda}"));
}

static bool has_build(const Interner *builds, const Module *module)
{
    return *module->build_id && interner_find(builds, module->build_id, strlen(module->build_id));
}

static Member member_of(const Profile *profile, const Function *function, const Interner *builds)
{
    AUTO_BUFFER Buffer family = {0};
    append_family(&family, function->key);
    bool is_numbered = strcmp(buffer_text(&family), function->key) != 0;
    if (function->key[0] == '{')
        buffer_add(&family, path_base_name(profile->files.items[function->file].path));
    return (Member){function->key, hash_bytes(buffer_text(&family), family.length), is_numbered,
                    function->origin == ORIGIN_MINE,
                    .is_rebuilt = !has_build(builds, &profile->modules.items[function->module])};
}

static void list_members(Side *side, const Profile *other)
{
    const Profile *profile = side->profile;
    Interner builds = {0}, identities = {0};
    EACH_ID (id, &other->modules)
        interner_add_string(&builds, other->modules.items[id].build_id, NULL);
    side->numbers = NEW_ARRAY(uint32_t, profile->functions.count);
    AUTO_BUFFER Buffer identity = {0};
    EACH_ID (id, &profile->functions) {
        const Function *function = &profile->functions.items[id];
        if (function->kind != FUNCTION_NAMED)
            continue;
        buffer_truncate(&identity, 0);
        buffer_add(&identity, function->key);
        if (needs_place(function))
            buffer_format(&identity, "\n%u:%u", function->file, function->line);
        bool is_new;
        side->numbers[id] = interner_add_string(&identities, buffer_text(&identity), &is_new);
        if (is_new) {
            vec_push(&side->members, member_of(profile, function, &builds));
            vec_last(&side->members).function = id;
        }
    }
    interner_free(&builds);
    interner_free(&identities);
}

static void weigh_members(Side *side)
{
    const Profile *profile = side->profile;
    AUTO_FREE uint64_t *by_stack = NEW_ARRAY(uint64_t, profile->stacks.count);
    AUTO_FREE uint64_t *by_location = NEW_ARRAY(uint64_t, profile->locations.count);
    EACH_ID (id, &profile->totals)
        by_stack[profile->totals.items[id].stack] += profile->totals.items[id].samples;
    for (size_t id = profile->stacks.count - 1; id > 0; id--) {
        by_stack[profile->stacks.items[id].parent] += by_stack[id];
        by_location[profile->stacks.items[id].location] += by_stack[id];
    }
    EACH_ID (id, &profile->locations) {
        const Frame *frames = profile->frames.items;
        for (Id frame = profile->locations.items[id].frame; frame; frame = frames[frame].caller) {
            uint32_t number = side->numbers[frames[frame].function];
            if (!number || !by_location[id])
                continue;
            Member *member = &side->members.items[number - 1];
            member->share += (double)by_location[id] / (double)MAX(by_stack[0], 1);
            if (by_location[id] > member->location_samples) {
                member->location_samples = by_location[id];
                member->location = id;
                member->function = frames[frame].function;
            }
        }
    }
}

static void pair(Member *old, Member *new)
{
    old->partner = new;
    new->partner = old;
}

typedef struct {
    Member **items;
    size_t count;
} Run;

static void pair_equal_keys(Run old, Run new)
{
    for (size_t from = 0, to = 0; from < old.count && to < new.count;) {
        int order = strverscmp(old.items[from]->key, new.items[to]->key);
        if (!order)
            pair(old.items[from], new.items[to]);
        from += order <= 0;
        to += order >= 0;
    }
}

/* A light member may be sampled on one side only, and so make the keys agree by chance. */
static bool keys_agree(Run old, Run new)
{
    if (old.count != new.count)
        return false;
    for (size_t at = 0; at < old.count; at++)
        if (strcmp(old.items[at]->key, new.items[at]->key) != 0 ||
            MIN(old.items[at]->share, new.items[at]->share) < light_share)
            return false;
    return true;
}

static const double slight = 1e-9;

static double cost_of_pair(const Member *old, const Member *new)
{
    return fabs(old->share - new->share) + (strcmp(old->key, new->key) != 0 ? slight : 0);
}

/* More than its share, so that heavy members are paired even if their shares have changed much. */
static double cost_alone(const Member *member)
{
    return 4 * member->share + slight;
}

/* Pairs members that no evidence tells apart, keeping their order. Either side may have sampled
 * light ones that the other missed, so the shares decide which stay alone. */
static void align(Run old, Run new)
{
    if (keys_agree(old, new) || MAX(old.count, new.count) > LIMIT_ALIGNED) {
        pair_equal_keys(old, new);
        return;
    }
    enum {
        PAIR,
        SKIP_OLD,
        SKIP_NEW
    };
    size_t width = new.count + 1, cells = (old.count + 1) * width;
    AUTO_FREE double *costs = NEW_ARRAY(double, cells);
    AUTO_FREE uint8_t *moves = NEW_ARRAY(uint8_t, cells);
    for (size_t cell = cells - 1; cell--;) {
        size_t from = cell / width, to = cell % width;
        double choices[] = {INFINITY, INFINITY, INFINITY};
        if (from < old.count && to < new.count)
            choices[PAIR] = cost_of_pair(old.items[from], new.items[to]) + costs[cell + width + 1];
        if (from < old.count)
            choices[SKIP_OLD] = cost_alone(old.items[from]) + costs[cell + width];
        if (to < new.count)
            choices[SKIP_NEW] = cost_alone(new.items[to]) + costs[cell + 1];
        for (int move = SKIP_OLD; move <= SKIP_NEW; move++)
            if (choices[move] < choices[moves[cell]])
                moves[cell] = (uint8_t)move;
        costs[cell] = choices[moves[cell]];
    }
    for (size_t from = 0, to = 0; from < old.count && to < new.count;) {
        uint8_t move = moves[from * width + to];
        if (move == PAIR)
            pair(old.items[from], new.items[to]);
        from += move != SKIP_NEW;
        to += move != SKIP_OLD;
    }
}

/* In order of trust. Only the last three look beyond a family. */
typedef enum {
    BY_KEY, /* where no edit of the user's can have given it to another */
    BY_SOURCE,
    BY_CODE,
    BY_FIRST_LINE,
    BY_ORDER,
    BY_PLAIN_NAME, /* gcc leaves out the parameters of a static function that it always inlines */
    RENAMED_BY_SOURCE,
    RENAMED_BY_CODE,
    PASS_COUNT,
} Pass;

/* Members of equal buckets may be paired, and those of bucket 0 sit the pass out. */
static uint64_t bucket_of(const Side *side, const Member *member, Pass pass)
{
    bool is_exposed = member->is_numbered && member->is_mine && member->is_rebuilt;
    if (pass == BY_KEY)
        return is_exposed ? 0 : hash_bytes(member->key, strlen(member->key)) | 1;
    if (pass == BY_ORDER)
        return is_exposed ? member->family | 1 : 0;
    if (!member->is_rebuilt)
        return 0;
    if (pass == BY_PLAIN_NAME) {
        size_t length = strcspn(member->key, "(");
        bool has_parameters = member->key[length];
        return hash_bytes(member->key, length) << 2 | (has_parameters == side->is_old ? 1 : 2);
    }
    bool is_renamed = pass > BY_ORDER;
    if (!side->store || !member->location ||
        (is_renamed ? member->share < light_share : !member->is_numbered))
        return 0;
    uint64_t print = 0;
    if (pass == BY_CODE || pass == RENAMED_BY_CODE)
        print = fingerprint_code(side->store, side->profile, member->function, member->location,
                                 is_renamed ? LEAST_TELLING_INSTRUCTIONS : 1);
    else if (member->is_mine)
        print =
            fingerprint_source(side->store, side->profile, member->function, pass == BY_FIRST_LINE);
    return print && !is_renamed ? (print ^ member->family) | 1 : print;
}

static int compare_members(const void *left, const void *right)
{
    const Member *a = *(Member *const *)left, *b = *(Member *const *)right;
    int order = a->bucket != b->bucket ? COMPARE(a->bucket, b->bucket) : strverscmp(a->key, b->key);
    return order ? order : COMPARE(a, b);
}

static Members sorted_for(Side *side, Pass pass)
{
    Members members = {0};
    VEC_EACH (member, &side->members)
        if (!member->partner && (member->bucket = bucket_of(side, member, pass)))
            vec_push(&members, member);
    vec_sort(&members, compare_members);
    return members;
}

static Run take_run(const Members *members, size_t *at, uint64_t bucket)
{
    Run run = {members->items + *at, 0};
    for (; *at < members->count && members->items[*at]->bucket == bucket; ++*at)
        run.count++;
    return run;
}

static void run_pass(Side *old, Side *new, Pass pass)
{
    AUTO_VEC Members before = sorted_for(old, pass);
    AUTO_VEC Members after = sorted_for(new, pass);
    for (size_t from = 0, to = 0; from < before.count && to < after.count;) {
        uint64_t bucket = MIN(before.items[from]->bucket, after.items[to]->bucket);
        Run olds = take_run(&before, &from, bucket);
        align(olds, take_run(&after, &to, bucket));
    }
}

/* A closure's short name holds its line, so that is taken over too, and its body moves along. */
static void take_names(Profile *profile, Function *function, const Function *counterpart)
{
    if (strcmp(function->key, counterpart->key) != 0) {
        function->key = profile_text(profile, counterpart->key);
        function->name = profile_text(profile, counterpart->name);
        function->raw = profile_text(profile, counterpart->raw);
    }
    if (function->line && counterpart->line && text_ends_with(function->key, "}") &&
        !needs_place(function))
        function->line = counterpart->line;
}

static void set_apart(Profile *profile, Function *function)
{
    AUTO_FREE char *key = string_format("%s (old)", function->key);
    function->key = function->name = function->raw = profile_text(profile, key);
}

static void rename_old(const Side *old, const Side *new)
{
    Profile *profile = old->profile;
    Interner taken = {0};
    VEC_EACH (member, &new->members)
        if (member->partner && strcmp(member->partner->key, member->key) != 0)
            interner_add_string(&taken, member->key, NULL);
    AUTO_FREE uint32_t *lines = NEW_ARRAY(uint32_t, profile->functions.count);
    EACH_ID (id, &profile->functions) {
        Function *function = &profile->functions.items[id];
        lines[id] = function->line;
        const Member *member = old->numbers[id] ? &old->members.items[old->numbers[id] - 1] : NULL;
        if (!member || !member->is_rebuilt)
            continue;
        if (member->partner)
            take_names(profile, function,
                       &new->profile->functions.items[member->partner->function]);
        else if (!needs_place(function) && interner_find(&taken, member->key, strlen(member->key)))
            set_apart(profile, function);
    }
    VEC_EACH (frame, &profile->frames) {
        const Function *function = &profile->functions.items[frame->function];
        if (frame->file == function->file && frame->line >= lines[frame->function])
            frame->line += function->line - lines[frame->function];
    }
    interner_free(&taken);
}

static void side_free(Side *side)
{
    code_store_free(side->store);
    vec_free(&side->members);
    free(side->numbers);
}

void counterparts_share_keys(Profile *old, Profile *new)
{
    SCOPED(side_free) Side before = {.profile = old, .is_old = true}, after = {.profile = new};
    Side *const sides[] = {&before, &after};
    for (size_t at = 0; at < COUNT_OF(sides); at++) {
        list_members(sides[at], sides[!at]->profile);
        weigh_members(sides[at]);
        /* Damaged annotations leave less evidence, and are no reason to refuse a diff. */
        error_free(code_store_open(sides[at]->profile, &sides[at]->store));
    }
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        run_pass(&before, &after, pass);
    rename_old(&before, &after);
}
