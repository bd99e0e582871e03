#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/lists.h"
#include "bench/statistics.h"

namespace assay {

// Readers for the tables of a user's TOML file. Each leaves its target as it is where the key is absent.

template <class Target, class Read>
void read_setting(const Json& table, const char* key, Target& target, Read read) {
  if (const Json* value = optional_member(table, key)) target = within(key, [&] { return read(*value); });
}

// `parse` takes each name of the list.
template <class Item, class Parse>
void read_names(const Json& table, const char* key, std::vector<Item>& target, Parse parse) {
  read_setting(table, key, target, [&](const Json& list) {
    return mapped(as_array(list), [&](const Json& name) { return parse(as_text(name)); });
  });
}

inline void read_count(const Json& table, const char* key, int& target, int least = 0) {
  constexpr int most = 1'000'000'000;
  read_setting(table, key, target, [&](const Json& value) {
    if (as_integer(value) < least || as_integer(value) > most) throw InputError("must be from {} to {}", least, most);
    return static_cast<int>(as_integer(value));
  });
}

inline void read_ratio(const Json& table, const char* key, double& target) {
  read_setting(table, key, target, [](const Json& value) {
    if (!(as_number(value) >= least_gap)) throw InputError("must be a time ratio of {} or more", least_gap);
    return as_number(value);
  });
}

inline void read_minutes(const Json& table, const char* key, double& target) {
  read_setting(table, key, target, [](const Json& value) {
    if (!(as_number(value) > 0)) throw InputError("must be positive");
    return as_number(value);
  });
}

// Calls `read` with the table of that name, if there is one.
template <class Read>
void read_section(const Json& document, const std::string& name, const std::vector<std::string>& keys, Read read) {
  if (!document.contains(name)) return;
  within("[" + name + "]", [&] {
    allow_only_keys(as_object(document[name]), keys);
    read(document[name]);
  });
}

}  // namespace assay
