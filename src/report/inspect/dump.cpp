#include "report/dump.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <span>

#include "report/inspect/bindings.hpp"
#include "report/inspect/stages.hpp"
#include "report/inspect/work_rows.hpp"
#include "report/instrumentation.hpp"
#include "report/text.hpp"
#include "report/vulkan_names.hpp"
#include "trace/error.hpp"

namespace wr::report {
namespace {

using analysis::Channel;
using analysis::ElementCounts;
using analysis::ElementLayout;
using trace::Capture;
using trace::Dump;

constexpr size_t kMostNamedDumps = 12;
constexpr std::string_view kAddressSlot = "address.";

/// One resource of one dispatch, at the moment that was asked for and at the other.
struct Pair {
  Dump wanted;
  Dump other;

  BindingSlot slot() const { return {wanted.set, wanted.binding, wanted.element}; }
};

std::string describe(const std::vector<Pair>& pairs) {
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(pairs.size(), kMostNamedDumps); ++index) {
    names.push_back(fmt::format("{} --binding {}", pairs[index].wanted.work, pairs[index].slot().text()));
  }
  return join(names, ", ") + (pairs.size() > kMostNamedDumps ? ", and more" : "");
}

std::vector<Pair> select(const Capture& capture, const DumpRequest& request) {
  std::map<std::pair<uint64_t, BindingSlot>, Pair> all;
  for (const Dump& dump : capture.dumps()) {
    Dump absent = dump;
    absent.missing = Unavailable::unfinished;
    Pair& pair =
        all.try_emplace({dump.work, {dump.set, dump.binding, dump.element}}, Pair{absent, absent}).first->second;
    (dump.after == request.after ? pair.wanted : pair.other) = dump;
  }
  std::vector<Pair> selected;
  std::vector<Pair> rest;
  for (const auto& [key, pair] : all) {
    const bool asked = request.work.value_or(key.first) == key.first && request.slot.value_or(key.second) == key.second;
    (asked ? selected : rest).push_back(pair);
  }
  if (!selected.empty()) return selected;
  if (!rest.empty()) throw Error("that was not dumped; the capture has work " + describe(rest));
  throw Error(capture.settings().copies_resources()
                  ? "the capture has no dumps: no pattern matched a finished dispatch with a storage buffer or image, "
                    "and draws can't be dumped"
                  : "the capture has no dumps; capture with --dump PATTERN");
}

Pair select_one(const Capture& capture, const DumpRequest& request) {
  const std::vector<Pair> pairs = select(capture, request);
  if (pairs.size() > 1) throw Error("name one of the dumps: work " + describe(pairs));
  return pairs.front();
}

std::string bytes_of(const Capture& capture, const Dump& dump) {
  if (dump.missing == Unavailable::none) return capture.dump_bytes(dump);
  const std::string amount = dump.size == 0 ? "contents" : format_bytes(static_cast<double>(dump.size));
  throw Error(fmt::format("the {} of that resource were not kept ({}){}", amount, name_of(dump.missing),
                          dump.missing == Unavailable::too_large ? "; raise --dump-limit" : ""));
}

const shader::Reflection& shader_of(uint64_t work, WorkRows& rows) {
  rows.row(work);
  return rows.shaders().stage(rows.block().site(work - rows.block().first_work).pipeline, 0);
}

/// What the request, the format or the shader says. Aliases that the shader uses must agree.
std::optional<ElementLayout> known_layout(const Dump& dump, const DumpRequest& request,
                                          const shader::Reflection& shader) {
  if (request.as) return request.as;
  if (dump.format != 0) return ElementLayout::of_format(vulkan_name(Vulkan::format, dump.format));
  const auto variables = shader.variables_at(dump.set, dump.binding);
  if (variables.empty() || variables.front()->element_type.empty()) return std::nullopt;
  const std::string& type = variables.front()->element_type;
  const auto differs = [&type](const shader::BindingVariable* alias) {
    return alias->used && alias->element_type != type;
  };
  return std::ranges::any_of(variables, differs) ? std::nullopt : std::optional(ElementLayout::of_type(type));
}

ElementLayout assumed_layout(const Dump& dump) {
  return ElementLayout::of_type(dump.format == 0 ? "float32" : "uint8");
}

/// One end of the finite values, and the channel that holds it.
struct Extreme {
  const Channel* channel = nullptr;
  uint64_t raw = 0;

