/* The kinds of cost, and the lines that pay for each. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_costs_view(const Page *page);
