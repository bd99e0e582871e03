#pragma once

#include "host/environment.h"

namespace assay {

// Makes this process reuse large blocks. Fresh pages for each case would cost more than grading it.
void keep_freed_memory();
// The same for blocks of any size, where every case is large. The process then never shrinks.
void keep_all_freed_memory();

// Variables that make a child take all blocks from its heap and never shrink it, so that repeated calls of a workload
// cause no page faults.
Environment steady_allocator_variables();

}  // namespace assay
