#include "import/dataflow/region.h"

#include "base/memory.h"

/* How many instructions back an access looks: the hotter, the further. */
enum {
    LEAST_REACH = 1,
    INDEXED_REACH = 64, /* an index may start below 0, and that shows only before its loop */
    REACH_PER_SAMPLE = 4,
    MOST_REACH = 1024,
    SPREADS_PER_BLOCK = 16
};

/* One of the ways into a block. After the last, `from` is NO_BLOCK. */
typedef struct {
    uint32_t from;
    bool falls;
} Way;

static Way first_way(const Block *blocks, uint32_t to)
{
    return blocks[to].fallen_into ? (Way){to - 1, true} : (Way){blocks[to].first_jumper, false};
}

static Way next_way(const Block *blocks, uint32_t to, Way way)
{
    return (Way){way.falls ? blocks[to].first_jumper : blocks[way.from].next_jumper, false};
}

#define EACH_WAY(way, blocks, to)                                                                  \
    for (Way(way) = first_way(blocks, to); (way).from != NO_BLOCK;                                 \
         (way) = next_way(blocks, to, way))

static void extend_reach(uint32_t *reach, U32Vec *work, uint32_t block, uint32_t wanted)
{
    if (wanted > reach[block]) {
        reach[block] = wanted;
        vec_push(work, block);
    }
}

/* Gives each block in reach 1 plus the number of instructions before it that are in reach too. */
static void spread_reach(const Blocks *all, const AccessVec *accesses, uint32_t *reach)
{
    const Block *blocks = all->blocks.items;
    AUTO_VEC U32Vec work = {0};
    VEC_EACH (access, accesses) {
        uint64_t wanted = access->is_indexed ? INDEXED_REACH : LEAST_REACH;
        wanted += (MIN(access->heat, MOST_REACH) - 1) * REACH_PER_SAMPLE;
        extend_reach(reach, &work, all->steps.items[access->step].block,
                     (uint32_t)MIN(wanted, MOST_REACH));
    }
    for (size_t at = 0; at < work.count && at < SPREADS_PER_BLOCK * all->blocks.count; at++) {
        uint32_t to = work.items[at], left = reach[to] - 1;
        if (left)
            EACH_WAY (way, blocks, to)
                extend_reach(reach, &work, way.from, 1 + left - MIN(blocks[way.from].count, left));
    }
}

static bool is_open(const Block *blocks, const uint32_t *reach, uint32_t to)
{
    EACH_WAY (way, blocks, to)
        if (!reach[way.from])
            return true;
    return blocks[to].entry || first_way(blocks, to).from == NO_BLOCK;
}

static void cover(Coverage *coverage, U32Vec *work, uint32_t block, uint32_t count)
{
    if (!coverage[block].count)
        vec_push(work, block);
    coverage[block].count = MAX(coverage[block].count, count);
}

/* Nothing flows into an open block, so what leads only there is left out. */
Coverage *region_choose(const Blocks *all, const AccessVec *accesses)
{
    const Block *blocks = all->blocks.items;
    AUTO_FREE uint32_t *reach = NEW_ARRAY(uint32_t, all->blocks.count);
    spread_reach(all, accesses, reach);
    Coverage *coverage = NEW_ARRAY(Coverage, all->blocks.count);
    AUTO_VEC U32Vec work = {0};
    VEC_EACH (access, accesses) {
        uint32_t block = all->steps.items[access->step].block;
        cover(coverage, &work, block, access->step - blocks[block].first + 1);
    }
    for (size_t at = 0; at < work.count; at++) {
        uint32_t to = work.items[at];
        coverage[to].open = is_open(blocks, reach, to);
        if (!coverage[to].open)
            EACH_WAY (way, blocks, to)
                cover(coverage, &work, way.from, blocks[way.from].count);
    }
    return coverage;
}
