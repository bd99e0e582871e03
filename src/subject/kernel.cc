#include "subject/kernel.h"

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/extension.h"
#include "base/files.h"
#include "subject/entry.h"

namespace assay {
namespace {

constexpr const char* triton_package = "triton==3.9.0";

bool imports(const FunctionName& kernel, const std::string& module) {
  return extension_of(kernel.file) == ".py" &&
         std::regex_search(read_file(kernel.file),
                           std::regex("(^|[\\s;]|\xBF)(import|from) " + module + "\\b", std::regex::multiline));
}

}  // namespace

Subject kernel_subject(const std::string& name, const std::string& host) {
  const FunctionName kernel = within("--kernel", [&] { return parse_function_name(name); });
  const bool uses_triton = imports(kernel, "triton");
  Subject subject = find_subject(!host.empty() ? host : uses_triton ? "torch" : "numpy");
  Entry entry = *subject.entry;
  if (entry.source == Source::command || entry.library.worker != Library::python)
    throw InputError("a kernel takes the arrays of numpy, torch or jax, and not of {}", subject.label);
  entry.kernel = kernel;
  // PyTorch for a GPU comes with Triton.
  if (uses_triton && entry.device == Device::cpu) {
    entry.environment.emplace("TRITON_INTERPRET", "1");
    const bool has_own =
        std::ranges::any_of(entry.pip, [](const std::string& each) { return each.starts_with("triton"); });
    if (entry.source != Source::python && !has_own) entry.pip.emplace_back(triton_package);
  }
  subject.label = name + suffix_of(entry.device);
  subject.entry = std::make_shared<const Entry>(std::move(entry));
  return subject;
}

}  // namespace assay
