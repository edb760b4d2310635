// Serves requests on two threads for two seconds, while a third saves their sessions. It waits
// more than it should, and stalls once: docs/recipes.md finds out why.
#include <atomic>
#include <chrono>
#include <mutex>
#include <pthread.h>
#include <random>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

std::mutex sessions_lock;
std::vector<unsigned> sessions(1000);
unsigned index_checksum;
std::atomic<bool> stopping;

void handle_request(std::mt19937 &random)
{
    random.discard(100000);
    std::lock_guard<std::mutex> guard(sessions_lock);
    sessions[random() % sessions.size()] = random();
}

void serve()
{
    pthread_setname_np(pthread_self(), "server");
    std::mt19937 random(1);
    while (!stopping) {
        handle_request(random);
        std::this_thread::sleep_for(1ms);
    }
}

void save_sessions()
{
    std::lock_guard<std::mutex> guard(sessions_lock);
    std::this_thread::sleep_for(30ms); // stands for a slow disk
}

void rebuild_index()
{
    for (unsigned entry = 0; entry < 50000000; entry++)
        index_checksum = (index_checksum ^ entry) * 16777619;
}

int main()
{
    std::thread first(serve), second(serve);
    for (int round = 0; round < 40; round++) {
        save_sessions();
        if (round == 25)
            rebuild_index();
        std::this_thread::sleep_for(20ms);
    }
    stopping = true;
    first.join();
    second.join();
}
