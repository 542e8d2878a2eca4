#include "replay/tuner.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <deque>
#include <set>

#include "analysis/replay/search.hpp"
#include "replay/push_members.hpp"
#include "trace/selection.hpp"

namespace wr::replay {
namespace {

using analysis::Setting;
using analysis::TunedVariant;
using analysis::VariantStatus;

constexpr double kMostCombinations = 100'000;

struct Axis {
  std::string name;
  std::vector<std::string> values;
  bool is_macro = false;
};

std::vector<Axis> axes_of(const Changes& changes) {
  std::vector<Axis> axes;
  const auto add = [&axes](const std::string& name, const std::string& list, bool is_macro) {
    if (std::ranges::count(axes, name, &Axis::name) > 0)
      throw Error(fmt::format("{0} is given twice: list its values together, as in {0}=8,16", name));
    Axis& axis = axes.emplace_back(Axis{name, {}, is_macro});
    for (std::string& value : split_values(list)) {
      if (value.empty() && !is_macro) throw Error(fmt::format("--spec {}={} has an empty value", name, list));
      if (std::ranges::count(axis.values, value) == 0) axis.values.push_back(std::move(value));
    }
  };
  for (const Setting& constant : changes.constants) add(constant.name, constant.value, false);
  for (const compile::Macro& macro : changes.compile.macros) add(macro.name, macro.value, true);
  return axes;
}

bool meets_conditions(const TunedVariant& variant, const TuneOptions& options,
                      const std::vector<shader::SpecializationConstant>& constants, Variables variables) {
  for (const std::vector<Setting>* settings : {&variant.constants, &variant.macros}) {
    for (const auto& [name, text] : *settings) {
      const std::optional<double> value = number_of(text);
      if (!value) continue;
      variables[name] = variables["spec_" + name] = *value;
      for (const shader::SpecializationConstant& constant : constants) {
        if (constant.name == name || std::to_string(constant.id) == name)
          variables[constant.name] = variables[fmt::format("spec_{}", constant.id)] = *value;
      }
    }
  }
  return std::ranges::all_of(options.conditions, [&variables](const std::string& condition) {
    return std::ranges::count(evaluate("--where", condition, variables), 0.0) == 0;
  });
}

std::vector<TunedVariant> list_variants(const TuneOptions& options, const Launch& original, uint64_t& excluded) {
  const std::vector<Axis> axes = axes_of(options.changes);
  double combinations = 1;
  for (const Axis& axis : axes) combinations *= static_cast<double>(axis.values.size());
  if (combinations > kMostCombinations)
    throw Error(
        fmt::format("these lists make {} combinations, and the limit is 100,000: give fewer values", combinations));
  Variables variables = variables_of(original, original);
  // They follow from a variant's constants only once it is built.
  for (const char* name : {"local_x", "local_y", "local_z"}) variables.erase(name);
  const std::vector<shader::SpecializationConstant> constants = describe_launch(original).constants;
  std::vector<TunedVariant> variants;
  for (size_t number = 0; number < static_cast<size_t>(combinations); ++number) {
    TunedVariant variant;
    auto stride = static_cast<size_t>(combinations);
    for (const Axis& axis : axes) {
      stride /= axis.values.size();
      (axis.is_macro ? variant.macros : variant.constants)
          .push_back({axis.name, axis.values[number / stride % axis.values.size()]});
    }
    if (options.conditions.empty() || meets_conditions(variant, options, constants, variables)) {
      variants.push_back(std::move(variant));
    } else {
      ++excluded;
    }
  }
  if (variants.empty()) throw Error("--where leaves no variant");
  return variants;
}

class Tuner : public analysis::SearchSubject {
 public:
  Tuner(const std::vector<Kernel>& kernels, const TuneOptions& options, const std::function<void(double)>& progress)
      : kernels_(kernels), options_(options), progress_(progress) {}

