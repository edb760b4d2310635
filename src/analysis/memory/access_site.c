#include "analysis/memory/access_site.h"

#include "analysis/listing/type_ranking.h"
#include "analysis/select/event.h"

#include <ctype.h>

static const Location *location_of(const Profile *profile, Id total)
{
    return &profile->locations
                .items[profile_sampled_location(profile, &profile->totals.items[total])];
}

Id access_of_total(const Analysis *analysis, const CodeStore *store, Id total)
{
    const Profile *profile = analysis->profile;
    const Location *location = location_of(profile, total);
    return code_store_charged(store, location->module, location->address,
                              event_is_exact(profile, profile->totals.items[total].event));
}

void access_append_name(const Profile *profile, Id access, Buffer *out)
{
    const MemoryAccess *row = &profile->annotations.accesses.items[access];
    const DataType *type = &profile->annotations.types.items[row->type];
    static const char arc[] = "ArcInner<";
    /* The field of a type without members is the name of a variable. */
    if (!type->fields.size && *row->field)
        buffer_add(out, row->field);
    else if (text_starts_with(type->name, arc) && text_ends_with(type->name, ">") &&
             text_starts_with(row->field, "data."))
        buffer_format(out, "%.*s%s", (int)(strlen(type->name) - sizeof arc),
                      type->name + strlen(arc), strchr(row->field, '.'));
    else
        buffer_format(out, "%s%s%s", type->name, *row->field ? "." : "", row->field);
}

void access_append_receiver(const Profile *profile, CodeStore *store, const CostSite *site,
                            Buffer *out)
{
    static const char *const methods[] = {".fetch_", ".load(", ".store(", ".swap(",
                                          ".compare_exchange"};
    const SourceExcerpt *source =
        code_store_source(store, site->module, profile->files.items[site->file].path);
    size_t index = source ? source_excerpt_search(source, site->line) : 0;
    if (!source || source->state >= SOURCE_NEWER || index == source->lines.count ||
        source->lines.items[index].number != site->line)
        return;
    const char *text = source->lines.items[index].text, *end = NULL;
    size_t calls = 0;
    for (size_t at = 0; at < COUNT_OF(methods); at++)
        for (const char *call = text; (call = strstr(call, methods[at])); call++, calls++)
            end = call;
    if (calls != 1)
        return;
    const char *start = end;
    while (start > text && (isalnum((uint8_t)start[-1]) || strchr("_.$", start[-1])))
        start--;
    if (isalpha((uint8_t)*start) && (start == text || start[-1] != '>'))
        buffer_append(out, start, (size_t)(end - start));
}

/* The innermost of the user's own frames, or without one the innermost of all. */
static Id access_frame(const Profile *profile, Id total)
{
    for (Id stack = profile->totals.items[total].stack; stack;
         stack = profile->stacks.items[stack].parent) {
        Id frame = profile->locations.items[profile->stacks.items[stack].location].frame;
        for (; frame; frame = profile->frames.items[frame].caller) {
            const Function *function =
                &profile->functions.items[profile->frames.items[frame].function];
            if (function->origin == ORIGIN_MINE && function->kind == FUNCTION_NAMED)
                return frame;
        }
    }
    return location_of(profile, total)->frame;
}

CostSite access_site(const Analysis *analysis, CodeStore *store, Id total)
{
    const Profile *profile = analysis->profile;
    Id own = access_frame(profile, total), access = access_of_total(analysis, store, total);
    const Frame *frame = &profile->frames.items[own];
    CostSite site = {.label = analysis->function_labels[frame->function],
                     .module = profile->functions.items[frame->function].module,
                     .file = frame->file,
                     .line = frame->line};
    const Location *sampled = location_of(profile, total);
    if (!access ||
        profile_physical_frame(profile, own) != profile_physical_frame(profile, sampled->frame))
        return site;

    SCOPED(arena_free) Arena names = {0};
    Touch touch = {.access = access, .location = (Id)(sampled - profile->locations.items)};
    AUTO_VEC FieldUses uses =
        layout_uses(&(TypeRanking){.analysis = analysis, .store = store}, &touch, 1, &names);
    Id file = code_store_file(store, uses.items->place.file);
    if (!file || !uses.items->place.line)
        return site;
    site.file = file;
    site.line = uses.items->place.line;
    if (strcmp(uses.items->function, analysis->labels.items[site.label].name) != 0)
        site.label = uses.items->host;
    return site;
}

void access_site_describe(const Analysis *analysis, const CostSite *site, const char *gap,
                          Buffer *out)
{
    const Profile *profile = analysis->profile;
    buffer_add(out, site->label ? analysis->labels.items[site->label].name : "[unknown]");
    if (site->file && site->line)
        buffer_format(out, "%s%s:%u", gap, path_base_name(profile->files.items[site->file].path),
                      site->line);
    else if (site->module)
        buffer_format(out, "%s%s", gap, path_base_name(profile->modules.items[site->module].path));
}

Amount touch_amount(const Analysis *analysis, const DataTouch *touch)
{
    Amount whole = analysis_amount(analysis, touch->total);
    if (touch->samples >= touch->out_of)
        return whole;
    double part = (double)touch->samples / (double)touch->out_of;
    return (Amount){(uint64_t)((double)whole.samples * part + 0.5),
                    (uint64_t)((double)whole.weight * part)};
}

bool access_is_in(const Analysis *analysis, Id total, LabelId function)
{
    const Profile *profile = analysis->profile;
    if (!function || analysis_leaf(analysis, total)->label == function)
        return true;
    for (Id frame = location_of(profile, total)->frame; frame;
         frame = profile->frames.items[frame].caller)
        if (analysis->function_labels[profile->frames.items[frame].function] == function)
            return true;
    return false;
}
