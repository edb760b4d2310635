// Prices and ranks orders through lambdas, std::function and std::sort. Usage: orders [SECONDS]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace shop
{

struct Order {
    std::string customer;
    int quantity;
    double price;
};

class Pricing
{
  public:
    using Rule = std::function<double(const Order &)>;

    void add(Rule rule)
    {
        rules.push_back(std::move(rule));
    }

    __attribute__((noinline)) void apply(std::vector<Order> &orders) const
    {
        for (const Rule &rule : rules)
            for (Order &order : orders)
                order.price = rule(order);
    }

  private:
    std::vector<Rule> rules;
};

namespace
{

__attribute__((noinline)) std::vector<Order> receive(std::mt19937 &random)
{
    std::vector<Order> orders(2000);
    std::generate(orders.begin(), orders.end(), [&] {
        return Order{"customer " + std::to_string(random() % 200), int(random() % 50 + 1),
                     double(random() % 10000) / 100};
    });
    return orders;
}

} // namespace

Pricing make_pricing(double rate)
{
    Pricing pricing;
    pricing.add([](const Order &order) { return order.price / std::log(order.quantity + 2.0); });
    pricing.add([rate](const Order &order) {
        double price = order.price;
        for (int month = 0; month < 120; month++)
            price += price * rate / (month + 12);
        return price;
    });
    return pricing;
}

template <typename Key> __attribute__((noinline)) void rank(std::vector<Order> &orders, Key key)
{
    std::sort(orders.begin(), orders.end(),
              [&](const Order &left, const Order &right) { return key(left) > key(right); });
}

__attribute__((noinline)) double settle(std::vector<Order> &orders)
{
    rank(orders, [](const Order &order) { return order.price * order.quantity; });
    rank(orders, [](const Order &order) { return order.quantity; });
    std::map<std::string, double> owed;
    for (const Order &order : orders)
        owed[order.customer] += order.price * order.quantity;
    return std::accumulate(owed.begin(), owed.end(), 0.0,
                           [](double sum, const auto &entry) { return sum + entry.second; });
}

} // namespace shop

int main(int argc, char **argv)
{
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::duration<double>(argc > 1 ? atof(argv[1]) : 1);
    const shop::Pricing pricing = shop::make_pricing(0.01);
    std::mt19937 random(1);
    double turnover = 0;
    do {
        std::vector<shop::Order> orders = shop::receive(random);
        pricing.apply(orders);
        turnover += shop::settle(orders);
    } while (Clock::now() < end);
    std::printf("turnover %.2f\n", turnover);
}
