/* Touches a known number of fresh pages of each kind, each kind in a function of its own. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    MOST = 64 * 4096
};

_Alignas(4096) char ledger[MOST];

#define TOUCHER(name, pages)                                                                       \
    __attribute__((noinline)) static void name(volatile char *start)                               \
    {                                                                                              \
        for (int page = 0; page < (pages); page++)                                                 \
            start[page * 4096] = 1;                                                                \
    }

TOUCHER(touch_global, 10)
TOUCHER(touch_heap, 20)
TOUCHER(touch_anonymous, 30)
TOUCHER(touch_stack, 40)
TOUCHER(touch_file, 5)

int main(int count, char **arguments)
{
    char deep[MOST];
    int file = open(arguments[count - 1], O_RDONLY);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    touch_global(ledger + 4096);
    sbrk(4096);
    touch_heap((char *)sbrk(MOST) + 4096);
    touch_anonymous(mmap(NULL, MOST, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    touch_stack(deep + 4096);
    touch_file(mmap(NULL, MOST, PROT_WRITE, MAP_PRIVATE, file, 0));
    return 0;
}
