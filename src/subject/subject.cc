#include "subject/subject.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/installation.h"
#include "base/lists.h"
#include "subject/entry.h"
#include "subject/label.h"

namespace assay {
namespace {

constexpr std::array<std::string_view, 4> mode_names{"eager", "compiled", "plain", "best"};

Subject subject_of(Entry entry) {
  Subject subject{.label = entry.name, .name = entry.name, .modes = entry.modes};
  if (entry.source == Source::release) subject.version = entry.version;
  if (!subject.offers(Mode::eager)) subject.mode = subject.modes.at(0);
  subject.entry = std::make_shared<const Entry>(std::move(entry));
  return subject;
}

// A built-in name without a version means the user's own copy, where assay was installed beside one.
Entry as_installed(Entry entry) {
  const bool is_built_in = entry.folder == installation().resources / "workers";
  if (!is_built_in || entry.library.pypi.empty() || !is_installed_beside(entry.name)) return entry;
  entry.source = Source::python;
  entry.location = installation().python;
  entry.version.clear();
  return entry;
}

Entry moved_to(Device device, Entry entry) {
  if (device == Device::cpu) return entry;
  Library& library = entry.library;
  if (entry.source != Source::command && library.conda_for_cuda.empty())
    throw InputError("{} runs on the CPU alone; beside a GPU, write {}+cpu", library.name, entry.name);
  if (library.worker == Library::cargo && device == Device::cuda_tf32) throw InputError("{} has no TF32", library.name);
  library.conda = library.conda_for_cuda;
  // A crate loads CUDA's libraries when it runs, whatever it was built from.
  if (library.worker == Library::cargo) library.conda_for_source = library.conda_for_cuda;
  entry.name += suffix_of(device);
  entry.device = device;
  return entry;
}

Entry find_entry(std::string_view name) {
  std::vector<std::string> known;
  for (Entry& entry : read_entries()) {
    if (entry.name == name) return std::move(entry);
    known.push_back(entry.name);
  }
  throw InputError("{} (your own go in ./assay.toml)", unknown_name("subject", name, known).what());
}

}  // namespace

std::string_view name_of(Mode mode) { return mode_names.at(static_cast<int>(mode)); }

Mode parse_mode(std::string_view name) { return parse_enum<Mode>("mode", name, mode_names); }

bool Subject::is_on_card() const { return entry->device != Device::cpu; }

bool Subject::is_kernel() const { return entry->kernel.has_value(); }

bool Subject::compiles_slowly() const {
  return mode == Mode::compiled && entry->source != Source::command && entry->library.worker == Library::python;
}

bool Subject::offers(Mode other) const { return other == Mode::best || std::ranges::count(modes, other) != 0; }

bool Subject::has_derivatives() const { return entry->derivatives && mode != Mode::plain; }

Subject Subject::with_mode(Mode other) const {
  if (!offers(other)) {
    std::vector<std::string_view> offered = mapped(modes, [](Mode each) { return name_of(each); });
    throw InputError("{} has no {} mode; it has {}", name, name_of(other), fmt::join(offered, ", "));
  }
  Subject result = *this;
  Label parts = parse_label(label);
  parts.mode = name_of(other);
  result.label = parts.text();
  result.mode = other;
  result.mode_is_written = true;
  return result;
}

Subject find_subject(std::string_view spec) {
  Label label = parse_label(spec);
  const std::optional<std::string> mode = std::exchange(label.mode, std::nullopt);
  Entry entry = find_entry(label.name);
  return within(spec, [&] {
    if (label.version) {
      if (entry.source > Source::git)
        throw InputError("a subject given by '{}' takes no version", name_of(entry.source));
      if (entry.version.empty()) throw InputError("its entry has no 'version' for this one to replace");
      entry.version = *label.version;
      validate_version(entry.version, entry.source);
    } else {
      entry = as_installed(std::move(entry));
    }
    if (label.device) entry = moved_to(parse_device(*label.device), std::move(entry));
    Subject subject = subject_of(std::move(entry));
    subject.label = label.text();
    return mode ? subject.with_mode(parse_mode(*mode)) : subject;
  });
}

bool is_meant_to_run_eagerly(const std::string& library) {
  static const std::vector<Library> libraries = built_in_libraries();
  const auto found = std::ranges::find(libraries, library, &Library::name);
  return found == libraries.end() || !found->advises_compiling;
}

std::vector<Subject> known_subjects() {
  return mapped(read_entries(), [&](Entry& entry) { return subject_of(as_installed(std::move(entry))); });
}

}  // namespace assay
