#pragma once

#include "subject/environment.h"

namespace assay {

// Makes this process reuse large blocks. Fresh pages for each case would cost more than grading it.
void keep_freed_memory();

// With these, a process takes all blocks from its heap and never gives that back, so repeated calls meet no fresh page.
Environment steady_allocator_variables();

}  // namespace assay
