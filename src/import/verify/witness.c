#include "import/verify/witness.h"

/* A pointer with more targets than this tells nothing about any one sample. */
enum {
    WITNESS_LIMIT = 256
};

void witnesses_note(Witnesses *witnesses, CodeGraph *graph, Id caller, Routine *callee,
                    bool has_skipped)
{
    uint64_t key = map_pair(caller, callee->number << 1 | has_skipped);
    uint32_t fresh = (uint32_t)witnesses->noted.count + 1;
    if (map_get_or_put(&witnesses->noted, key, fresh) != fresh)
        return;
    callee->is_seen = true;
    if (!callee->is_seen_called && !has_skipped) {
        StackPlace place = stack_place(graph, caller);
        const Routine *destination = destination_before(graph, &place);
        callee->is_seen_called =
            destination == callee ||
            (destination && destination->kind != ROUTINE_CODE && destination != &graph->pointer);
    }
    uint32_t number =
        map_get_or_put(&witnesses->numbers, caller, (uint32_t)witnesses->lists.count + 1);
    if (number > witnesses->lists.count)
        vec_push(&witnesses->lists, (Seen){0});
    Seen *seen = &witnesses->lists.items[number - 1];
    vec_push(has_skipped ? &seen->further : &seen->next, callee);
}

Seen witnesses_below(const Witnesses *witnesses, Id caller)
{
    uint32_t number = map_get(&witnesses->numbers, caller);
    Seen seen = number ? witnesses->lists.items[number - 1] : (Seen){0};
    return seen.next.count + seen.further.count > WITNESS_LIMIT ? (Seen){0} : seen;
}

void witnesses_free(Witnesses *witnesses)
{
    VEC_EACH (seen, &witnesses->lists) {
        vec_free(&seen->next);
        vec_free(&seen->further);
    }
    vec_free(&witnesses->lists);
    map_free(&witnesses->noted);
    map_free(&witnesses->numbers);
}
