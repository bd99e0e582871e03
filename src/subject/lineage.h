#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "subject/subject.h"

namespace assay {

// The releases or the commits of a subject between two of them. A kernel, an adapter, a command and a working tree have
// those of the repository that holds their files, which is only read.
class Lineage {
 public:
  // The two may come in either order. `listed` names the releases in between, in place of a registry. Throws an
  // InputError unless one of the two comes after the other.
  Lineage(const Subject& subject, const std::string& first, const std::string& second,
          const std::vector<std::string>& listed);

  // From the older end to the newer one, with each after its parents. A commit has its full hash. A branch that
  // forked before the older end is left out, since it may be like neither end.
  [[nodiscard]] const std::vector<std::string>& versions() const { return versions_; }
  // For each version, the positions of those that it directly follows.
  [[nodiscard]] const std::vector<std::vector<std::size_t>>& parents() const { return parents_; }
  [[nodiscard]] bool is_first_older() const { return is_first_older_; }
  // Each such branch that this commit merges, from the commit where it forked.
  [[nodiscard]] std::vector<Lineage> branches_into(std::size_t position) const;

  // Throws an InputError or a RunError where that version lacks the subject's files.
  [[nodiscard]] Subject at(std::size_t position) const;

 private:
  void list_releases(const std::string& first, const std::string& second, const std::vector<std::string>& listed);
  void list_commits(const std::filesystem::path& repository, std::string first, std::string second);

  Subject subject_;
  // The top of the repository that holds the subject's files. Empty where the entry itself takes a version.
  std::filesystem::path top_;
  std::filesystem::path repository_;
  // The merging commit's position, and the last commit of the branch.
  std::multimap<std::size_t, std::string> branches_;
  std::vector<std::string> versions_;
  std::vector<std::vector<std::size_t>> parents_;
  bool is_first_older_ = true;
};

}  // namespace assay
