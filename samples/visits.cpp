// Counts the visits to each page in a generated web log. It is slow on purpose: docs/tutorial.md
// finds out why.
#include <algorithm>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

using Names = std::vector<std::string>;

struct Request {
    std::string agent;
    std::string page;
};

Request next_request(std::mt19937 &random)
{
    return {"Mozilla/5.0 (build " + std::to_string(random() % 400) + ")",
            "/articles/" + std::to_string(random() % 500)};
}

bool is_robot(const Request &request, Names robots) // NOLINT(performance-*)
{
    return std::binary_search(robots.begin(), robots.end(), request.agent);
}

std::map<std::string, int> count_visits(int requests, const Names &robots)
{
    std::mt19937 random(1);
    std::map<std::string, int> visits;
    for (int count = 0; count < requests; count++) {
        Request request = next_request(random);
        if (!is_robot(request, robots))
            visits[request.page]++;
    }
    return visits;
}

int main()
{
    Names robots;
    for (int build = 100; build < 140; build++)
        robots.push_back("Mozilla/5.0 (build " + std::to_string(build) + ")");
    std::printf("%zu pages were visited\n", count_visits(500000, robots).size());
}
