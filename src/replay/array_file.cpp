#include "replay/array_file.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <xtensor/xnpy.hpp>

#include "trace/limits.hpp"

namespace wr::replay {
namespace {

using shader::Kind;
using shader::ScalarType;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::array<std::pair<char, Kind>, 3> kNpyKinds{
    {{'f', Kind::real}, {'i', Kind::signed_integer}, {'u', Kind::unsigned_integer}}};

std::string read_whole_file(const std::string& path) {
  const auto refuse_size = [&path](uint64_t size) {
    if (size > trace::kMaxDumpBytes) throw Error(fmt::format("{} is over the limit of 4 GiB for a buffer", path));
  };
  std::error_code unknown;
  if (const uint64_t size = std::filesystem::file_size(path, unknown); !unknown) refuse_size(size);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65536> piece{}; file;) {
    file.read(piece.data(), piece.size());
    refuse_size(bytes.append(piece.data(), file.gcount()).size());
  }
  if (!file.is_open() || file.bad()) throw Error(fmt::format("can't read {}: {}", path, std::strerror(errno)));
  return bytes;
}

ScalarType type_of_npy(const std::string& description) {
  for (const auto& [letter, kind] : kNpyKinds) {
    for (const uint8_t bytes : {1, 2, 4, 8}) {
      if (description.substr(1) != fmt::format("{}{}", letter, bytes) || (kind == Kind::real && bytes == 1)) continue;
      if (description[0] == '>' && bytes > 1) throw Error("it is big-endian");
      return {kind, static_cast<uint8_t>(8 * bytes)};
    }
  }
  throw Error(fmt::format("its type '{}' is neither a float nor an integer", description));
}

/// xtensor's public loader wants the type at compile time and has no float16, so only its header parser is used.
void parse_npy(Array& array) {
  constexpr size_t kMostHeaderBytes = 4096;
  std::string& bytes = array.bytes;
  const size_t start = bytes.size() > 6 && bytes[6] == 1 ? 10 : 12;
  uint32_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, &bytes[8], start - 8);
  if (length < 3 || length > kMostHeaderBytes || bytes.size() < start + length || bytes[start] != '{')
    throw Error("its header is cut short or damaged");
  std::string description;
  bool is_fortran = false;
  xt::detail::parse_header(bytes.substr(start, length), description, &is_fortran, array.shape);
  if (is_fortran && array.shape.size() > 1) throw Error("it is in Fortran order: save numpy.ascontiguousarray of it");
  const ScalarType type = type_of_npy(description);
  array.type = type;
  bytes.erase(0, start + length);
  double expected = type.width / 8.0;
  for (const size_t side : array.shape) expected *= static_cast<double>(side);
  if (expected != static_cast<double>(bytes.size()))
    throw Error(fmt::format("its header calls for {} bytes, and it has {}", expected, bytes.size()));
}

std::optional<ScalarType> channel_type(const analysis::ElementLayout& layout) {
  const analysis::Channel& first = layout.channels.front();
  const auto is_like_first = [&first](const analysis::Channel& other) { return other.bits == first.bits; };
  const bool is_plain = first.offset == 0 && first.bits % 8 == 0 && std::ranges::all_of(layout.channels, is_like_first);
  return is_plain ? std::optional(ScalarType{first.kind, static_cast<uint8_t>(first.bits)}) : std::nullopt;
}

}  // namespace

Array read_array(const std::string& path) {
  Array array{read_whole_file(path)};
  try {
    if (array.bytes.starts_with(kNpyMagic)) {
      parse_npy(array);
    } else if (path.ends_with(".npy") || path.ends_with(".npz")) {
      throw Error("it lacks the magic number of a .npy file");
    }
  } catch (const std::exception& error) {
    throw Error(fmt::format("can't read {} as an array: {}", path, error.what()));
  }
  if (array.bytes.empty()) throw Error(fmt::format("{} holds no data", path));
  return array;
}

OutputFile file_of(const Kernel& kernel, const analysis::OutputView& view, std::string_view region) {
  OutputFile file{view.slot() + ".bin", "", region.substr(view.offset, view.size)};
  const std::optional<ScalarType> type = view.type_assumed ? std::nullopt
                                         : view.texels     ? channel_type(*view.texels)
                                                           : view.block->only_type();
  const auto* kind = std::ranges::find(kNpyKinds, type.value_or(ScalarType{}).kind, &std::pair<char, Kind>::second);
  if (!type || kind == kNpyKinds.end() || view.size % (type->width / 8) != 0) return file;

  const size_t count = view.size / (type->width / 8);
  std::vector<size_t> shape{count};
  if (view.extent[0] != 0)
    shape = {view.extent[2], view.extent[1], view.extent[0], view.texels.value().channels.size()};
  if (shape.size() == 4 && shape.front() == 1) shape.erase(shape.begin());
  if (const auto given = kernel.shapes.find(view.region); given != kernel.shapes.end()) {
    size_t elements = 1;
    for (const size_t side : given->second) elements *= side;
    if (elements == count) shape = given->second;
  }
  std::ostringstream head;
  xt::detail::write_header(head, fmt::format("{}{}{}", type->width == 8 ? '|' : '<', kind->first, type->width / 8),
                           false, shape);
  return {view.slot() + ".npy", head.str(), file.data};
}

}  // namespace wr::replay