  analysis::TuneResult run() {
    variants_ = list_variants(options_, kernels_.front().original, result_.excluded);
    was_tried_.resize(variants_.size());
    check_names();
    for (const Kernel& kernel : kernels_) {
      const Trial& trial = trials_.emplace_back(kernel, options_.trial);
      if (!trial.original.ran())
        throw Error(fmt::format("{} itself failed: {}", kernel.facts.name, trial.original.message));
      result_.kernels.push_back(kernel.facts);
      result_.originals.push_back(trial.original);
    }
    std::vector<bool> is_ranked(variants_.size());
    for (analysis::RankedVariant& ranked : analysis::search(*this, variants_.size(), options_.max_seconds)) {
      is_ranked[ranked.variant] = true;
      TunedVariant& variant = result_.variants.emplace_back(variants_[ranked.variant]);
      variant.rounds = std::move(ranked.rounds);
      variant.dropped_early = ranked.dropped_early;
    }
    if (!result_.variants.empty()) result_.command = command_of(result_.variants.front());
    for (size_t index = 0; index < variants_.size(); ++index) {
      if (was_tried_[index] && !is_ranked[index]) result_.variants.push_back(variants_[index]);
    }
    result_.not_tried = variants_.size() - result_.variants.size() - repeats_;
    result_.seconds = seconds();
    result_.conditions = trials_.front().conditions;
    std::ranges::copy(warnings_, std::back_inserter(result_.conditions.warnings));
    for (const Trial& trial : trials_) {
      if (!trial.conditions.by_clock) result_.conditions.why_no_clock = trial.conditions.why_no_clock;
      result_.conditions.by_clock &= trial.conditions.by_clock;
      std::vector<std::string>& warnings = result_.conditions.warnings;
      for (const std::string& warning : trial.conditions.warnings) {
        if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
      }
    }
    return std::move(result_);
  }

 private:
  static uint32_t id_of(size_t variant) { return static_cast<uint32_t>(variant + 1); }

  Changes changes_of(const TunedVariant& variant) const {
    Changes changes = options_.changes;
    changes.constants = variant.constants;
    changes.compile.macros.clear();
    for (const Setting& macro : variant.macros) changes.compile.macros.push_back({macro.name, macro.value});
    return changes;
  }

  /// Variants that differ only in their constants share a module.
  const compile::Result* compiled(const Kernel& kernel, const Changes& changes) {
    constexpr size_t kMostKept = 64;
    if (!changes.shader) return nullptr;
    const compile::Options options = options_for(kernel.original, changes.compile);
    std::string key = std::to_string(options.spirv_minor);
    for (const compile::Macro& macro : options.macros) key += "\n" + macro.value;
    if (!modules_.contains(key) && modules_.size() >= kMostKept) modules_.clear();
    const auto [entry, is_new] = modules_.try_emplace(key);
    if (is_new) entry->second = compile_shader(*changes.shader, options);
    return &entry->second;
  }

  /// True unless the variant's shader compiles and lacks the constant.
  bool may_declare(const TunedVariant& variant, const std::string& name) {
    const compile::Result* module = compiled(kernels_.front(), changes_of(variant));
    if (module->spirv.empty()) return true;
    const shader::Module parsed(module->spirv);
    return std::ranges::any_of(shader::Declarations(parsed, {}).specialization(), [&](const auto& constant) {
      return constant.name == name || std::to_string(constant.id) == name;
    });
  }

  void check_names() {
    if (options_.changes.compile.macros.empty()) return;
    for (const Setting& constant : options_.changes.constants) {
      if (std::ranges::none_of(variants_, [&](const TunedVariant& one) { return may_declare(one, constant.name); }))
        throw Error(fmt::format("--spec: with none of these macros has the shader the constant '{}'", constant.name));
    }
    if (const compile::Result* first = compiled(kernels_.front(), changes_of(variants_.front())); !first->spirv.empty())
      warnings_ = unused_macros(options_.changes, *first, fmt::to_string(fmt::join(options_.conditions, " ")));
  }

  /// A macro may leave a constant out of the shader. Returns false if the variant is then the same as an earlier one.
  bool drop_absent_constants(TunedVariant& variant) {
    if (variant.macros.empty()) return true;
    const TunedVariant given = variant;
    if (std::erase_if(variant.constants, [&](const Setting& one) { return !may_declare(given, one.name); }) == 0)
      return true;
    std::string key;
    for (const auto* settings : {&variant.constants, &variant.macros}) {
      for (const Setting& setting : *settings) key += setting.name + "=" + setting.value + "\n";
    }
    return reduced_variants_.insert(key).second;
  }

