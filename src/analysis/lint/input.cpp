#include "analysis/lint/input.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <utility>

#include "analysis/nearest.hpp"
#include "shader/spirv.hpp"
#include "trace/capture.hpp"

namespace wr::analysis {
namespace {

using shader::Kind;
using shader::ScalarType;

const char* compiler_for(std::string_view path) {
  if (path.ends_with(".slang")) return "slangc SOURCE -target spirv -o OUT.spv";
  if (path.ends_with(".spvasm")) return "spirv-as SOURCE -o OUT.spv";
  return "glslangValidator -V -g SOURCE -o OUT.spv";
}

[[noreturn]] void refuse_other_file(const std::string& path, std::string_view start) {
  if (start.empty()) throw Error(fmt::format("{} is empty; give a capture or a SPIR-V module", path));
  const bool is_utf16 = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  if (!is_utf16 && start.find('\0') != std::string_view::npos) {
    throw Error(fmt::format("{} is neither a capture nor SPIR-V; give a .wrtrace or a .spv file", path));
  }
  throw Error(fmt::format(
      "{} is text, and source is known by a name that ends in .wgsl, .hlsl, .glsl or a stage such as .comp. Compile it "
      "(`{}`), or capture the program with wr-capture and lint the capture",
      path, compiler_for(path)));
}

template <class Number, class... Base>
std::optional<Number> parse_whole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> parse_bits(ScalarType type, std::string_view text) {
  if (type.kind == Kind::boolean) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional<uint64_t>(0) : std::nullopt;
  }
  if (type.is_float()) {
    const auto real = parse_whole<double>(text);
    const shader::Scalar rounded = shader::Scalar::from_real(type, real.value_or(0));
    return real && std::isfinite(*real) == std::isfinite(rounded.as_real()) ? std::optional(rounded.bits)
                                                                            : std::nullopt;
  }
  if (type.kind == Kind::signed_integer && !text.starts_with("0x")) {
    const auto number = parse_whole<int64_t>(text);
    const uint64_t bits = static_cast<uint64_t>(number.value_or(0)) & type.mask();
    return number == shader::Scalar{type, bits}.as_signed() ? std::optional(bits) : std::nullopt;
  }
  const auto number = text.starts_with("0x") ? parse_whole<uint64_t>(text.substr(2), 16) : parse_whole<uint64_t>(text);
  return number && *number <= type.mask() ? number : std::nullopt;
}

bool starts_as_spirv(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 4> start{};
  file.read(start.data(), start.size());
  if (!file.is_open() || file.bad()) throw Error(fmt::format("can't read {}: {}", path, std::strerror(errno)));
  return shader::has_magic({start.data(), start.size()});
}

std::optional<std::string> read_module(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 4096> piece{};
  const auto read_piece = [&] {
    file.read(piece.data(), piece.size());
    if (!file.is_open() || file.bad()) throw Error(fmt::format("can't read {}: {}", path, std::strerror(errno)));
    return std::string_view(piece.data(), file.gcount());
  };
  std::string bytes(read_piece());
  if (trace::Capture::has_magic(bytes)) return std::nullopt;
  if (!shader::has_magic(bytes)) refuse_other_file(path, bytes);
  while (file) {
    bytes += read_piece();
    if (bytes.size() > shader::kMaxModuleBytes) {
      throw Error(fmt::format("{} is over the limit of {} MiB for one module", path, shader::kMaxModuleBytes >> 20));
    }
  }
  return bytes;
}

Overrides::Overrides(const std::vector<std::string>& assignments, bool refuses_repeats)
    : refuses_repeats_(refuses_repeats) {
  for (const std::string& text : assignments) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw Error(fmt::format("--spec takes ID=VALUE, as in 0=64, not '{}'", text));
    assignments_.push_back({text.substr(0, equals), text.substr(equals + 1)});
  }
}

bool Overrides::apply(const shader::Program& program, trace::Stage& stage, std::string_view shader_name) {
  if (assignments_.empty()) return false;
  std::map<uint32_t, std::string> values;
  for (const shader::Instruction& in : program.module.globals()) {
    const auto id = program.module.decoration(in.result, spv::DecorationSpecId);
    if (!id || in.type == 0) continue;
    const std::string name = program.module.name(in.result);
    const ScalarType type = program.declarations.type(in.type).scalar;
    seen_.push_back(name.empty() ? std::to_string(*id) : fmt::format("{} ({})", *id, name));
    bool is_assigned = false;
    for (Assignment& assignment : assignments_) {
      if (assignment.constant != name && parse_whole<uint32_t>(assignment.constant) != id) continue;
      const auto bits = parse_bits(type, assignment.value);
      if (!bits) {
        throw Error(fmt::format("--spec {}: in {} the constant's type is {}, which has no value '{}'",
                                assignment.constant, shader_name, type.name(), assignment.value));
      }
      if (std::exchange(is_assigned, true) && refuses_repeats_)
        throw Error(fmt::format("--spec {}: constant {} is given twice", assignment.constant, *id));
      values[*id].assign(reinterpret_cast<const char*>(&*bits), type.width / 8);
      assignment.applied = true;
    }
  }
  std::erase_if(stage.specialization, [&](const auto& given) { return values.contains(given.id); });
  for (const auto& [id, bytes] : values) stage.specialization.push_back({id, bytes});
  return !values.empty();
}

Assignments Overrides::assignments() const {
  Assignments all;
  for (const Assignment& assignment : assignments_) all.emplace_back(assignment.constant, assignment.value);
  return all;
}

void Overrides::note_applied(const std::vector<std::string>& constants) {
  seen_.insert(seen_.end(), constants.begin(), constants.end());
  for (Assignment& assignment : assignments_)
    assignment.applied |= std::ranges::count(constants, assignment.constant) != 0;
}

void Overrides::check_all_applied() const {
  for (const Assignment& assignment : assignments_) {
    if (assignment.applied) continue;
    throw Error(fmt::format("--spec: no readable shader has the specialization constant '{}'; {}", assignment.constant,
                            describe_nearest(assignment.constant, seen_)));
  }
}

}  // namespace wr::analysis
