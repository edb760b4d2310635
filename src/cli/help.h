/* The texts that describe the command line. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

#include <stdio.h>

extern const char program_summary[];
extern const char program_default[]; /* what happens without a command */
extern const char repeating_options[];
extern const OptionGroup program_options;

/* Appends "stackview NAME [OPTION]... OPERANDS". */
void append_usage(Buffer *out, const Command *command);

void print_program_help(FILE *out);
void print_command_help(FILE *out, const Command *command);

/* In roff. */
void print_man_page(FILE *out);

void print_bash_completion(FILE *out);
void print_zsh_completion(FILE *out);
void print_fish_completion(FILE *out);
