#pragma once

#include <filesystem>

#include "mend/packet.h"
#include "mend/workbench.h"

namespace assay {

// Writes an accepted patch with its regression test, ledger line and pull-request text, adds its proof to the record,
// and notes both in `state`. `proof` is the folder of the proof's run. To do it twice changes nothing.
void deliver(const Brief& brief, const Proposal& proposal, const Authorship& authorship,
             const std::filesystem::path& proof, MendState& state);

// Adds a branch with what was delivered to the user's repository, on top of its HEAD, and notes it in `state`. It
// touches no working tree or index. Throws a RunError where the patch does not apply there.
void add_branch(const Brief& brief, Workbench& bench, MendState& state);

}  // namespace assay
