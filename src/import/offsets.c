#include "import/offsets.h"

#include "base/memory.h"
#include "import/module_warnings.h"
#include "import/passes.h"

static Binary *open_module(Profile *profile, Module *module, BinaryFinder *finder)
{
    BinaryRequest request = {
        .kind = module->kind, .path = module->path, .build_id = module->build_id};
    AUTO_FREE char *advice = NULL;
    Binary *binary = finder_open(finder, &request, &advice);
    module->advice = profile_text(profile, advice);
    if (binary) {
        module->addressing = ADDRESSING_ELF;
        module->architecture = binary_architecture(binary);
        binary_prefetch(binary);
    }
    return binary;
}

Error *offsets_name(ProfileBuilder *builder, BinaryFinder *finder, const ImportOptions *options,
                    const Progress *progress)
{
    Profile *profile = builder->profile;
    AUTO_FREE Binary **binaries = NEW_ARRAY(Binary *, profile->modules.count);
    EACH_ID (id, &profile->modules)
        if (profile->modules.items[id].addressing == ADDRESSING_OFFSET)
            binaries[id] = open_module(profile, &profile->modules.items[id], finder);
    bool has_binaries = false;
    VEC_EACH (location, &profile->locations) {
        Binary *binary = binaries[location->module];
        if (binary) {
            location->address = binary_address(binary, 0, location->address);
            location->frame = 0;
            has_binaries = true;
        }
    }
    if (has_binaries)
        return passes_run(builder, binaries, options, progress);
    module_warnings_add(profile);
    return NULL;
}
