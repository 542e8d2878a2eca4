#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "report/render/renderers.hpp"
#include "report/text.hpp"

namespace wr::report {
namespace {

constexpr int kOneLine = -1;

class JsonWriter {
 public:
  explicit JsonWriter(Output& out) : out_(out) {}

  void write(const Value& value, int depth) {
    if (const auto* text = value.get<std::string>()) return write_string(*text);
    if (const auto* object = value.get<Object>()) return write_object(*object, depth);
    if (value.is_list()) return write_list(value, depth);
    if (const auto* whole = value.get<uint64_t>()) {
      out_ << fmt::format_int(*whole).c_str();
    } else if (const auto* integer = value.get<int64_t>()) {
      out_ << fmt::format_int(*integer).c_str();
    } else if (const auto* real = value.get<double>()) {
      out_ << fmt::format("{}", *real);
    } else {
      out_ << (value.is_null() ? "null" : value.is_true() ? "true" : "false");
    }
  }

 private:
  static int deeper(int depth) { return depth == kOneLine ? kOneLine : depth + 1; }

  void break_line(int depth) {
    if (depth != kOneLine) out_ << '\n' << std::string(static_cast<size_t>(depth) * 2, ' ');
  }

  void write_string(std::string_view text) {
    out_ << '"';
    if (std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      out_ << text;
    } else {
      write_escaped(valid_utf8(text));
    }
    out_ << '"';
  }

  /// Also escapes DEL and the C1 controls, which JSON allows but a terminal obeys.
  void write_escaped(const std::string& text) {
    for (size_t i = 0; i < text.size(); ++i) {
      const auto byte = static_cast<unsigned char>(text[i]);
      if (byte == '"' || byte == '\\') {
        out_ << '\\' << text[i];
      } else if (byte == '\n') {
        out_ << "\\n";
      } else if (byte < 0x20 || byte == 0x7f) {
        out_ << fmt::format("\\u{:04x}", unsigned{byte});
      } else if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0) {
        out_ << fmt::format("\\u{:04x}", unsigned{static_cast<unsigned char>(text[++i])});
      } else {
        out_ << text[i];
      }
    }
  }

  void write_key(std::string_view key, bool first, int depth) {
    if (!first) out_ << ',';
    break_line(deeper(depth));
    write_string(key);
    out_ << (depth == kOneLine ? ":" : ": ");
  }

  void write_object(const Object& object, int depth) {
    Object unavailable;
    out_ << '{';
    for (const Member& member : object.members()) {
      write_key(member.key, &member == object.members().data(), depth);
      write(member.value, deeper(depth));
      if (const auto* missing = member.value.get<Missing>()) unavailable.set(member.key, missing->reason);
    }
    if (!unavailable.members().empty()) {
      write_key("unavailable", false, depth);
      write_object(unavailable, deeper(depth));
    }
    if (!object.members().empty()) break_line(depth);
    out_ << '}';
  }

  void write_list(const Value& value, int depth) {
    const auto* list = value.get<List>();
    const auto is_short = [](const Value& item) { return item.is_null() || item.number(); };
    if (list != nullptr && std::all_of(list->begin(), list->end(), is_short)) depth = kOneLine;
    bool empty = true;
    out_ << '[';
    value.for_each([&](const Value& item) {
      if (!std::exchange(empty, false)) out_ << ',';
      break_line(deeper(depth));
      write(item, list != nullptr ? deeper(depth) : kOneLine);
    });
    if (!empty) break_line(depth);
    out_ << ']';
  }

  Output& out_;
};

}  // namespace

void write_json(const Value& value, const Sink& sink) {
  Output out(sink);
  JsonWriter(out).write(value, 0);
  (out << '\n').flush();
}

std::string to_json(const Value& value) {
  std::string text;
  const Sink append = [&](std::string_view piece) { text += piece; };
  Output out(append);
  JsonWriter(out).write(value, kOneLine);
  out.flush();
  return text;
}

void render_json_lines(const Report& report, Output& out) {
  const auto write_line = [&](const Value& row) {
    if (report.line_context.members().empty() || row.get<Object>() == nullptr) {
      JsonWriter(out).write(row, kOneLine);
    } else {
      JsonWriter(out).write(Object(report.line_context).merge(*row.get<Object>()), kOneLine);
    }
    out << '\n';
  };
  if (report.list.empty()) return write_line(report.document);
  report.list_rows().for_each(write_line);
}

}  // namespace wr::report
