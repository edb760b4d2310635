/* Pounds on known fields. A comment lists all the memory that its line touches; `*` stands for what
 * the compiler chooses. */
// clang-format off
#include <stdlib.h>

#define POUND __attribute__((noinline))

typedef struct {
    long data0[3];
    long data1;
    char flag;
    double weight;
} Buf;

struct Point {
    int x, y;
};

struct Shape {
    short kind;
    struct Point corners[16];
    struct Point centre;
    unsigned visible : 1, depth : 7;
    long counts[64];
    long totals[64];
};

struct Node {
    long key;
    struct Node *next;
    struct Shape *shape;
};

struct Packet {
    long length;
    int words[];
};

struct Cell {
    long tag;
    union {
        long whole;
        double real;
    } as;
};

struct Statistics {
    long misses, hits;
} statistics;
long histogram[256];

POUND void pound_parameter(volatile Buf *buf, long turns)
{
    for (long turn = 0; turn < turns; turn++)
        buf->data1 += turn; // Buf +0x18 (data1)
}

POUND double pound_array(const Buf *bufs, long count)
{
    double sum = 0;
    for (long at = 0; at < count; at++)
        sum += bufs[at].weight; // Buf +0x28 (weight)
    return sum;
}

POUND long pound_scattered(const Buf *bufs, unsigned long mask)
{
    long sum = 0;
    for (unsigned long at = 0; at < mask; at++)
        sum += bufs[at * 7919 & mask].flag; // Buf +0x20 (flag)
    return sum;
}

static inline long height(const struct Shape *shape, long corner)
{
    return shape->corners[corner & 15].y; // Shape +0x8 (corners[].y)
}

POUND long pound_list(const struct Node *node)
{
    long sum = 0;
    while (node) {
        const struct Shape *shape = node->shape; // Node +0x10 (shape); Node +0x8 (next, shape)
        sum += height(shape, sum);
        sum += shape->centre.x;          // Shape +0x84 (centre.x)
        sum += shape->totals[sum & 63];  // Shape +0x290 (totals[])
        sum += shape->depth;             // Shape +0x8* (*visible | depth)
        node = node->next;               // Node +0x8 (next); Node +0x8 (next, shape)
    }
    return sum;
}

POUND long pound_chain(const struct Node *node)
{
    return node->next->shape->kind; // Node +0x8 (next); Node +0x10 (shape); Shape +0 (kind)
}

POUND struct Shape *pound_lookup(const struct Node *node)
{
    return node->shape; // Node +0x10 (shape)
}

POUND long pound_result(const struct Node *node)
{
    return pound_lookup(node)->centre.y; // Shape +0x88 (centre.y)
}

POUND long pound_flexible(const struct Packet *packet, long count)
{
    long sum = 0;
    for (long at = 0; at < count; at++)
        sum += packet->words[(sum + at) & 1023]; // Packet +0x8 (words[])
    return sum;
}

POUND void pound_second_array(struct Shape *shape, int at)
{
    shape->totals[at] += shape->totals[at - 40]; // Shape +0x290 (totals[])
}

POUND long pound_union(const struct Cell *cell)
{
    return cell->as.whole; // Cell +0x8 (as.whole | as.real)
}

POUND void pound_globals(long turns)
{
    for (long turn = 0; turn < turns; turn++) {
        ((volatile struct Statistics *)&statistics)->hits++; // Statistics +0x8 (hits)
        ((volatile long *)histogram)[turn & 255]++;          // long +0 (histogram[])
    }
}

POUND long pound_stack(long turns)
{
    volatile struct Point point;
    point.y = 0; // Point +0x4 (y)
    for (long turn = 0; turn < turns; turn++)
        point.y += 3; // Point +0x4 (y)
    return point.y;   // Point +0x4 (y)
}

/* What lies past the head of an object, or behind bytes, is not in the debug info. */
POUND long mislead(const struct Point *head, const char *bytes, const void *anything)
{
    long sum = ((const Buf *)head)->data1;    // unknown
    sum += ((const struct Node *)bytes)->key; // unknown
    return sum + ((const long *)anything)[2]; // unknown
}

int main(int count, char **arguments)
{
    long size = 1 << 14, rounds = count > 1 ? atol(arguments[1]) : 1;
    Buf *bufs = calloc(size, sizeof *bufs);
    struct Node *nodes = calloc(size, sizeof *nodes);
    struct Shape *shape = calloc(1, sizeof *shape);
    struct Packet *packet = calloc(1, sizeof *packet + 1024 * sizeof(int));
    for (long at = 0; at < size; at++)
        nodes[at] = (struct Node){at, at + 1 < size ? &nodes[at + 1] : NULL, shape};
    volatile double sum = 0;
    while (rounds--) {
        pound_parameter(bufs, size + rounds);
        pound_globals(size + rounds);
        sum += pound_array(bufs, size - count) + pound_scattered(bufs, (size >> count) - 1);
        sum += pound_list(nodes) + pound_chain(nodes) + pound_flexible(packet, size + rounds);
        sum += pound_union((struct Cell *)nodes) + pound_stack(size + rounds);
        pound_second_array(shape, 40 + count);
        sum += pound_result(nodes) + mislead((struct Point *)bufs, (char *)nodes, nodes);
    }
    return 0;
}
