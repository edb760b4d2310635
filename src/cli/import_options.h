/* The options of every command that may import a recording. */
#pragma once

#include "cli/command.h"
#include "import/options.h"

/* For Command.shared. It includes --force. */
extern const OptionGroup import_options;

/* The options need import_options_free on failure too. */
MUST_USE Error *import_options_from_arguments(const Arguments *arguments, ImportOptions *options);
