/* An ELF file's debug sections in a form that any number of libdw handles can share: the file
 * itself, or an image in memory into which compressed sections are inflated once. */
#pragma once

#include "binary/dwarf.h"
#include "binary/elf_file.h"
#include "binary/finder.h"

typedef struct DebugImage DebugImage;

/* An image that can hold the DwarfParts given, or NULL. Inflates nothing yet. */
DebugImage *debug_image_new(BinaryFinder *finder, const ElfFile *file, unsigned parts);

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

/* Only once the finder's background work has ended. */
void debug_image_free(DebugImage *image);
