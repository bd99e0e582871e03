#pragma once

namespace assay {

// From now on the first Ctrl-C or SIGTERM only asks the hunt to stop. The second ends the process.
void catch_interruption();
bool is_interrupted();

}  // namespace assay
