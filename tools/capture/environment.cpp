#include "capture/environment.hpp"

#include <fmt/core.h>
#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <filesystem>
#include <fstream>

#include "capture/loader.hpp"
#include "trace/error.hpp"
#include "trace/session.hpp"

namespace wr::capture {
namespace {

constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";
constexpr const char* kPrintfBufferVariable = "VK_KHRONOS_VALIDATION_PRINTF_BUFFER_SIZE";

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

bool lists(const std::string& list, const std::string& entry) {
  return (':' + list + ':').find(':' + entry + ':') != std::string::npos;
}

std::string layer_folder() {
  const auto tools = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto folder = (tools / WAYRENDER_LAYER_FROM_BIN).lexically_normal();
  for (const char* file : {"wayrender.json", "libVkLayer_wayrender.so"}) {
    if (exists(folder / file)) continue;
    throw Error(fmt::format("the layer is missing: {} belongs with the tools, so install Wayrender again",
                            (folder / file).string()));
  }
  if (folder.string().find(':') != std::string::npos) {
    throw Error(
        fmt::format("the Vulkan loader can't search {}: move Wayrender to a path with no ':'", folder.string()));
  }
  return folder;
}

/// For each dispatch or draw. The validation layer's own default holds only about 20 lines.
std::string printf_buffer_bytes() {
  const std::string chosen = variable(kPrintfBufferVariable);
  return chosen.empty() ? "65536" : chosen;
}

/// Older validation layers read these from no variable.
std::string write_printf_settings(const std::string& folder) {
  std::string path = folder + "/vk_layer_settings.txt";
  std::ofstream file(path);
  file << "khronos_validation.printf_verbose = true\nkhronos_validation.printf_buffer_size = " << printf_buffer_bytes()
       << '\n';
  if (!file.flush()) throw Error("cannot write " + path + ": set TMPDIR to a writable folder");
  return path;
}

void configure_validation(const trace::Settings& settings, const std::string& folder, Environment& environment) {
  const std::optional<uint32_t> version = installed_layer_version(kValidationLayer);
  if (!version) {
    throw Error("--validate and --printf need the Khronos validation layer: install vulkan-validationlayers");
  }
  const auto asked = [&settings](const char* check) { return std::ranges::count(settings.validate, check) > 0; };
  if (*version >= VK_MAKE_API_VERSION(0, 1, 4, 0)) {
    const std::map<std::string, bool> switches{{"VALIDATE_CORE", asked("core")},
                                               {"VALIDATE_SYNC", asked("sync")},
                                               {"SYNCVAL_SHADER_ACCESSES_HEURISTIC", asked("sync")},
                                               {"GPUAV_ENABLE", asked("gpu")},
                                               {"VALIDATE_BEST_PRACTICES", asked("best")},
                                               {"PRINTF_ENABLE", settings.printf},
                                               {"PRINTF_TO_STDOUT", false},
                                               {"PRINTF_VERBOSE", true},
                                               {"ENABLE_MESSAGE_LIMIT", false}};
    for (const auto& [name, on] : switches) environment["VK_KHRONOS_VALIDATION_" + name] = on ? "true" : "false";
    environment[kPrintfBufferVariable] = printf_buffer_bytes();
    return;
  }
  if (asked("gpu") && settings.printf) {
    throw Error("validation layers before 1.4 can't run --validate gpu and --printf together: capture once with each");
  }
  std::string& enables = environment["VK_LAYER_ENABLES"];
  const auto enable = [&enables](bool on, const std::string& feature) { enables = joined(enables, on ? feature : ""); };
  enable(asked("sync"), "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
  enable(asked("sync"), "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT");
  enable(asked("gpu"), "VK_VALIDATION_FEATURE_ENABLE_GPU_ASSISTED_EXT");
  enable(asked("best"), "VK_VALIDATION_FEATURE_ENABLE_BEST_PRACTICES_EXT");
  enable(settings.printf, "VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT");
  environment["VK_LAYER_DISABLES"] = asked("core") ? "" : "VK_VALIDATION_FEATURE_DISABLE_CORE_CHECKS_EXT";
  environment["VK_LAYER_DUPLICATE_MESSAGE_LIMIT"] = "0";
  if (settings.printf) environment["VK_LAYER_SETTINGS_PATH"] = write_printf_settings(folder);
}

}  // namespace

Environment layer_environment(const trace::Settings& settings, const std::string& folder) {
  Environment environment;
  // The loader ignores the second of these if the first is set.
  const char* search = std::getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH";
  // Older loaders order layers as they find them, and newer ones as they are named. An order of the user's stands.
  const std::string own = layer_folder();
  environment[search] = joined(lists(variable(search), own) ? "" : own, variable(search));
  std::string& layers = environment["VK_INSTANCE_LAYERS"] = variable("VK_INSTANCE_LAYERS");
  if (!lists(layers, trace::kLayerName)) layers = joined(trace::kLayerName, layers);
  if (settings.validates()) {
    configure_validation(settings, folder, environment);
    if (!lists(layers, kValidationLayer)) layers = joined(layers, kValidationLayer);
  }
  // This overrides a VK_LOADER_LAYERS_DISABLE that would turn off every explicit layer.
  std::string& forced = environment["VK_LOADER_LAYERS_ENABLE"] = variable("VK_LOADER_LAYERS_ENABLE");
  forced += (forced.empty() ? "" : ",") + std::string(trace::kLayerName);
  if (settings.validates()) forced += ',' + std::string(kValidationLayer);
  return environment;
}

}  // namespace wr::capture
