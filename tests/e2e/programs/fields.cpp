// Pounds on known fields. A comment lists all the memory that its line touches; `*` is any text.
// clang-format off
#include <cstdlib>
#include <list>
#include <memory>
#include <vector>

#define POUND __attribute__((noinline))

namespace shop
{

struct Named {
    long id = 0;
    long uses = 0;
};

struct Priced {
    double price = 1;
    int stock = 1;
};

struct Item : Named, Priced {
    long sold = 0;
};

struct Totals {
    long count = 0;
    long units = 0;
};

class Store
{
  public:
    std::vector<Item> items;
    std::unique_ptr<Totals> totals = std::make_unique<Totals>();
    long visits = 0;

    POUND long pound_member(unsigned long mask) const
    {
        long sum = 0;
        for (unsigned long at = 0; at <= mask; at++)
            sum += items[at * 31 & mask].stock; // Store +0 (items._M_start); Item +0x18 (stock)
        return sum;
    }
};

static inline long sold(const Item &item)
{
    return item.sold; // Item +0x20 (sold)
}

POUND void pound_bases(volatile Item &item, long turns)
{
    for (long turn = 0; turn < turns; turn++) {
        item.uses = item.uses + turn; // Item +0x8 (uses); Item +0x10 (price)
        item.price = item.price + 1;  // Item +0x10 (price)
    }
}

POUND long pound_vector(const Store &store)
{
    long sum = 0;
    for (const Item &item : store.items) // Store +0 (items._M_start); Store +0x8 (items._M_finish); Store +0 (items._M_start, items._M_finish)
        sum = sum * 3 + sold(item);
    return sum;
}

POUND long pound_owned(const Store &store)
{
    return store.totals->units; // Store +0x18 (totals); Totals +0x8 (units)
}

POUND long pound_node(const std::list<Totals> &list)
{
    return list.front().units; // list<*> +0 (*_M_next); _List_node<shop::Totals> +0x18 (_M_storage.units)
}

} // namespace shop

int main(int count, char **arguments)
{
    shop::Store store;
    store.items.resize(1 << 14);
    volatile long sum = 0;
    for (long rounds = count > 1 ? std::atol(arguments[1]) : 1; rounds--;) {
        shop::pound_bases(store.items[0], store.items.size());
        sum = store.pound_member(store.items.size() - 1) ^ shop::pound_vector(store) ^
              shop::pound_owned(store);
    }
    return sum == shop::pound_node(std::list<shop::Totals>(count)) + 1;
}
