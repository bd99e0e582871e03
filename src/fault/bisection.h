#pragma once

#include <optional>
#include <vector>

namespace assay {

// Searches a history for the version at which something changed. The first version lacks the change and the last has
// it.
class Bisection {
 public:
  using Positions = std::vector<std::size_t>;

  // `parents` has, for each version, the earlier ones that it directly follows.
  explicit Bisection(std::vector<Positions> parents);

  // The version to try. Nothing once none can tell more.
  [[nodiscard]] std::optional<std::size_t> next() const;
  void mark(std::size_t version, bool has_changed);
  void skip(std::size_t version) { is_skipped_.at(version) = true; }

  // Those that may be the first with the change, in order. At the end there is one, unless some were skipped.
  [[nodiscard]] Positions suspects() const;

 private:
  std::vector<Positions> parents_;
  std::vector<bool> is_suspect_;
  std::vector<bool> is_skipped_;
};

}  // namespace assay
