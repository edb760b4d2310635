#include "output/report/markdown.h"

#include "base/memory.h"

#include <string.h>

void markdown_block(FILE *out, const char *language, const char *text)
{
    size_t length = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    AUTO_FREE char *fence = memset(NEW_ARRAY(char, length + 1), '`', length);
    fprintf(out, "\n%s%s\n%s%s\n", fence, language, text, fence);
}

void markdown_command(FILE *out, const char *command)
{
    AUTO_FREE char *line = string_format("%s\n", command);
    fputs("\nTo reproduce:\n", out);
    markdown_block(out, "sh", line);
}

void capture_start(Capture *capture)
{
    capture->stream = open_memstream(&capture->text, &capture->size);
    if (!capture->stream)
        memory_exhausted();
}

char *capture_end(Capture *capture)
{
    if (ferror(capture->stream) || fclose(capture->stream) != 0)
        memory_exhausted();
    return capture->text;
}
