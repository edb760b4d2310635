/* Calls and jumps through pointers, for test_true_calls.py, which writes stacks through this code.
 */
#define KEPT __attribute__((noipa))
#define FRAMELESS __attribute__((noipa, optimize("omit-frame-pointer")))

typedef void Function(void);
typedef struct {
    long size;
    Function *method;
} Table;

volatile int sink;
Function *volatile hook;

KEPT void leaf(void)
{
    sink++;
}

/* No pointer leads here, but two do to functions that jump here. */
KEPT void shared(void)
{
    leaf();
    sink++;
}

KEPT void first(void)
{
    sink = 1;
    shared();
}

KEPT void second(void)
{
    sink = 2;
    shared();
}

/* Pointers lead to both of these. */
KEPT void inner(void)
{
    leaf();
    sink += 2;
}

KEPT void outer(void)
{
    sink = 3;
    inner();
}

KEPT void call_hook(void)
{
    hook();
    sink++;
}

KEPT void call_argument(Function *function)
{
    function();
    sink++;
}

KEPT void pass_on(Function *function)
{
    call_argument(function);
    sink++;
}

KEPT void pass_second(void)
{
    pass_on(second);
    sink++;
}

KEPT void call_method(const Table *table)
{
    table->method();
    sink++;
}

static const Table outer_table = {1, outer}, inner_table = {2, inner};

KEPT void pass_outer(void)
{
    call_method(&outer_table);
    sink++;
}

KEPT void pass_inner(void)
{
    call_method(&inner_table);
    sink++;
}

KEPT void by_name(void)
{
    leaf();
    sink += 3;
}

KEPT void choose(int by_hook)
{
    if (by_hook)
        hook();
    else
        by_name();
}

KEPT void report(void)
{
    sink += 4;
}

FRAMELESS __attribute__((noreturn)) void give_up(void)
{
    report();
    __builtin_trap();
}

KEPT void guarded(void)
{
    if (sink < 0)
        give_up();
    hook();
    sink++;
}

/* Both of the inlined functions lead on to the leaf. */
static inline __attribute__((always_inline)) void left(void)
{
    leaf();
    sink += 5;
}

static inline __attribute__((always_inline)) void right(void)
{
    leaf();
    sink += 6;
}

KEPT void both(void)
{
    left();
    right();
}

int main(int count, char **arguments)
{
    hook = arguments[1] ? first : second;
    call_hook();
    pass_second();
    pass_outer();
    pass_inner();
    choose(count);
    guarded();
    both();
    return sink;
}
