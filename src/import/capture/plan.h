/* Which functions to keep, and how much of each. */
#pragma once

#include "import/capture/capture.h"
#include "import/dataflow/access.h"

typedef enum {
    KEEP_WHOLE,
    KEEP_EXCERPT, /* the code around its samples */
    KEEP_NOTHING, /* it is only a caller */
} Keeping;

/* The hits within one symbol. */
typedef struct {
    Id module;
    size_t first_hit, hit_count; /* among the module's */
    AddressRange symbol;         /* empty if there is none */
    uint64_t self, calls;
    Keeping keeping;
} HitSymbol;

typedef struct {
    VEC(HitVec) hits; /* by module, each in order of address */
    uint64_t samples;
    VEC(HitSymbol) sites; /* in order of module and address */
} Plan;

Plan plan_make(const Profile *profile, Binary *const *binaries, const CaptureOptions *options);
void plan_free(Plan *plan);

/* The index of the first hit at or after the address. */
size_t hits_search(const HitVec *hits, uint64_t address);
