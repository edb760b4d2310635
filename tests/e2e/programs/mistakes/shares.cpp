#include "rounds.h"
#include <memory>
#include <pthread.h>

// Counts are atomic only in a program that has had a second thread.
static std::shared_ptr<int> make_limit()
{
    pthread_t thread;
    pthread_create(
        &thread, nullptr, [](void *none) { return none; }, nullptr);
    pthread_join(thread, nullptr);
    return std::make_shared<int>(7);
}

static const std::shared_ptr<int> limit = make_limit();

template <typename Pointer> NOINLINE void check(Pointer pointer)
{
    sink += *pointer;
}

NOINLINE static void planted()
{
    for (int turn = 0; turn < 200000; turn++)
        check<std::shared_ptr<int>>(limit); // mistake
}

NOINLINE static void repaired()
{
    for (int turn = 0; turn < 500000; turn++)
        check<const std::shared_ptr<int> &>(limit);
}

ROUNDS(planted, repaired)
