// Does the same work in every build but for the one change that a macro makes.
#include <string>
#include <unordered_map>
#include <vector>

#ifndef BUCKETS
#define BUCKETS 4096
#endif
#ifndef COPIES
#define COPIES 1
#endif
#ifndef SCALE_ATTRIBUTE
#define SCALE_ATTRIBUTE
#endif

struct Hash {
    size_t operator()(long key) const noexcept
    {
        return key % BUCKETS;
    }
};
using Table = std::unordered_map<long, long, Hash>;

static volatile long sink;

__attribute__((noinline)) long look_up(const Table &table)
{
    long sum = 0;
    for (long key = 0; key < 4096; key++)
        sum += table.find(key)->second;
    return sum;
}

__attribute__((noinline)) size_t label(const std::string &name)
{
    std::vector<std::string> names(COPIES, name);
    return names.back().size();
}

__attribute__((noinline)) void add_up(int *__restrict sums, const int *__restrict parts, long count)
{
    for (long at = 0; at < count; at++)
        sums[at] += parts[at] + 3;
}

SCALE_ATTRIBUTE static long scale(long value)
{
    return value * 5 + 1;
}

__attribute__((noinline)) long walk(long value)
{
    for (int step = 0; step < 10000; step++)
        value = scale(value) ^ step;
    return value;
}

int main()
{
    Table table;
    for (long key = 0; key < 4096; key++)
        table[key] = key;
    std::vector<int> sums(2048), parts(2048);
    std::string name(100, 'x');
    for (int round = 0; round < 3000; round++) {
        sink = look_up(table);
        for (int again = 0; again < 40; again++) {
            sink = label(name);
            add_up(sums.data(), parts.data(), sums.size());
        }
        sink = walk(sink);
    }
}
