#include "mend/checks.h"

#include "base/files.h"
#include "base/installation.h"
#include "host/sandbox.h"
#include "subject/entry.h"
#include "workflow/tree_change.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

// What installers and compilers need, but no key.
Environment checking_environment(const Agent& checks) {
  constexpr std::array starts{"ASSAY_",  "CARGO_",    "CONDA_",          "CUDA_",      "MAMBA_",     "PIP_",
                              "RUSTUP_", "SSL_CERT_", "LD_LIBRARY_PATH", "PYTHONPATH", "VIRTUAL_ENV"};
  constexpr std::array ends{"_PROXY", "_proxy", "_CA_BUNDLE"};
  Environment environment = bare_environment();
  for (const auto& [name, value] : user_environment()) {
    const bool is_usual = std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); }) ||
                          std::ranges::any_of(ends, [&](const char* end) { return name.ends_with(end); });
    if ((is_usual && !is_secret(name)) || std::ranges::count(checks.variables, name) > 0) environment[name] = value;
  }
  return environment;
}

// A user's keys lie in hidden files, and the libraries that a check needs may lie anywhere else.
Confinement checking_confinement() {
  const fs::path home = variable("HOME");
  const fs::path cache = cache_directory();
  Confinement confinement{.hidden = {ScratchFolder::parent(), cache / "reference"},
                          .readable = installations_on(user_environment()["PATH"])};
  std::error_code absent;
  for (const fs::path& each : fs::directory_iterator(home, absent)) {
    if (each.filename().string().starts_with('.')) confinement.hidden.push_back(each);
  }
  for (const char* name :
       {".cargo/config.toml", ".cargo/registry", ".cargo/git", ".rustup", ".config/pip", ".pip", ".local/lib"})
    confinement.readable.push_back(home / name);
  const Installation& own = installation();
  confinement.readable.insert(
      confinement.readable.end(),
      {cache, own.resources, own.packages.parent_path(), fs::path(own.python).parent_path().parent_path(),
       fs::canonical(own.python, absent).parent_path().parent_path(), fs::read_symlink("/proc/self/exe").parent_path(),
       variable("ASSAY_SUBJECTS")});
  // To show the current folder must not show the whole of the home folder.
  if (!fs::equivalent(fs::current_path(), home, absent)) confinement.readable.push_back(fs::current_path());
  fs::create_directories(cache / "reference");
  for (const char* name : {"builds", "cargo", "checkouts", "compiled", "logs"}) {
    fs::create_directories(cache / name);
    confinement.writable.push_back(cache / name);
  }
  return confinement;
}

}  // namespace

std::vector<std::string> CheckedPatch::reasons() const {
  std::vector<std::string> lines;
  for (const GateItem::Outcome outcome : {GateItem::blocked, GateItem::unverified}) {
    for (const GateItem& item : gate.items) {
      if (item.outcome == outcome)
        lines.push_back(fmt::format("{}: {}: {}{}", item.stage, item.name,
                                    outcome == GateItem::blocked ? "" : "unverified: ", item.detail));
    }
  }
  return lines;
}

Checks::Checks(const MendConfig& config, const Task& task, const Subject& subject, const fs::path& record,
               std::vector<std::string> guarded, Workbench& bench)
    : config_(&config),
      record_(record),
      bench_(&bench),
      job_{.task = task,
           .source = bench.source(),
           .top = bench.top(),
           .scratch = bench.new_path("proof"),
           .policy = config.policy,
           .build = config.build,
           .guarded = std::move(guarded)},
      needed_(config.checks.readable) {
  const Entry& entry = *subject.entry;
  needed_.insert(needed_.end(),
                 {record, bench.source(), bench.top(), entry.folder, entry.adapter, config.policy.parent_path()});
  if (entry.source == Source::python) needed_.push_back(fs::path(entry.location).parent_path().parent_path());
  for (const Patch& patch : entry.patches) needed_.push_back(patch.file);
  std::error_code absent;
  std::erase_if(needed_, [&](const fs::path& each) { return fs::equivalent(each, variable("HOME"), absent); });
}

CheckedPatch Checks::brief(const fs::path& folder, double seconds) {
  ProofJob job = job_;
  job.briefing = fs::path(job.scratch) / "briefing";
  fs::create_directories(job.briefing);
  // The maintainer's own source is trusted, and may have to be installed first.
  CheckedPatch checked = run(job, !job.task.earlier_patches.empty(), seconds);
  mirror_tree(job.briefing, folder);
  return checked;
}

CheckedPatch Checks::check(const std::string& diff, const std::string& description, bool is_quick, double seconds) {
  ProofJob job = job_;
  job.patch = bench_->new_path("patch") / (job.task.id + ".patch");
  write_file(job.patch, diff);
  job.description = description;
  job.is_quick = is_quick;
  return run(job, true, seconds);
}

CheckedPatch Checks::run(ProofJob job, bool is_confined, double seconds) {
  job.output = bench_->new_path("output");
  const fs::path file = bench_->new_path("job");
  write_file(file, json_text(encode(job)));
  for (const std::string& folder : {job.scratch, job.output}) fs::create_directories(folder);
  Invocation proof{{fs::read_symlink("/proc/self/exe"), "prove", "--json", "--job", file, "--record", record_},
                   user_environment()};
  if (is_confined) {
    proof.environment = checking_environment(config_->checks);
    proof.environment["CARGO_NET_OFFLINE"] = "true";
    proof.environment["TMPDIR"] = job.output;
    Confinement confinement = checking_confinement();
    confinement.readable.insert(confinement.readable.end(), needed_.begin(), needed_.end());
    confinement.readable.insert(confinement.readable.end(), {file, job.patch});
    confinement.writable.insert(confinement.writable.end(), {job.scratch, job.output});
    proof = confined(std::move(proof), confinement);
  }
  const Finished finished = run_for(proof, std::min(seconds, 60 * config_->checks.minutes));
  CheckedPatch checked;
  try {
    const Json output = parse_json(config_->checks.without_secrets(finished.output));
    checked = {read_stored<GateResult>(output),
               fs::path(job.output) / "runs" / fs::path(as_text(member(output, "run"))).filename()};
    if (finished.ending.success || !checked.gate.passed()) return checked;
  } catch (const InputError&) {
    checked = {};
  }
  const std::string message = last_lines(config_->checks.without_secrets(finished.errors), 3);
  checked.gate.items.push_back({job.briefing.empty() ? stage::checks : stage::before, "the proof", GateItem::unverified,
                                fit_for_record(fmt::format("it {}: {}", finished.ending.description, message))});
  return checked;
}

}  // namespace assay
