#include "mend/config.h"

#include <strings.h>

#include "base/toml.h"
#include "workflow/settings.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

constexpr const char* usual_config = "assay-mend.toml";

void read_config(const Json& document, const fs::path& folder, MendConfig& config) {
  allow_only_keys(document, {"assay_mend", "attempts", "minutes", "subject", "build", "branch", "different_vendors",
                             "profile", "policy", "worker", "reviewer", "adviser", "checks"});
  read_count(document, "attempts", config.attempts, 1);
  read_minutes(document, "minutes", config.minutes);
  read_setting(document, "subject", config.subject, as_text);
  read_setting(document, "build", config.build, as_text);
  read_setting(document, "branch", config.makes_branch, as_flag);
  read_setting(document, "different_vendors", config.needs_different_vendors, as_flag);
  const auto read_path = [&](const Json& value) { return folder / as_text(value); };
  read_setting(document, "profile", config.profile, read_path);
  read_setting(document, "policy", config.policy, read_path);
  read_agent(document, "worker", folder, config.worker);
  read_agent(document, "reviewer", folder, config.reviewer);
  read_agent(document, "adviser", folder, config.adviser);
  read_agent(document, "checks", folder, config.checks);
  if (!config.checks.command.empty()) throw InputError("[checks]: takes no command; the policy's [rules] has those");
}

}  // namespace

MendConfig read_mend_config(const std::string& file, const fs::path& record) {
  MendConfig config{.profile = fs::absolute(record / "decisions.toml")};
  if (file.empty() && !fs::exists(usual_config)) return config;
  const fs::path path = file.empty() ? usual_config : file;
  const Json document = read_versioned_toml(path, "assay_mend", 1);
  config.file = fs::absolute(path);
  within(path.string(), [&] { read_config(document, config.file.parent_path(), config); });
  return config;
}

void validate(const MendConfig& config) {
  if (config.worker.command.find_first_not_of(" \t\r\n") == std::string::npos)
    throw InputError("--worker is required, or a command under [worker] in {}", usual_config);
  if (config.attempts < 1 || !(config.minutes > 0)) throw InputError("--attempts and --minutes must be positive");
  if (!config.needs_different_vendors) return;
  const std::string& writer = config.worker.party.vendor;
  const std::string& reviewer = config.reviewer.party.vendor;
  if (config.reviewer.command.empty() || writer.empty() || reviewer.empty())
    throw InputError("different_vendors needs a reviewer, and a vendor under both [worker] and [reviewer]");
  if (strcasecmp(writer.c_str(), reviewer.c_str()) == 0)
    throw InputError("different_vendors is set, and {} both writes and reviews", writer);
}

}  // namespace assay