  void include(const Channel& other, const std::optional<uint64_t>& other_raw, double sign) {
    if (other_raw && (channel == nullptr || sign * other.number(*other_raw) > sign * channel->number(raw))) {
      *this = {&other, *other_raw};
    }
  }

  Value value() const {
    if (channel == nullptr) return Missing{"no_finite_element"};
    return channel->normalized ? Value(channel->number(raw)) : literal_value(channel->scalar(raw).literal());
  }
};

Object counts_object(std::span<const ElementCounts> parts, std::span<const Channel> channels, Unavailable no_other) {
  const auto sum = [&](uint64_t ElementCounts::*field) {
    uint64_t total = 0;
    for (const ElementCounts& part : parts) total += part.*field;
    return total;
  };
  const auto first = [&](std::optional<uint64_t> ElementCounts::*field) {
    std::optional<uint64_t> least;
    for (const ElementCounts& part : parts) {
      if (part.*field && (!least || part.*field < least)) least = part.*field;
    }
    return least ? Value(least) : Value(Unavailable::not_applicable);
  };
  Extreme lowest;
  Extreme highest;
  for (size_t index = 0; index < parts.size(); ++index) {
    lowest.include(channels[index], parts[index].lowest, -1);
    highest.include(channels[index], parts[index].highest, 1);
  }
  const bool compared = no_other == Unavailable::none;
  return Object()
      .set("elements", sum(&ElementCounts::elements))
      .set("zero", sum(&ElementCounts::zero))
      .set("nan", sum(&ElementCounts::nan))
      .set("infinite", sum(&ElementCounts::infinite))
      .set("changed", compared ? Value(sum(&ElementCounts::changed)) : Value(no_other))
      .set("min", lowest.value())
      .set("max", highest.value())
      .set("first_not_finite", first(&ElementCounts::first_not_finite))
      .set("first_changed", compared ? first(&ElementCounts::first_changed) : Value(no_other));
}

Object counts_of(const Capture& capture, const Pair& pair, const ElementLayout& layout) {
  if (pair.wanted.missing != Unavailable::none) {
    Object unknown;
    for (const char* key : {"elements", "zero", "nan", "infinite", "changed", "min", "max", "written"}) {
      unknown.set(key, pair.wanted.missing);
    }
    return unknown;
  }
  const Unavailable no_other = pair.other.size == pair.wanted.size ? pair.other.missing : Unavailable::untracked;
  const std::string bytes = capture.dump_bytes(pair.wanted);
  const std::string other = no_other == Unavailable::none ? capture.dump_bytes(pair.other) : "";
  const std::vector<ElementCounts> counts = analysis::count_elements(bytes, other, layout);
  Object result = counts_object(counts, layout.channels, no_other);
  result.set("written", no_other == Unavailable::none ? Value(bytes != other) : Value(no_other));
  List channels;
  for (size_t index = 0; index < counts.size() && counts.size() > 1; ++index) {
    const Channel& channel = layout.channels[index];
    channels.emplace_back(Object()
                              .set("name", std::string(1, channel.name))
                              .merge(counts_object({&counts[index], 1}, {&channel, 1}, no_other)));
  }
  return result.set("channels", std::move(channels));
}

Object dump_row(const Capture& capture, const Pair& pair, const DumpRequest& request, WorkRows& rows) {
  const Dump& dump = pair.wanted;
  const Value work = rows.row(dump.work);
  const shader::Reflection& shader = shader_of(dump.work, rows);
  const std::optional<ElementLayout> known = known_layout(dump, request, shader);
  const ElementLayout layout = known.value_or(assumed_layout(dump));
  const Value variable = variable_of({shader}, dump.set, dump.binding);
  constexpr Unavailable kNothing = Unavailable::not_applicable;
  const bool was_located = dump.size > 0 || dump.missing == Unavailable::none;
  const bool by_address = dump.set == Dump::kByAddress;
  const Value address = dump.address != 0 ? Value(hex_number(dump.address)) : Value(dump.missing);
  return Object()
      .set("work", dump.work)
      .set("scope", work["scope"])
      .set("pipeline", work["pipeline"])
      .set("set", by_address ? Value(kNothing) : Value(dump.set))
      .set("binding", dump.binding)
      .set("element", dump.element)
      .set("address", by_address ? address : Value(kNothing))
      .set("name", by_address ? Value(kNothing) : variable["name"])
      .set("used", by_address ? Value(kNothing) : variable["used"])
      .set("when", request.after ? "after" : "before")
      .set("kind", dump.is_image ? "image" : "buffer")
      .set("format", dump.format != 0 ? Value(vulkan_name(Vulkan::format, dump.format)) : Value(kNothing))
      .set("extent", !dump.is_image ? Value(kNothing)
                     : was_located  ? Value(dump.extent)
                                    : Value(dump.missing))
      .set("size", was_located ? Value(dump.size) : Value(dump.missing))
      .set("type", layout.name)
      .set("type_assumed", !known)
      .merge(counts_of(capture, pair, layout));
}

Value slot_text(const Value& row) {
  const auto number = [&](const char* key) { return static_cast<uint32_t>(row[key].number().value_or(0)); };
  return BindingSlot{row["set"].is_null() ? Dump::kByAddress : number("set"), number("binding"), number("element")}
      .text();
}

bool is_null_descriptor(const Value& row) {
  const auto* missing = row["written"].get<Missing>();
  return missing != nullptr && missing->reason == name_of(Unavailable::null_descriptor);
}

Value verdict(const Value& row) {
  if (is_unused(row)) return "not used by the shader";
  std::vector<std::string> words;
  if (row["changed"].number() == 0 && !row["written"].is_true()) words.emplace_back("unchanged");
  if (row["elements"].number() > 0 && row["zero"].number() == row["elements"].number()) words.emplace_back("all zero");
  if (row["nan"].number() > 0) words.emplace_back("has NaN");
  if (row["infinite"].number() > 0) words.emplace_back("has infinity");
  return join(words, ", ");
}

std::vector<Column> with_counts(std::vector<Column> columns) {
  for (const char* field : {"elements", "zero", "nan", "infinite", "changed"})
    columns.push_back({field, field, Unit::count});
  columns.push_back({"min", "min", Unit::id});
  columns.push_back({"max", "max", Unit::id});
  columns.push_back({.title = "note", .value = verdict, .tone = [](const Value&) { return Tone::warning; }});
  return columns;
}

Column type_column() {
  const auto name = [](const Value& row) {
    return brief_name(row["type"].text()) + (row["type_assumed"].is_true() ? "?" : "");
  };
  return {.title = "read as", .field = "type", .value = name};
}

Note assumed_type_note() {
  return {"A type with a ? is assumed, since the shader or the format names no single one: choose with --as."};
}

}  // namespace

