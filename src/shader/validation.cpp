#include "shader/validation.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "shader/contain.hpp"
#include "shader/module.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

constexpr size_t kMaxExtensions = 256;

/// The instructions up to the first one whose length is impossible.
std::vector<std::span<uint32_t>> well_formed_prefix(std::vector<uint32_t>& words) {
  std::vector<std::span<uint32_t>> instructions;
  spirv::walk(words, [&](const spirv::Instruction& in) {
    instructions.push_back(std::span(words).subspan(in.offset, in.size()));
  });
  return instructions;
}

bool has_opcode(std::span<const uint32_t> instruction, uint32_t op) { return (instruction[0] & spv::OpCodeMask) == op; }

/// Source languages such as WGSL and Slang were added with no extension, and mean nothing to a driver.
void forget_newer_language(const std::vector<std::span<uint32_t>>& instructions) {
  for (const auto in : instructions) {
    if (has_opcode(in, spv::OpSource) && in.size() > 1 && in[1] > spv::SourceLanguageHLSL) {
      in[1] = spv::SourceLanguageUnknown;
    }
  }
}

/// Drivers ignore it, and an old validator refuses much of what current compilers write. Under another name it is
/// checked only as far as any non-semantic set is.
void rename_debug_information(const std::vector<std::span<uint32_t>>& instructions) {
  constexpr size_t kWordAfterPrefix = 2 + std::string_view("NonSemantic.").size() / 4;
  for (const auto in : instructions) {
    if (has_opcode(in, spv::OpExtInstImport) &&
        spirv::Instruction{in}.string_at(2).starts_with("NonSemantic.Shader.DebugInfo")) {
      in[kWordAfterPrefix] = 0x5f5f5f5f;  // Underscores.
    }
  }
}

/// SPIRV-Tools has no call for this, but it warns of an extension that it does not know.
bool knows_extension(std::span<const uint32_t> declaration) {
  std::vector<uint32_t> probe{spv::MagicNumber, 0x10000, 0, 1, 0};
  probe.insert(probe.end(), declaration.begin(), declaration.end());
  bool known = true;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char*) {
    known = known && level != SPV_MSG_WARNING;
  });
  tools.Validate(probe);
  return known;
}

/// What the module uses that the installed SPIRV-Tools does not know. Empty if there is nothing.
std::string novelties(uint32_t version, const std::vector<std::span<uint32_t>>& instructions) {
  if (version > spv::Version && (version & 0xffff00ff) == 0x10000)
    return fmt::format("SPIR-V 1.{}", version >> 8 & 0xff);
  std::string names;
  size_t seen = 0;
  for (const auto in : instructions) {
    if (!has_opcode(in, spv::OpExtension) || ++seen > kMaxExtensions || knows_extension(in)) continue;
    names += (names.empty() ? "" : ", ") + std::string(spirv::Instruction{in}.string_at(1).substr(0, kMaxNameBytes));
  }
  return names;
}

std::string too_new(const std::string& novelties) {
  return fmt::format("it uses {}, which is newer than this build's SPIRV-Tools ({})", novelties,
                     spvSoftwareVersionString());
}

/// The position of the first instruction that SPIRV-Tools can't parse, if there is one.
std::optional<size_t> first_unparsed(const std::vector<uint32_t>& words) {
  size_t parsed = 0;
  const auto count = [](void* total, const spv_parsed_instruction_t*) {
    ++*static_cast<size_t*>(total);
    return SPV_SUCCESS;
  };
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  const spv_result_t result =
      spvBinaryParse(context.CContext(), &parsed, words.data(), words.size(), nullptr, count, nullptr);
  return result == SPV_SUCCESS ? std::nullopt : std::optional(parsed);
}

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \n");
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(" \n") + 1 - first));
}

/// Whether this SPIRV-Tools can be told of maintenance8 and maintenance9.
template <class Options>
bool allow_maintenance(Options& options) {
  if constexpr (requires { options.SetAllowVulkan32BitBitwise(true); }) {
    options.SetAllowOffsetTextureOperand(true);
    options.SetAllowVulkan32BitBitwise(true);
    return true;
  }
  return false;
}

