#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fault/overview.h"
#include "report/render.h"

// The static site. All its files lie in one folder.
namespace assay {

// Takes a file's name and its content. A large record has many pages, so each is handed on when it is done.
using PageSink = std::function<void(const std::string& file, const std::string& content)>;

// By the id of a finding, the files of the patches that claim to fix it.
using PatchesByFinding = std::multimap<std::string, std::filesystem::path>;

// What all pages are made from.
struct Site {
  Site(const History& of, PageSink to);

  // Renders templates/site/`name`.html into that file.
  void page(const std::string& file, const std::string& name, TemplateData data) const;

  // A machine goes by its CPU, and by its id too where another has the same one.
  [[nodiscard]] std::string machine_of(const RunSummary& run) const;

  const History* history;
  PageSink sink;
  std::vector<Fault> faults;
  std::map<std::string, SubjectGrades> grades;
  Timelines timelines;
  // The owners of the subjects of all runs.
  std::vector<std::string> libraries;
  std::map<std::string, std::string> machines;
};

// "op-det.html". A name that would not do for a file is hashed.
std::string page_of(const std::string& kind, const std::string& name);

// Orders names so that `chi4` comes before `chi128`.
struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const;
};

// One entry of a list of faults.
TemplateData fault_row(const Fault& fault);

void render_fault_pages(const Site& site, const PatchesByFinding& patches);
void render_op_pages(const Site& site);
void render_speed_pages(const Site& site);

// `workloads` are the built-in ones.
void render_site(const History& history, const std::vector<std::string>& workloads, const PatchesByFinding& patches,
                 const PageSink& sink);

}  // namespace assay
