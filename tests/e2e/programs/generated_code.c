/* Runs a loop in anonymous memory and names it in a perf map. Prints its PID, and with an argument
 * never ends. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
/* subs x0, x0, #1; b.ne .-4; ret */
static const unsigned code[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#else
/* dec %rdi; jnz .-3; ret */
static const unsigned char code[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#endif

int main(int count, char **words)
{
    (void)words;
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %zx hot loop 1\n", (unsigned long)page, sizeof code);
    fclose(map);
    printf("%d\n", getpid());
    fflush(stdout);

    void (*loop)(long);
    memcpy(&loop, &page, sizeof loop);
    loop(count > 1 ? -1 : 100000000);
    return 0;
}
