/* What stands above the rows of a diff. */
#pragma once

#include "output/report/page.h"

void write_diff_heading(const Page *page);
void json_diff_heading(const Page *page);
