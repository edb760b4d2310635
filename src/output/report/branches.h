/* The branches, ranked by mispredictions. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_branches_view(const Page *page);
