#pragma once

#include <optional>
#include <vector>

#include "fault/specimen.h"
#include "record/diagnosis.h"

namespace assay {

// Draws variants of a specimen. An outline is a case whose floating values are still to be drawn. Each method gives
// nothing where the program, the kernel's claim or the work limit rules the variant out.
class Drawer {
 public:
  // The specimen must outlive the drawer.
  Drawer(const Specimen& specimen, std::uint64_t seed) : specimen_(&specimen), random_(seed) {}

  Random& random() { return random_; }

  // The specimen's outline in that dtype, with `to` in place of each extent `from`.
  std::optional<Case> resized(Dtype dtype, Index from = -1, Index to = -1);
  // Outlines that differ from the specimen's in one extent, one axis or one attribute.
  std::vector<Case> neighbours(Dtype dtype);
  // One with shapes and attributes as a hunt would draw them.
  std::optional<Case> any_outline(Dtype dtype);
  // One of either sort that has all the traits, or that lacks one.
  std::optional<Case> outline_with(Dtype dtype, const std::vector<Trait>& traits, bool has_them);

  // The outline with fresh values, views and probes that meet the condition.
  std::optional<Case> filled(std::optional<Case> outline, const Condition& condition);
  // A fresh case that meets the whole condition.
  std::optional<Case> inside(const Condition& condition);
  // The case at other magnitudes that the condition covers, or on views. Each leaves it as it is where the condition
  // fixes those.
  std::optional<Case> rescaled(std::optional<Case> test, const Condition& condition);
  std::optional<Case> on_views(std::optional<Case> test, const Condition& condition);
  // The cases that meet the condition among the outlines of a hunt's turn, which may have very long axes.
  std::vector<Case> as_hunted(const Condition& condition, Index turn);

  // The inputs of the case that the condition's values are for.
  [[nodiscard]] Indices operands_of(const Case& test, const Condition& condition) const;
  // The case as the kernel takes it, or nothing if its values are out of bounds.
  [[nodiscard]] std::optional<Case> admitted(Case test) const;

 private:
  std::optional<Case> outline_for(const Form& form, Dtype dtype, const std::vector<Shape>& shapes);
  [[nodiscard]] std::optional<Case> unless_too_large(Case test) const;
  void add_other_attributes(Dtype dtype, std::vector<Case>& outlines);
  Case further_out(Case test, const Condition& condition);
  Dtype failing_dtype(const Condition& condition);
  void give_probes(Case& test, const Condition& condition);

  const Specimen* specimen_;
  Random random_;
  std::map<Dtype, std::vector<Case>> neighbours_;
};

}  // namespace assay