BindingSlot BindingSlot::parse(std::string_view text) {
  BindingSlot slot;
  const char* next = text.begin();
  if (text.starts_with(kAddressSlot)) {
    const auto [end, error] = std::from_chars(next + kAddressSlot.size(), text.end(), slot.binding);
    if (error == std::errc{} && end == text.end()) return {Dump::kByAddress, slot.binding};
  }
  for (uint32_t* number : {&slot.set, &slot.binding, &slot.element}) {
    const auto [end, error] = std::from_chars(next, text.end(), *number);
    if (error == std::errc{} && end == text.end() && number != &slot.set) return slot;
    if (error != std::errc{} || end == text.end() || *end != '.') break;
    next = end + 1;
  }
  throw Error(fmt::format("'{}' is no binding: write SET.BINDING or SET.BINDING.ELEMENT, such as 0.1", text));
}

std::string BindingSlot::text() const {
  if (set == Dump::kByAddress) return fmt::format("{}{}", kAddressSlot, binding);
  return fmt::format("{}.{}", set, binding) + (element == 0 ? "" : fmt::format(".{}", element));
}

Report dumps_report(const Capture& capture, const DumpRequest& request) {
  WorkRows rows(capture);
  const List dumps =
      list_of(select(capture, request), [&](const Pair& pair) { return dump_row(capture, pair, request, rows); });
  Report report{.document = document("dumps").set("dumps", dumps), .warnings = loss_warnings(capture), .list = "dumps"};
  report.sections.push_back({.title = request.after ? "After the dispatch" : "Before the dispatch",
                             .field = "dumps",
                             .columns = with_counts({{"work", "work", Unit::id},
                                                     {"pipeline", "pipeline.name"},
                                                     csv_column("set"),
                                                     csv_column("binding"),
                                                     csv_column("element"),
                                                     {.title = "binding", .value = slot_text},
                                                     {"name", "name"},
                                                     type_column()})});
  std::map<uint64_t, bool> idle;
  for (const Value& dump : dumps) {
    if (is_unused(dump) || is_null_descriptor(dump)) continue;
    idle.try_emplace(*dump["work"].get<uint64_t>(), true).first->second &=
        !dump["written"].is_null() && !dump["written"].is_true();
  }
  for (const auto& [work, wrote_nothing] : idle) {
    if (wrote_nothing && !request.slot) {
      report.notes.push_back({fmt::format("Work {} changed none of its storage buffers and images.", work), Tone::bad});
    }
  }
  if (std::any_of(dumps.begin(), dumps.end(), [](const Value& dump) { return dump["type_assumed"].is_true(); })) {
    report.notes.push_back(assumed_type_note());
  }
  return report;
}

