#pragma once

#include <string>
#include <vector>

#include "subject/entry.h"
#include "subject/installer.h"
#include "subject/launch.h"

namespace assay {

// Each installs what is missing of the entry's library, and returns how to start its worker.
Launch install_python_worker(const Entry& entry, Installer& installer);
Launch install_cargo_worker(const Entry& entry, Installer& installer);
Launch install_julia_worker(const Entry& entry, Installer& installer);

// Each copies the source of the entry's release, without its patches, to a folder in `to` for each package or crate.
void copy_installed_package(const Entry& entry, const std::filesystem::path& to, Installer& installer);
void copy_released_crates(const Entry& entry, const std::filesystem::path& to, Installer& installer);

// The conda packages that the entry needs. One of the entry's own replaces the library's of that name.
std::vector<std::string> conda_packages(const Entry& entry);

// `base` with the entry's `env` on top.
Environment environment_of(const Entry& entry, Environment base);

// The entry's `env` and conda packages, as part of a key.
std::string settings_key(const Entry& entry);

}  // namespace assay