  bool check(size_t index) override {
    TunedVariant& variant = variants_[index];
    if (!drop_absent_constants(variant)) {
      ++repeats_;
      return false;
    }
    was_tried_[index] = true;
    const Changes changes = changes_of(variant);
    for (size_t at = 0; at < kernels_.size(); ++at) {
      analysis::Outcome outcome;
      std::optional<Launch> launch;
      try {
        launch = make_variant(kernels_[at], changes, compiled(kernels_[at], changes));
      } catch (const LaunchFailure& failure) {
        set_failure(outcome, failure);
      }
      if (launch) outcome = trials_[at].check(id_of(index), *launch);
      const bool is_worse = at == 0 || outcome.status != VariantStatus::ok ||
                            outcome.output.value().match > variant.outcome.output.value().match;
      if (is_worse) {
        variant.outcome = std::move(outcome);
        variant.kernel = at;
      }
      if (variant.outcome.status == VariantStatus::ok) continue;
      release(index);
      return false;
    }
    return true;
  }

  std::optional<analysis::Round> time(size_t index) override {
    if (released_.erase(index) > 0 && !check(index)) return std::nullopt;
    analysis::Round sum;
    for (size_t at = 0; at < trials_.size(); ++at) {
      try {
        const analysis::Round round = trials_[at].time(id_of(index), options_.trial.flushed);
        sum = {sum.original_ns + round.original_ns, sum.variant_ns + round.variant_ns};
      } catch (const LaunchFailure& failure) {
        set_failure(variants_[index].outcome, failure);
        variants_[index].kernel = at;
        release(index);
        return std::nullopt;
      }
    }
    return sum;
  }

  void release(size_t index) override {
    released_.insert(index);
    for (Trial& trial : trials_)
      trial.release(id_of(index), variants_[index].outcome.status == VariantStatus::wrong_output);
  }
  double seconds() const override { return seconds_now() - started_; }
  void progress(double share) override { progress_(share); }

  std::string command_of(const TunedVariant& variant) const {
    const Changes& changes = options_.changes;
    const analysis::KernelFacts& facts = kernels_.front().facts;
    std::string command = "wr-replay " + shell_word((facts.path.starts_with('-') ? "./" : "") + facts.path);
    const auto add = [&command](const char* option, const std::string& value) {
      if (!value.empty()) command += fmt::format(" {} {}", option, shell_word(value));
    };
    add("--extract", facts.is_one_of_several ? facts.pattern : "");
    add("--shader", changes.shader.value_or(""));
    add("--entry", changes.compile.entry_point == "main" ? "" : changes.compile.entry_point);
    for (const std::string& folder : changes.compile.include_folders) add("-I", folder);
    for (const Setting& macro : variant.macros) add("-D", macro.name + "=" + macro.value);
    for (const Setting& constant : variant.constants) add("--spec", constant.name + "=" + constant.value);
    for (const Setting& pushed : changes.pushed) add("--push", pushed.name + "=" + pushed.value);
    add("--groups", changes.groups);
    if (changes.keep_invocations) command += " --keep-invocations";
    const analysis::Tolerance& tolerance = options_.trial.tolerance;
    add("--tolerance", tolerance.is_exact() ? "" : fmt::format("{},{}", tolerance.relative, tolerance.absolute));
    add("--cache", options_.trial.flushed ? "flushed" : "");
    const Timing timing = options_.trial.executor.timing;
    add("--timing", timing == Timing::automatic ? "" : timing == Timing::clock ? "clock" : "timestamp");
    if (options_.any_subgroup_size) command += " --any-subgroup-size";
    add("--device", options_.trial.executor.device);
    return command;
  }

  const std::vector<Kernel>& kernels_;
  const TuneOptions& options_;
  const std::function<void(double)>& progress_;
  const double started_ = seconds_now();
  std::deque<Trial> trials_;
  std::vector<TunedVariant> variants_;
  std::vector<bool> was_tried_;
  std::set<size_t> released_;
  std::set<std::string> reduced_variants_;
  size_t repeats_ = 0;
  std::vector<std::string> warnings_;
  std::map<std::string, compile::Result> modules_;
  analysis::TuneResult result_;
};

}  // namespace

analysis::TuneResult tune(const std::vector<Kernel>& kernels, const TuneOptions& options,
                          const std::function<void(double)>& progress) {
  return Tuner(kernels, options, progress).run();
}

}  // namespace wr::replay