Report dump_report(const Capture& capture, const DumpRequest& request) {
  WorkRows rows(capture);
  Report report{.document = document("dump").merge(dump_row(capture, select_one(capture, request), request, rows)),
                .warnings = loss_warnings(capture)};
  std::vector<Column> columns = with_counts({{"work", "work", Unit::id},
                                             {"pipeline", "pipeline.name"},
                                             {.title = "binding", .value = slot_text},
                                             {"name", "name"},
                                             {"when", "when"},
                                             {"extent", "extent", Unit::size},
                                             {"size", "size", Unit::bytes},
                                             type_column()});
  columns.insert(columns.end() - 1,
                 {{"first changed", "first_changed", Unit::id}, {"first not finite", "first_not_finite", Unit::id}});
  report.sections = {{.layout = Layout::fields, .columns = columns},
                     {.field = "channels", .columns = with_counts({{"channel", "name"}})}};
  if (report.document["type_assumed"].is_true()) report.notes.push_back(assumed_type_note());
  return report;
}

std::string dumped_bytes(const Capture& capture, const DumpRequest& request) {
  return bytes_of(capture, select_one(capture, request).wanted);
}

analysis::Picture dumped_picture(const Capture& capture, const DumpRequest& request, uint32_t width) {
  const Dump dump = select_one(capture, request).wanted;
  WorkRows rows(capture);
  const ElementLayout layout = known_layout(dump, request, shader_of(dump.work, rows)).value_or(assumed_layout(dump));
  const std::string bytes = bytes_of(capture, dump);
  const uint64_t texels = bytes.size() / layout.bytes;
  if (texels == 0) throw Error("that resource holds no whole element, so it has no picture; write it raw");
  uint64_t columns = width;
  if (columns == 0 && dump.is_image)
    columns = texels / std::max<uint64_t>(uint64_t{dump.extent[1]} * dump.extent[2], 1);
  if (columns == 0) columns = static_cast<uint64_t>(std::ceil(std::sqrt(static_cast<double>(texels))));
  return analysis::picture_of(bytes, layout, static_cast<uint32_t>(std::min({columns, texels, uint64_t{UINT32_MAX}})));
}

}  // namespace wr::report
