#include "program/saved_tensor.h"

#include <fmt/ranges.h>
#include <miniz/miniz.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <map>
#include <memory>
#include <ranges>
#include <regex>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lists.h"
#include "program/case_bundle.h"

namespace assay {
namespace {

using DtypeCodes = std::map<std::string, Dtype>;

Dtype dtype_by_code(const DtypeCodes& codes, const std::string& code) {
  if (const auto found = codes.find(code); found != codes.end()) return found->second;
  throw InputError("its dtype '{}' is none of {}; convert it before saving", code,
                   fmt::join(mapped(formats, &Format::name), ", "));
}

// The position of the chosen one among the names.
std::size_t chosen_among(const std::vector<std::string>& names, const std::optional<std::string>& name) {
  if (names.empty()) throw InputError("holds no tensor");
  if (name) return parse_enum<std::size_t>("tensor", *name, names);
  constexpr std::size_t most_shown = 8;
  if (names.size() > 1) {
    throw InputError("holds {} tensors, so give a 'name', such as {}", names.size(),
                     fmt::join(std::span(names).first(std::min(names.size(), most_shown)), ", "));
  }
  return 0;
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes | std::views::reverse) number = number << 8U | static_cast<std::uint8_t>(byte);
  return number;
}

// Checks the size first, since a few bytes of a header can ask for any amount of memory.
Tensor tensor_to_fill(const TensorType& type, std::uint64_t bytes) {
  validate(type.shape);
  const std::uint64_t needed = element_count(type.shape) * byte_size(type.dtype);
  if (bytes != needed)
    throw InputError("{} takes {} bytes, but there are {}; is the file whole?", describe(type), needed, bytes);
  return Tensor(type);
}

Tensor from_column_major(const Tensor& stored) {
  Indices strides = row_major_strides({stored.shape().rbegin(), stored.shape().rend()});
  std::ranges::reverse(strides);
  const Indices offsets = strided_offsets(stored.shape(), strides);
  const std::size_t width = byte_size(stored.dtype());
  Tensor tensor(stored.type());
  for (Index i = 0; i < tensor.size(); ++i)
    std::ranges::copy(stored.bytes().subspan(offsets[i] * width, width), tensor.bytes().subspan(i * width).begin());
  return tensor;
}

Shape npy_shape(const std::string& text) {
  Shape shape;
  const std::regex number(R"(\d+)");
  for (auto each = std::sregex_iterator(text.begin(), text.end(), number); each != std::sregex_iterator(); ++each) {
    const std::string digits = each->str();
    if (std::from_chars(digits.data(), digits.data() + digits.size(), shape.emplace_back()).ec != std::errc())
      throw InputError("an axis of {} is too long", digits);
  }
  return shape;
}

Tensor parse_npy(std::string_view bytes) {
  // NumPy has no bfloat16, and saves that of JAX as two opaque bytes.
  static const DtypeCodes codes{{"b1", Dtype::boolean},   {"i1", Dtype::int8},       {"u1", Dtype::uint8},
                                {"i4", Dtype::int32},     {"i8", Dtype::int64},      {"f2", Dtype::float16},
                                {"V2", Dtype::bfloat16},  {"f4", Dtype::float32},    {"f8", Dtype::float64},
                                {"c8", Dtype::complex64}, {"c16", Dtype::complex128}};
  constexpr std::string_view magic = "\x93NUMPY";
  constexpr std::size_t longest_header = 4096;
  if (!bytes.starts_with(magic) || bytes.size() < magic.size() + 6) throw InputError("is not in NumPy's .npy format");
  const std::size_t length_size = bytes[magic.size()] == 1 ? 2 : 4;
  const std::size_t start = magic.size() + 2 + length_size;
  const std::uint64_t length = little_endian(bytes.substr(start - length_size, length_size));
  if (length > bytes.size() - start) throw InputError("ends inside its header; is the file whole?");
  const std::string header(bytes.substr(start, std::min(length, longest_header)));
  const auto field = [&](const std::string& key, const std::string& pattern) {
    std::smatch match;
    if (!std::regex_search(header, match, std::regex(R"(['"])" + key + R"(['"]\s*:\s*)" + pattern)))
      throw InputError("its header has no plain '{}'; only arrays of numbers can be read", key);
    return match.str(1);
  };
  const std::string code = field("descr", R"(['"]([<>|=][\w\[\]]+)['"])");
  const std::string_view data = bytes.substr(start + length);
  const Dtype dtype = dtype_by_code(codes, code.substr(1));
  Tensor tensor = tensor_to_fill({dtype, npy_shape(field("shape", R"(\(([\d\s,L]*)\))"))}, data.size());
  std::ranges::copy(std::as_bytes(std::span(data)), tensor.bytes().begin());
  const std::size_t part = byte_size(real_dtype(dtype));
  for (std::size_t at = 0; code[0] == '>' && at < data.size(); at += part)
    std::ranges::reverse(tensor.bytes().subspan(at, part));
  return field("fortran_order", "(True|False)") == "True" ? from_column_major(tensor) : tensor;
}

Tensor read_npz(const std::filesystem::path& file, const std::optional<std::string>& name) {
  mz_zip_archive archive{};
  const auto failure = [&] {
    return InputError("cannot be read as a zip archive: {}", mz_zip_get_error_string(mz_zip_get_last_error(&archive)));
  };
  if (mz_zip_reader_init_file(&archive, file.c_str(), 0) == 0) throw failure();
  const std::unique_ptr<mz_zip_archive, decltype(&mz_zip_reader_end)> closing(&archive, mz_zip_reader_end);
  std::vector<std::string> names;
  for (mz_uint index = 0; index < mz_zip_reader_get_num_files(&archive); ++index) {
    mz_zip_archive_file_stat entry{};
    if (mz_zip_reader_file_stat(&archive, index, &entry) == 0) throw failure();
    std::string& key = names.emplace_back(static_cast<const char*>(entry.m_filename));
    if (constexpr std::string_view suffix = ".npy"; key.ends_with(suffix)) key.resize(key.size() - suffix.size());
  }
  const std::size_t index = chosen_among(names, name);
  std::size_t size = 0;
  const std::unique_ptr<void, decltype(&mz_free)> bytes(
      mz_zip_reader_extract_to_heap(&archive, static_cast<mz_uint>(index), &size, 0), mz_free);
  if (!bytes) throw failure();
  return within(names[index], [&] { return parse_npy({static_cast<const char*>(bytes.get()), size}); });
}

const DtypeCodes& safetensors_codes() {
  static const DtypeCodes codes{{"BOOL", Dtype::boolean},
                                {"I8", Dtype::int8},
                                {"U8", Dtype::uint8},
                                {"F8_E4M3", Dtype::float8_e4m3fn},
                                {"F8_E5M2", Dtype::float8_e5m2},
                                {"I32", Dtype::int32},
                                {"I64", Dtype::int64},
                                {"F16", Dtype::float16},
                                {"BF16", Dtype::bfloat16},
                                {"F32", Dtype::float32},
                                {"F64", Dtype::float64},
                                {"C64", Dtype::complex64}};
  return codes;
}

// A model's file can be far larger than memory, so this reads only the header and the one tensor.
Tensor read_safetensors(const std::filesystem::path& file, const std::optional<std::string>& name) {
  std::ifstream stream(file, std::ios::binary);
  const auto read = [&](std::span<char> into) {
    if (!stream.read(into.data(), std::ssize(into))) throw InputError("ends too early; is the file whole?");
  };
  std::string text(sizeof(std::uint64_t), '\0');
  read(text);
  const std::uint64_t length = little_endian(text);
  const std::uint64_t left = std::filesystem::file_size(file) - text.size();
  if (length > left) throw InputError("is not a whole file in the safetensors format");
  text.resize(length);
  read(text);
  const Json header = within("its header", [&] { return parse_json(text); });
  std::vector<std::string> names;
  for (const auto& item : as_object(header).items()) {
    if (item.key() != "__metadata__") names.push_back(item.key());
  }
  const std::string& key = names[chosen_among(names, name)];
  return within(key, [&] {
    const Json& entry = header[key];
    const auto integers = [](const Json& list) { return mapped(as_array(list), as_integer); };
    const Indices range = read_member(entry, "data_offsets", integers);
    if (range.size() != 2 || range[0] < 0 || range[1] < range[0] || std::cmp_greater(range[1], left - length))
      throw InputError("its data lie outside the file; is the file whole?");
    Tensor tensor = tensor_to_fill({dtype_by_code(safetensors_codes(), read_member(entry, "dtype", as_text)),
                                    read_member(entry, "shape", integers)},
                                   range[1] - range[0]);
    stream.seekg(range[0], std::ios::cur);
    read({reinterpret_cast<char*>(tensor.bytes().data()), tensor.bytes().size()});
    return tensor;
  });
}

Tensor read_by_extension(const std::filesystem::path& file, const std::optional<std::string>& name) {
  const std::string extension = extension_of(file);
  if (extension != ".npy" && extension != ".npz" && extension != ".safetensors")
    throw InputError("is not a .npy, .npz or .safetensors file");
  if (!std::ifstream(file) || !std::filesystem::is_regular_file(file))
    throw InputError("there is no such file to read");
  if (extension == ".npz") return read_npz(file, name);
  if (extension == ".safetensors") return read_safetensors(file, name);
  if (name) throw InputError("holds one tensor, which has no name");
  return parse_npy(read_file(file));
}

}  // namespace

Tensor read_saved_tensor(const std::filesystem::path& file, const std::optional<std::string>& name) {
  return within(file.string(), [&] {
    Tensor tensor = read_by_extension(file, name);
    constexpr auto largest = static_cast<std::int64_t>(largest_finite(Dtype::int64));
    const auto is_too_large = [](std::int64_t x) { return x > largest || x < -largest; };
    if (tensor.dtype() == Dtype::int64 && std::ranges::any_of(tensor.elements<std::int64_t>(), is_too_large))
      throw InputError("holds an integer beyond ±2^53");
    return tensor;
  });
}

bool fits_safetensors(Dtype dtype) { return std::ranges::count(std::views::values(safetensors_codes()), dtype) > 0; }

std::string safetensors_bytes(const NamedTensors& tensors) {
  Json header = Json::object();
  std::size_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const auto code = std::ranges::find(safetensors_codes(), tensor->dtype(), &DtypeCodes::value_type::second);
    const std::size_t begin = std::exchange(end, end + tensor->bytes().size());
    header[name] = {{"dtype", code->first}, {"shape", tensor->shape()}, {"data_offsets", {begin, end}}};
  }
  const std::string text = header.dump();
  const std::uint64_t length = text.size();
  std::string bytes(reinterpret_cast<const char*>(&length), sizeof(length));
  bytes.reserve(bytes.size() + length + end);
  bytes += text;
  for (const auto& [name, tensor] : tensors)
    bytes.append(reinterpret_cast<const char*>(tensor->bytes().data()), tensor->bytes().size());
  return bytes;
}

}  // namespace assay
