/* An ELF file's debug sections in a form that any number of libdw handles can share: the file
 * itself, or an image into which compressed sections are inflated once. */
#pragma once

#include "base/os/thread_pool.h"
#include "symbols/dwarf/section_cache.h"
#include "symbols/elf/elf_file.h"

#include <elfutils/libdw.h>

/* Sections to inflate. A reader must not touch those that it did not ask for. */
typedef enum {
    DWARF_UNITS = 1,     /* DIEs, strings, ranges and lines */
    DWARF_LOCATIONS = 2, /* location lists */
    DWARF_FRAMES = 4,    /* .debug_frame, for dwarf_getcfi; ask for it alone */
} DwarfParts;

/* What all images are loaded with. */
typedef struct {
    unsigned jobs;
    SectionCache cache;
    ThreadPool background;
} DebugLoader;

typedef struct DebugImage DebugImage;

/* An image that can hold the DwarfParts given, or NULL. Inflates nothing yet. */
DebugImage *debug_image_new(DebugLoader *loader, const ElfFile *file, unsigned parts);

/* Makes parts readable. False if a section is damaged or too big. Thread-safe. */
bool debug_image_load(DebugImage *image, unsigned parts);

/* A loaded section's contents, or nothing. */
Cursor debug_image_section(const DebugImage *image, const char *name);

typedef struct {
    Elf *elf;
    Dwarf *dwarf; /* NULL if libdw refuses the file */
} DwarfHandle;

DwarfHandle debug_image_open(const DebugImage *image);
void dwarf_handle_close(DwarfHandle *handle);

/* Only once the loader's background work has ended. */
void debug_image_free(DebugImage *image);
