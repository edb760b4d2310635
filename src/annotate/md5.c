#include "annotate/md5.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 64,
    STEPS = 64,
    LENGTH_SIZE = 8
};

typedef struct {
    uint32_t state[4];
    uint32_t sines[STEPS];
} Digester;

static void digest_block(Digester *digester, const uint8_t *block)
{
    static const uint8_t rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t first_word[4] = {0, 1, 5, 0}, word_step[4] = {1, 5, 3, 7};
    uint32_t *state = digester->state, a = state[0], b = state[1], c = state[2], d = state[3];
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned round = step / 16, rotation = rotations[round][step % 4];
        const uint32_t mixes[4] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        const uint8_t *word = block + (first_word[round] + step * word_step[round]) % 16 * 4;
        uint32_t sum = a + mixes[round] + digester->sines[step] +
                       (word[0] | word[1] << 8 | word[2] << 16 | (uint32_t)word[3] << 24);
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

Md5 md5_of(const void *bytes, size_t size)
{
    Digester digester = {.state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}};
    for (unsigned step = 0; step < STEPS; step++)
        digester.sines[step] = (uint32_t)ldexp(fabs(sin(step + 1.0)), 32);
    size_t done = 0;
    for (; size - done >= BLOCK; done += BLOCK)
        digest_block(&digester, (const uint8_t *)bytes + done);

    uint8_t tail[2 * BLOCK] = {0};
    size_t left = size - done, tail_size = left < BLOCK - LENGTH_SIZE ? BLOCK : 2 * BLOCK;
    if (left)
        memcpy(tail, (const uint8_t *)bytes + done, left);
    tail[left] = 0x80;
    for (unsigned at = 0; at < LENGTH_SIZE; at++)
        tail[tail_size - LENGTH_SIZE + at] = (uint8_t)((uint64_t)size << 3 >> at * 8);
    for (size_t at = 0; at < tail_size; at += BLOCK)
        digest_block(&digester, tail + at);

    Md5 sum;
    for (unsigned at = 0; at < sizeof sum.bytes; at++)
        sum.bytes[at] = (uint8_t)(digester.state[at / 4] >> at % 4 * 8);
    return sum;
}
