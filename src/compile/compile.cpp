#include "compile/compile.hpp"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "compile/entry_points.hpp"
#include "compile/glslang.hpp"
#include "compile/wgsl.hpp"
#include "trace/error.hpp"

namespace wr::compile {
namespace {

std::optional<std::string> read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65536> piece{}; file;) {
    file.read(piece.data(), piece.size());
    bytes.append(piece.data(), file.gcount());
    if (bytes.size() > kMaxFileBytes)
      throw Error(fmt::format("{} is over the limit of {} MiB for a shader", path, kMaxFileBytes >> 20));
  }
  return file.is_open() && !file.bad() ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string plain_text(std::string text) {
  if (const bool is_big = text.starts_with("\xfe\xff"); is_big || text.starts_with("\xff\xfe")) {
    std::u16string units;
    for (size_t at = 0; at + 1 < text.size(); at += 2) {
      units.push_back(static_cast<char16_t>(static_cast<uint8_t>(text[at + (is_big ? 0 : 1)]) << 8 |
                                            static_cast<uint8_t>(text[at + (is_big ? 1 : 0)])));
    }
    text = utf8::utf16to8(units);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\r\n") != 0) plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

}  // namespace

Macro Macro::parse(std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_letter) || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      text.find_first_of("\r\n") != std::string_view::npos)
    throw Error(fmt::format("'{}' is no macro: write NAME or NAME=VALUE, on one line", text));
  return {std::string(name), equals == std::string_view::npos ? "1" : std::string(text.substr(equals + 1))};
}

std::optional<std::string> read_source(const std::string& path) {
  std::optional<std::string> bytes = read_bytes(path);
  return bytes ? std::optional(plain_text(std::move(*bytes))) : std::nullopt;
}

std::string lower_extension(std::string_view path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

Language language_of(std::string_view path, std::string_view bytes) {
  if (bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03")) return Language::spirv;
  const std::string extension = lower_extension(path);
  if (extension == ".spv") throw Error(fmt::format("{} is not SPIR-V: it lacks the magic number", path));
  for (const std::string_view other : {".slang", ".spvasm", ".cl", ".metal"}) {
    if (extension == other)
      throw Error(fmt::format("{} is not GLSL, HLSL or WGSL: compile it to SPIR-V, and give the .spv file", path));
  }
  if (extension == ".wgsl") return Language::wgsl;
  return extension == ".hlsl" ? Language::hlsl : Language::glsl;
}

Result compile_file(const std::string& path, const Options& options) {
  std::optional<std::string> bytes = read_bytes(path);
  if (!bytes) throw Error(fmt::format("can't read {}: {}", path, std::strerror(errno)));
  const Language language = language_of(path, *bytes);
  if (language == Language::spirv) {
    if (!options.macros.empty()) throw Error(fmt::format("-D needs source, and {} is SPIR-V: use --spec", path));
    return {std::move(*bytes), "", {path}};
  }
  const std::string text = plain_text(std::move(*bytes));
  if (text.find('\0') != std::string::npos) throw Error(fmt::format("{} is neither SPIR-V nor source text", path));
  if (language == Language::wgsl) return compile_wgsl(path, text, options);
  if (language == Language::hlsl) return compile_hlsl(path, text, options);
  return compile_with_glslang(path, text, language, options);
}

}  // namespace wr::compile
