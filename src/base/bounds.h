/* Limits that more than one folder enforces. docs/limits.md lists them all. */
#pragma once

enum {
    LIMIT_STACK_DEPTH = 16384,  /* physical frames in one stack */
    LIMIT_INLINE_DEPTH = 1024,  /* frames at one address */
    LIMIT_NAME_LENGTH = 262144, /* bytes in a name or a path */
    LIMIT_TABLE_ROWS = 1 << 28, /* rows in any table but `sample` */
};
