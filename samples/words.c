/* Counts and ranks the words of a generated text. Usage: words [SECONDS] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

enum {
    TEXT_SIZE = 1 << 16,
    SLOTS = 1 << 14
};

struct word {
    const char *start;
    size_t length;
    unsigned count;
};

static char text[TEXT_SIZE + 1];
static struct word table[SLOTS];

static inline uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 24;
}

static NOINLINE void generate_text(uint32_t seed)
{
    for (size_t at = 0; at < TEXT_SIZE; at++)
        text[at] = "etaoins "[next_random(&seed) % 8];
}

static inline uint32_t hash_word(const char *start, size_t length)
{
    uint32_t hash = 2166136261;
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (uint8_t)start[at]) * 16777619;
    return hash;
}

static NOINLINE struct word *find_word(const char *start, size_t length)
{
    for (uint32_t slot = hash_word(start, length);; slot++) {
        struct word *word = &table[slot % SLOTS];
        if (!word->start)
            *word = (struct word){start, length, 0};
        if (word->length == length && memcmp(word->start, start, length) == 0)
            return word;
    }
}

static NOINLINE void count_words(void)
{
    memset(table, 0, sizeof table);
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, " ");
        if (length)
            find_word(at, length)->count++;
        at += length ? length : 1;
    }
}

static int by_count(const void *left, const void *right)
{
    const struct word *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

static NOINLINE unsigned rank_words(void)
{
    qsort(table, SLOTS, sizeof table[0], by_count);
    return table[0].count;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    double end = now() + (argc > 1 ? strtod(argv[1], NULL) : 1);
    unsigned rounds = 0, most = 0;
    do {
        generate_text(rounds++);
        count_words();
        most += rank_words();
    } while (now() < end);
    printf("%u texts; the commonest word came %u times on average\n", rounds, most / rounds);
    return 0;
}
