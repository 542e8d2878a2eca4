#include "shader/export.hpp"

#include <fmt/core.h>

#include "shader/contain.hpp"
#include "shader/decompile.hpp"
#include "shader/program.hpp"
#include "shader/spirv.hpp"
#include "shader/validation.hpp"

namespace wr::shader {
namespace {

constexpr std::array kLanguageNames{"spirv", "asm", "glsl", "hlsl", "msl"};

using spirv::first_word;

void write_specialized(const Instruction& in, const Constant& value, std::vector<uint32_t>& words) {
  const ScalarType type = value.type->scalar;
  if (type.kind == Kind::boolean) {
    const uint32_t op = value.bits != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
    words.insert(words.end(), {first_word(op, 3), in.type, in.result});
    return;
  }
  const uint64_t bits = type.kind == Kind::signed_integer ? value.scalar().as_signed() : value.bits;
  words.insert(words.end(), {in[0], in.type, in.result, static_cast<uint32_t>(bits)});
  if (type.width == 64) words.push_back(static_cast<uint32_t>(bits >> 32));
}

bool sets_local_size(const Instruction& in, const EntryPoint& entry) {
  if (in.op == spv::OpDecorate) return in[2] == spv::DecorationBuiltIn && in[3] == spv::BuiltInWorkgroupSize;
  return (in.op == spv::OpExecutionMode || in.op == spv::OpExecutionModeId) && in[1] == entry.function &&
         (in[2] == spv::ExecutionModeLocalSize || in[2] == spv::ExecutionModeLocalSizeId);
}

/// The module with its specialization as the defaults, and its local size as plain numbers: SPIRV-Cross refuses or
/// misreads a size that is an expression.
std::vector<uint32_t> specialized_words(const Program& program) {
  const Module& module = program.module;
  const auto* size = std::get_if<Extent>(&program.local_size);
  std::vector<uint32_t> words(module.words().begin(), module.words().begin() + kHeaderWords);
  size_t after_entry_points = 0;
  for (const Instruction& in : module.instructions()) {
    const bool is_specialized = in.op >= spv::OpSpecConstantTrue && in.op <= spv::OpSpecConstant;
    const Constant* value = is_specialized ? program.declarations.find_constant(in.result) : nullptr;
    if (value != nullptr && value->missing == Unavailable::none) {
      write_specialized(in, *value, words);
    } else if (size == nullptr || !sets_local_size(in, program.entry)) {
      words.insert(words.end(), in.words.begin(), in.words.end());
    }
    if (in.op == spv::OpEntryPoint) after_entry_points = words.size();
  }
  if (size != nullptr) {
    const auto [x, y, z] = *size;
    words.insert(words.begin() + static_cast<ptrdiff_t>(after_entry_points),
                 {first_word(spv::OpExecutionMode, 6), program.entry.function, spv::ExecutionModeLocalSize, x, y, z});
  }
  return words;
}

/// SPIRV-Cross passes over a type that it doesn't know and fails later, with a message that says nothing of it.
std::string decompile_or_explain(const Program& program, Language language) {
  try {
    return contain("SPIRV-Cross", [&] {
      return decompile(specialized_words(program), program.entry.name, program.entry.model, language);
    });
  } catch (const Error& error) {
    for (const Instruction& in : program.module.globals()) {
      if (in.op == newer::OpTypeCooperativeMatrix || in.op == spv::OpTypeCooperativeMatrixNV)
        throw Error(
            fmt::format("this build's SPIRV-Cross can't translate its cooperative matrices ({})", error.what()));
    }
    throw;
  }
}

}  // namespace

Language parse_language(std::string_view name) {
  for (size_t index = 0; index < kLanguageNames.size(); ++index) {
    if (name == kLanguageNames[index]) return static_cast<Language>(index);
  }
  throw Error(fmt::format("'{}' is not a shader language; use spirv, asm, glsl, hlsl or msl", name));
}

std::string translate(std::string_view spirv, const trace::Stage& stage, Language language) {
  if (language == Language::spirv) return std::string(spirv);
  try {
    if (language == Language::assembly) return disassemble(words_of(spirv));
    // SPIRV-Cross trusts its input, and passes over instructions that it does not know.
    const Validation validation = validate(words_of(spirv), Rules::structure);
    if (validation.validity != Validity::valid) throw Error(validation.problem);
    const Program program(std::make_shared<const Module>(spirv), stage);
    return decompile_or_explain(program, language);
  } catch (const Error& error) {
    throw Error(fmt::format("can't show this shader as {}: {}; {}--as spirv exports it unchanged",
                            kLanguageNames[static_cast<size_t>(language)], error.what(),
                            language == Language::assembly ? "" : "--as asm may show it, and "));
  }
}

}  // namespace wr::shader
