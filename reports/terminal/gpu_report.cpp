#include "reports/terminal/gpu_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reports/gpu_table.hpp"
#include "reports/printable.hpp"
#include "reports/words.hpp"

namespace matrix {
namespace {

std::string answer_text(const GpuTable::Answer& answer) {
  return fmt::format("{} {}", shape(answer.state), answer.word);
}

std::string padded_to(const std::string& text, std::size_t width) {
  const std::string cut = shortened(printable_line(text), width);
  return cut + std::string(width - std::min(width, display_width(cut)), ' ');
}

}  // namespace

void write_gpu_table(Screen& screen, const Run& run) {
  const GpuTable table = gpu_table(run);
  if (table.rows.empty()) return;
  constexpr std::size_t space = 2;
  std::size_t label_width = 0;
  std::vector<std::size_t> widths;
  widths.reserve(table.gpus.size());
  for (const Gpu& gpu : table.gpus)
    widths.push_back(std::max(display_width(gpu.name), gpu.architecture.size()));
  for (const GpuTable::Row& row : table.rows) {
    label_width =
        std::min(std::max(label_width, display_width(printable_line(row.name))), screen.width() / 2);
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], display_width(answer_text(row.answers[i])));
  }
  screen.gap();
  screen.paragraph(0, {std::string(gpu_table_title), TextStyle::bold});
  for (std::size_t first = 0, end = 0; first < widths.size(); first = end) {
    for (std::size_t used = space + label_width;
         end < widths.size() && (end == first || used + space + widths[end] <= screen.width());)
      used += space + widths[end++];
    const auto write_line = [&](const std::string& label, const auto& span_of) {
      std::vector<Span> line{{padded_to(label, label_width)}};
      for (std::size_t i = first; i < end; ++i) {
        const Span span = span_of(i);
        line.insert(line.end(), {{std::string(space, ' ')}, {padded_to(span.text, widths[i]), span.style}});
      }
      screen.line(space, line);
    };
    if (first > 0) screen.gap();
    write_line("", [&](std::size_t i) { return Span{table.gpus[i].name, TextStyle::bold}; });
    write_line("", [&](std::size_t i) { return Span{table.gpus[i].architecture, TextStyle::faint}; });
    for (const GpuTable::Row& row : table.rows)
      write_line(row.name, [&](std::size_t i) {
        return Span{answer_text(row.answers[i]), style_of(row.answers[i].state)};
      });
  }
}

}  // namespace matrix
