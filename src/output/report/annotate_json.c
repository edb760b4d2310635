#include "output/report/annotate.h"
#include "output/report/column_cells.h"
#include "output/report/types.h"

static void json_cost(Json *json, const Listing *listing, Cost cost)
{
    const Selection *selection = &listing->analysis->selection;
    json_amount(json, "self", selection, cost.self, cost_total(listing->cost));
    json_amount(json, "calls", selection, cost.calls, cost_total(listing->cost));
}

static void json_columns(Json *json, const Listing *listing, const Value *own)
{
    Values values = listed_values(own), wholes = listed_values(listing->values);
    column_cells_json(json, listing->analysis, &values, (Wholes){wholes.total, &wholes});
}

static void json_branches(Json *json, BranchCounts counts)
{
    if (!counts.taken)
        return;
    json_unsigned(json, "taken", counts.taken);
    json_unsigned(json, "mispredicted", counts.mispredicted);
}

static void json_access(Json *json, const Listing *listing, const ListedInstruction *instruction)
{
    const Annotations *rows = &listing->analysis->profile->annotations;
    const MemoryAccess *access = &rows->accesses.items[instruction->access];
    json_open_object(json, "access");
    json_string(json, "type", access->type ? rows->types.items[access->type].name : NULL);
    if (access->type) {
        json_unsigned(json, "offset", access->offset);
        json_string(json, "field", access->field);
    }
    json_amount(json, "charged", &listing->analysis->selection, instruction->charged,
                cost_total(listing->cost));
    json_close_object(json);
}

static void json_instruction(Json *json, const Listing *listing,
                             const ListedInstruction *instruction)
{
    json_open_object(json, NULL);
    json_address(json, "address", instruction->address);
    json_string(json, "text", instruction->text);
    json_cost(json, listing, instruction->cost);
    json_columns(json, listing, instruction->values);
    json_branches(json, instruction->branch);
    if (instruction->target)
        json_address(json, "target", instruction->target);
    if (instruction->target_name)
        json_string(json, "target_name", instruction->target_name);
    if (instruction->access)
        json_access(json, listing, instruction);
    json_open_array(json, "frames");
    SourcePlace place = instruction->place;
    for (const InlineCall *call = instruction->chain; call; call = call->outer) {
        json_open_object(json, NULL);
        json_string(json, "function", call->name);
        json_source_place(json, place);
        json_close_object(json);
        place = call->call;
    }
    json_close_array(json);
    json_close_object(json);
}

static void json_copies(Json *json, const Listing *listing)
{
    json_open_array(json, "copies");
    VEC_EACH (copy, &listing->copies) {
        const ListedInstruction *first = listing->instructions.items + copy->first;
        json_open_object(json, NULL);
        json_string(json, "host", copy->host->name);
        json_string(
            json, "module",
            listing->analysis->profile->modules.items[copy->count ? first->module : 0].path);
        json_bool(json, "complete", copy->has_code && !copy->excerpt);
        json_cost(json, listing, copy->cost);
        json_open_array(json, "instructions");
        for (uint32_t at = 0; at < copy->count; at++)
            json_instruction(json, listing, first + at);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
}

static void json_source(Json *json, const Listing *listing)
{
    json_open_array(json, "lines");
    VEC_EACH (line, &listing->lines) {
        json_open_object(json, NULL);
        json_source_place(json, line->place);
        json_string(json, "text", line->text);
        json_cost(json, listing, line->cost);
        json_columns(json, listing, line->values);
        json_branches(json, line->branches);
        json_close_object(json);
    }
    json_close_array(json);
}

void report_annotate_json(FILE *out, const Listing *listing, ListingShow show)
{
    Json json = {.out = out};
    json_open_object(&json, NULL);
    json_selection(&json, listing->analysis);
    json_string(&json, "function", listing->analysis->labels.items[listing->label].name);
    json_cost(&json, listing, listing->cost);
    json_columns(&json, listing, listing->values);
    json_open_array(&json, "notices");
    VEC_EACH (notice, &listing->notices)
        json_string(&json, NULL, *notice);
    json_close_array(&json);
    if (show != SHOW_INSTRUCTIONS)
        json_source(&json, listing);
    if (show != SHOW_SOURCE)
        json_copies(&json, listing);
    json_close_object(&json);
}
