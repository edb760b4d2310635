// Three threads queue for a lock whose holder sleeps. Prints how long they waited, in seconds.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono;

struct Cache {
    duration<double> waited{};
    std::mutex mutex;
} cache;
std::vector<std::thread> threads;

[[gnu::noinline]] void look_up()
{
    auto start = steady_clock::now();
    std::lock_guard guard(cache.mutex); // waits for the cache
    cache.waited += steady_clock::now() - start;
}

// The release is a tail call.
[[gnu::noinline]] void flush()
{
    std::lock_guard guard(cache.mutex);
    for (int at = 0; at < 3; at++)
        threads.emplace_back(look_up);
    std::this_thread::sleep_for(500ms); // sleeps
}

int main()
{
    flush();
    for (auto &thread : threads)
        thread.join();
    std::printf("%f\n", cache.waited.count());
}
