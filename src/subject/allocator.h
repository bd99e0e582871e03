#pragma once

namespace assay {

// Makes this process reuse large blocks. Fresh pages for each case would cost more than grading it.
void keep_freed_memory();

}  // namespace assay
