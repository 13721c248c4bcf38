// The lines that a trace prints.
#include <polykern/detail/trace.hpp>

#include "core/lambda/tracer.hpp"

namespace polykern::detail::trace {
namespace {

void add_to_line(ir::PrintedLine& line, const Printed& printed) {
  using enum Printed::Kind;
  if (printed.kind == text) return line.add_text(printed.characters);
  if (printed.kind == value) return line.add_value(core::Tracer::current().rounded_value(printed.handle));
  line.add_list(
      printed.parts.size(), [&](std::size_t part) { add_to_line(line, printed.parts[part]); },
      printed.kind == members ? ir::ListStyle{"{ ", ", ", " }"} : ir::ListStyle{});
}

}  // namespace

bool prints() { return core::Tracer::current().settings.debug; }

void print(std::initializer_list<Printed> arguments) {
  ir::PrintedLine line;
  const Printed* next = arguments.begin();
  if (next != arguments.end() && next->kind == Printed::Kind::text) {
    std::string_view format = next++->characters;
    for (auto gap = format.find("{}"); gap != std::string_view::npos && next != arguments.end();
         gap = format.find("{}")) {
      line.add_text(format.substr(0, gap));
      add_to_line(line, *next++);
      format.remove_prefix(gap + 2);
    }
    line.add_text(format);
  }
  for (; next != arguments.end(); ++next) {
    if (next != arguments.begin()) line.add_text(" ");
    add_to_line(line, *next);
  }
  core::Tracer::current().log.write(line);
}

}  // namespace polykern::detail::trace
