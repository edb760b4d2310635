// As known_waits.c, with the standard library's locks.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

using namespace std::chrono;

namespace shop
{
std::mutex cache_mu;
struct Server {
    long hits = 0;
    std::mutex queue_mu;
    std::condition_variable filled;
    std::shared_mutex index;
    bool is_filled = false;
} server;
} // namespace shop
using shop::server;

[[gnu::noinline]] void wait_global()
{
    std::lock_guard guard(shop::cache_mu);
}

[[gnu::noinline]] void wait_reader()
{
    std::shared_lock guard(server.index);
}

[[gnu::noinline]] void wait_condition()
{
    std::unique_lock guard(server.queue_mu);
    server.filled.wait(guard, [] { return server.is_filled; });
}

[[gnu::noinline]] void wait_sleep()
{
    std::this_thread::sleep_for(300ms);
}

std::thread start(const char *name, void (*run)())
{
    return std::thread([=, created = steady_clock::now()] {
        pthread_setname_np(pthread_self(), name);
        auto began = steady_clock::now();
        run();
        auto end = steady_clock::now();
        std::printf("%s %d %f %f\n", name, gettid(), duration<double>(end - began).count(),
                    duration<double>(end - created).count());
    });
}

[[gnu::noinline]] void release_all()
{
    shop::cache_mu.unlock();
    server.index.unlock();
    server.queue_mu.lock();
    server.is_filled = true;
    server.queue_mu.unlock();
    server.filled.notify_one();
    server.hits++;
}

int main()
{
    shop::cache_mu.lock();
    server.index.lock();
    std::thread threads[] = {start("global", wait_global), start("reader", wait_reader),
                             start("condition", wait_condition), start("sleep", wait_sleep)};
    std::this_thread::sleep_for(600ms);
    release_all();
    for (auto &thread : threads)
        thread.join();
}
