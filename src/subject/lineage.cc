#include "subject/lineage.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "base/error.h"
#include "host/commands.h"
#include "subject/editable.h"
#include "subject/label.h"
#include "subject/releases.h"
#include "subject/source_tree.h"

namespace assay {
namespace fs = std::filesystem;
namespace {

SourceTree tree_at(Entry entry, const std::string& revision) {
  validate_version(revision, Source::git);
  entry.version = revision;
  entry.patches.clear();
  Installer installer(entry.name, true);
  return source_tree(entry, installer);
}

}  // namespace

Lineage::Lineage(const Subject& subject, const std::string& first, const std::string& second,
                 const std::vector<std::string>& listed)
    : subject_(subject) {
  const Entry& entry = *subject.entry;
  const fs::path folder = own_folder(entry);
  if (folder.empty() && entry.source == Source::python)
    throw InputError("{} is one interpreter; name a release of it with --on, as in {}@{}", subject.label, subject.name,
                     first);
  if (folder.empty() && entry.source == Source::release) {
    list_releases(first, second, listed.empty() ? published_releases(entry) : listed);
    return;
  }
  if (!listed.empty()) throw InputError("--versions goes with releases, and {} has commits", subject.label);
  if (folder.empty()) {
    // Each checkout has all the history that was fetched before it.
    const std::string commit = tree_at(entry, first).commit;
    const SourceTree other = tree_at(entry, second);
    const bool has_both = commit_of(other.folder, commit).has_value();
    list_commits(has_both ? other.folder : tree_at(entry, commit).folder, commit, other.commit);
    return;
  }
  const std::optional<std::string> top = output_of(git_command(folder, {"rev-parse", "--show-toplevel"}));
  if (!top) throw InputError("{} is in no git repository", folder.string());
  top_ = fs::weakly_canonical(*top);
  list_commits(top_, first, second);
}

void Lineage::list_releases(const std::string& first, const std::string& second,
                            const std::vector<std::string>& listed) {
  const auto is_earlier = [](const std::string& a, const std::string& b) { return compare_versions(a, b) < 0; };
  if (compare_versions(first, second) == 0) throw InputError("{} and {} are one release", first, second);
  is_first_older_ = is_earlier(first, second);
  const auto [older, newer] = std::minmax(first, second, is_earlier);
  for (const std::string& each : listed) {
    if (is_earlier(older, each) && is_earlier(each, newer)) versions_.push_back(each);
  }
  versions_.insert(versions_.end(), {older, newer});
  std::ranges::sort(versions_, is_earlier);
  for (const std::string& each : versions_) validate_version(each, Source::release);
  parents_.resize(versions_.size());
  for (std::size_t k = 1; k < parents_.size(); ++k) parents_[k] = {k - 1};
}

void Lineage::list_commits(const fs::path& repository, std::string first, std::string second) {
  for (std::string* revision : {&first, &second}) {
    const std::optional<std::string> commit =
        revision->starts_with('-') ? std::nullopt : commit_of(repository, *revision);
    if (!commit) throw InputError("'{}' is no commit of {}", *revision, repository.string());
    *revision = *commit;
  }
  if (first == second) throw InputError("--good and --bad are one commit");
  const auto leads_to = [&](const std::string& a, const std::string& b) {
    return output_of(git_command(repository, {"merge-base", "--is-ancestor", a, b})).has_value();
  };
  is_first_older_ = leads_to(first, second);
  if (is_first_older_ == leads_to(second, first)) throw InputError("one of the two commits must lead to the other");
  if (!is_first_older_) std::swap(first, second);
  repository_ = repository;
  versions_ = {first};
  parents_ = {{}};
  branches_.clear();
  std::map<std::string, std::size_t> positions{{first, 0}};
  std::istringstream lines(output_of(git_command(repository, {"rev-list", "--topo-order", "--reverse", "--parents",
                                                              "--ancestry-path", first + ".." + second}))
                               .value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    words >> versions_.emplace_back();
    positions[versions_.back()] = parents_.size();
    std::vector<std::size_t>& own = parents_.emplace_back();
    for (std::string parent; words >> parent;) {
      if (positions.contains(parent)) {
        own.push_back(positions[parent]);
      } else {
        branches_.emplace(parents_.size() - 1, parent);
      }
    }
  }
}

std::vector<Lineage> Lineage::branches_into(std::size_t position) const {
  std::vector<Lineage> branches;
  for (const auto& [merge, tip] : branches_) {
    if (merge != position) continue;
    const std::optional<std::string> fork = output_of(git_command(repository_, {"merge-base", versions_[0], tip}));
    if (fork && *fork != tip) branches.emplace_back(*this).list_commits(repository_, *fork, tip);
  }
  return branches;
}

Subject Lineage::at(std::size_t position) const {
  const std::string& version = versions_.at(position);
  Subject subject = subject_;
  Entry entry = *subject.entry;
  if (top_.empty()) {
    entry.version = version;
    if (entry.source == Source::release) subject.version = version;
    Label label = parse_label(subject.label);
    label.version = entry.source == Source::release ? version : version.substr(0, 10);
    subject.label = label.text();
  } else {
    const Entry repository{
        .name = top_.filename(), .library = {.name = "bisect"}, .source = Source::git, .location = top_};
    entry = moved_to_tree(std::move(entry), top_, tree_at(repository, version).folder);
    subject.label += " at " + version.substr(0, 10);
  }
  subject.entry = std::make_shared<const Entry>(std::move(entry));
  return subject;
}

}  // namespace assay
