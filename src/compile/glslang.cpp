#include "compile/glslang.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <array>
#include <filesystem>
#include <list>
#include <spirv-tools/libspirv.hpp>

#include "compile/debug_strings.hpp"

namespace wr::compile {
namespace {

namespace fs = std::filesystem;

std::optional<EShLanguage> stage_of(const fs::path& path) {
  constexpr std::array<std::pair<std::string_view, EShLanguage>, 14> kStages{{{".comp", EShLangCompute},
                                                                              {".vert", EShLangVertex},
                                                                              {".tesc", EShLangTessControl},
                                                                              {".tese", EShLangTessEvaluation},
                                                                              {".geom", EShLangGeometry},
                                                                              {".frag", EShLangFragment},
                                                                              {".rgen", EShLangRayGen},
                                                                              {".rint", EShLangIntersect},
                                                                              {".rahit", EShLangAnyHit},
                                                                              {".rchit", EShLangClosestHit},
                                                                              {".rmiss", EShLangMiss},
                                                                              {".rcall", EShLangCallable},
                                                                              {".task", EShLangTask},
                                                                              {".mesh", EShLangMesh}}};
  for (const auto& [extension, stage] : kStages) {
    if (lower_extension(path.string()) == extension || lower_extension(path.stem().string()) == extension) return stage;
  }
  return std::nullopt;
}

/// By the file's name, or else by glslc's pragma.
EShLanguage choose_stage(const std::string& path, const std::string& text, const Options& options) {
  if (const auto stage = stage_of(path)) return *stage;
  constexpr std::string_view kPragma = "#pragma shader_stage(";
  const size_t pragma = text.find(kPragma);
  const std::string name =
      pragma == std::string::npos ? options.default_stage : text.substr(pragma + kPragma.size(), 5);
  if (name.starts_with("tess")) return name == "tessc" ? EShLangTessControl : EShLangTessEvaluation;
  return stage_of("shader." + name.substr(0, 4)).value_or(EShLangCompute);
}

/// Looks beside the including file, and then in the -I folders.
class Includes : public glslang::TShader::Includer {
 public:
  Includes(const Options& options, std::vector<std::string>& files) : options_(options), files_(files) {}

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    return open(fs::path(includer).parent_path() / name, depth);
  }
  IncludeResult* includeSystem(const char* name, const char*, size_t depth) override {
    for (const std::string& folder : options_.include_folders) {
      if (IncludeResult* found = open(fs::path(folder) / name, depth)) return found;
    }
    return nullptr;
  }
  void releaseInclude(IncludeResult*) override {}

  std::map<std::string, std::string_view> text_by_name() const {
    std::map<std::string, std::string_view> texts;
    for (const IncludeResult& file : results_) texts[file.headerName] = {file.headerData, file.headerLength};
    return texts;
  }

 private:
  IncludeResult* open(const fs::path& path, size_t depth) {
    constexpr size_t kMostDepth = 64;  // A file may include itself.
    constexpr size_t kMostIncludes = 10'000;
    if (depth > kMostDepth || files_.size() > kMostIncludes) return nullptr;
    const std::string& name = files_.emplace_back(path.string());
    std::optional<std::string> text = read_source(name);
    if (!text) return nullptr;
    const std::string& kept = texts_.emplace_back(std::move(*text));
    return &results_.emplace_back(name, kept.data(), kept.size(), nullptr);
  }

  const Options& options_;
  std::vector<std::string>& files_;
  std::list<std::string> texts_;
  std::list<IncludeResult> results_;
};

}  // namespace

bool lacks_entry_point(const Result& result) {
  const auto says = [&result](const char* words) { return result.messages.find(words) != std::string::npos; };
  return says("Entry point not found") || says("Missing entry point");
}

Result compile_with_glslang(const std::string& path, const std::string& text, Language language,
                            const Options& options) {
  [[maybe_unused]] static const bool started = glslang::InitializeProcess();
  const bool is_hlsl = language == Language::hlsl;
  const EShLanguage stage = choose_stage(path, text, options);
  // glslc allows #include without asking, and most projects rely on that.
  std::string preamble = is_hlsl ? "" : "#extension GL_GOOGLE_include_directive : enable\n";
  for (const Macro& macro : options.macros) preamble += "#define " + macro.name + " " + macro.value + "\n";

  glslang::TShader shader(stage);
  const char* const source = text.c_str();
  const char* const name = path.c_str();
  shader.setStringsWithLengthsAndNames(&source, nullptr, &name, 1);
  shader.setPreamble(preamble.c_str());
  if (is_hlsl) shader.setEntryPoint(options.entry_point.c_str());
  shader.setEnvInput(is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, stage, glslang::EShClientVulkan, 100);
  // glslang 12 makes HLSL's buffers in a way that is invalid from SPIR-V 1.4 on.
  const uint32_t minor = is_hlsl ? 3 : options.spirv_minor;
  shader.setEnvClient(glslang::EShClientVulkan, minor >= 6   ? glslang::EShTargetVulkan_1_3
                                                : minor >= 4 ? glslang::EShTargetVulkan_1_2
                                                             : glslang::EShTargetVulkan_1_1);
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(1 << 16 | minor << 8));
  const auto rules =
      static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | EShMsgDebugInfo |
                               (is_hlsl ? EShMsgReadHlsl | EShMsgHlslOffsets | EShMsgHlslLegalization : 0));

  Result result{.files = {path}};
  Includes includes(options, result.files);
  glslang::TProgram program;
  program.addShader(&shader);
  const bool parsed = shader.parse(GetDefaultResources(), 450, false, rules, includes);
  const bool linked = parsed && program.link(rules) && program.mapIO();
  result.messages = std::string(shader.getInfoLog()) + program.getInfoLog();
  result.messages.erase(result.messages.find_last_not_of(" \n") + 1);
  // For an entry point that HLSL lacks, glslang only warns, and makes an empty one.
  if (!linked || lacks_entry_point(result)) return result;

  glslang::SpvOptions spirv_options;
  spirv_options.generateDebugInfo = true;
  spirv_options.disableOptimizer = !is_hlsl;  // HLSL is not legal SPIR-V without it.
  std::vector<uint32_t> words;
  spv::SpvBuildLogger log;
  std::map<std::string, std::string_view> texts = includes.text_by_name();
  texts[path] = text;
  if (is_hlsl && options.keeps_names) {
    glslang::SpvOptions plain = spirv_options;
    plain.disableOptimizer = true;
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &plain);
    restore_debug_strings(words, texts);
    if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Validate(words)) words.clear();
  }
  if (words.empty()) glslang::GlslangToSpv(*program.getIntermediate(stage), words, &log, &spirv_options);
  restore_debug_strings(words, texts);
  result.messages += log.getAllMessages();
  result.spirv.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
  return result;
}

}  // namespace wr::compile
