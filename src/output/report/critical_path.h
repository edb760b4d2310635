/* The steps of the critical path in their order, and then its call tree. */
#pragma once

#include "output/report/page.h"

MUST_USE Error *write_critical_path_view(const Page *page);