/// The extension that lifts the rule which the message cites, or null.
const char* extension_allowing(const std::string& message) {
  const auto cites = [&](const char* rule) { return message.find(rule) != std::string::npos; };
  return cites("-Offset-04663") ? "VK_KHR_maintenance8" : cites("-Base-04781") ? "VK_KHR_maintenance9" : nullptr;
}

/// naga gives strides to private arrays, and storage classes to relaxed atomics. Vulkan has since forbidden both, but
/// drivers accept them, and the author of the WGSL can't change them. A `binding_array` with no length gets it from the
/// program's layout; without a program, naga leaves it open and omits the capability for that.
bool is_habit_of_naga(uint32_t generator, const std::string& message) {
  constexpr uint32_t kNaga = 28;  // In the half of the word that is meant for a version.
  return generator == kNaga && (message.find("-None-10684") != std::string::npos ||
                                message.find("-MemorySemantics-10871") != std::string::npos ||
                                message.find("-OpTypeRuntimeArray-04680") != std::string::npos);
}

Validation run_validator(std::vector<uint32_t> words, Rules rules) {
  const auto instructions = well_formed_prefix(words);
  forget_newer_language(instructions);
  rename_debug_information(instructions);

  std::string message;
  size_t ordinal = 0;  // Of the instruction, from 1.
  spvtools::SpirvTools tools(rules == Rules::vulkan ? SPV_ENV_VULKAN_1_3 : SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t& at, const char* text) {
    if (level > SPV_MSG_ERROR || !message.empty()) return;
    message = trimmed(text);
    ordinal = at.index;
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetWorkgroupScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  options.SetSkipBlockLayout(rules == Rules::structure);
  const bool knows_maintenance = allow_maintenance(options);
  if (tools.Validate(words.data(), words.size(), options)) return {};

  const char* const extension = knows_maintenance ? nullptr : extension_allowing(message);
  if (rules == Rules::vulkan && (extension != nullptr || is_habit_of_naga(words[2], message))) {
    Validation rest = run_validator(std::move(words), Rules::structure);
    if (rest.validity != Validity::valid || extension == nullptr) return rest;
    return {Validity::not_validated, too_new(extension)};
  }

  const std::string unknown = novelties(words[1], instructions);
  if (!unknown.empty()) return {Validity::not_validated, too_new(unknown)};

  Validation result{Validity::invalid, message};
  if (const auto unparsed = first_unparsed(words)) {
    ordinal = *unparsed + 1;
  } else if (const size_t split = message.rfind("\n  "); split != std::string::npos && ordinal != 0) {
    result.problem = trimmed(message.substr(0, split));
    result.instruction = trimmed(message.substr(split));
  }
  std::replace(result.problem.begin(), result.problem.end(), '\n', ' ');
  if (ordinal != 0 && ordinal <= instructions.size() + 1) {
    const uint32_t* start =
        ordinal == 1 ? words.data() + kHeaderWords : std::to_address(instructions[ordinal - 2].end());
    result.word = static_cast<uint32_t>(start - words.data());
  }
  return result;
}

std::string run_disassembler(std::vector<uint32_t> words) {
  const auto instructions = well_formed_prefix(words);
  forget_newer_language(instructions);
  std::string problem;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { problem = text; });
  std::string text;
  if (tools.Disassemble(words, &text, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT)) {
    return text;
  }
  const std::string unknown = novelties(words[1], instructions);
  throw Error(unknown.empty() ? trimmed(problem) : too_new(unknown));
}

}  // namespace

Validation validate(std::vector<uint32_t> words, Rules rules) {
  try {
    std::istringstream reply(contain("SPIRV-Tools", [&] {
      const Validation found = run_validator(std::move(words), rules);
      return fmt::format("{} {} {}{}{}", static_cast<int>(found.validity), found.word.value_or(0), found.problem, '\0',
                         found.instruction);
    }));
    int validity = 0;
    uint32_t word = 0;
    reply >> validity >> word >> std::ws;
    Validation found{static_cast<Validity>(validity)};
    if (word != 0) found.word = word;
    std::getline(std::getline(reply, found.problem, '\0'), found.instruction, '\0');
    return found;
  } catch (const Error& error) {
    return {Validity::not_validated, error.what()};
  }
}

std::string disassemble(std::vector<uint32_t> words) {
  return contain("SPIRV-Tools", [&] { return run_disassembler(std::move(words)); });
}

}  // namespace wr::shader
