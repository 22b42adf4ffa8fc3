#include "report/screens/timed_search.hpp"

#include "model/run.hpp"
#include "report/page.hpp"
#include "report/screens/compare.hpp"
#include "store/measurements_json.hpp"

namespace kb {

namespace {

std::string_view cap_verdict(const TimedRow& row) {
  if (row.speed == Speed::faster || row.speed == Speed::slower) {
    return speed_name(row.speed);
  }
  return may_be_faster(row) ? speed_name(Speed::unknown) : "no gain";
}

std::string timed_cap_line(std::string_view name, const TimedCap& cap, std::string_view result) {
  const auto shown = [](Figure figure) { return figure ? std::to_string(*figure) : "?"; };
  return sprint("  {:<26} {:>4} {:>6} {:>6}  {}", name, shown(cap.registers), shown(cap.spills),
                shown(cap.blocks_per_sm), result);
}

std::string timed_cap_advice(const TimedCaps& caps) {
  if (caps.best) {
    const TimedCap& best = caps.caps[*caps.best];
    return sprint("Use {}: the kernel takes {:.0f}% less time.", best.attribute.text(),
                  100 * (1 - best.time->ratio->value));
  }
  if (caps.caps.empty()) {
    return "Leave it as it is: no cap would give it another resident block. --caps names some to time "
           "anyway.";
  }
  return caps.is_open() ? "Cannot tell whether a cap makes it faster."
                        : "Leave it as it is: no cap that was timed makes it faster.";
}

void write_timed_cap(JsonWriter& json, const TimedCap& cap) {
  json.key("registers").number(cap.registers).key("spill_bytes").number(cap.spills);
  json.key("blocks_per_sm").number(cap.blocks_per_sm);
}

} // namespace

std::string render_timed_caps_table(const TimedCaps& caps, std::string_view label, const Terminal& terminal) {
  Page page(terminal);
  page.heading(sprint("{}, in blocks of {} threads{}", label, caps.block_size,
                      caps.gpu.empty() ? "" : " on " + caps.gpu));
  page.line(sprint("  {:<26} regs spills blocks  {:>8} {:>7}  {:<17}  verdict", "cap", "time", "change",
                   "interval"),
            Page::Ink::bold);
  const auto timed =
      std::ranges::find_if(caps.caps, [](const TimedCap& cap) { return cap.time.has_value(); });
  page.line(timed_cap_line("as built", caps.built,
                           timed == caps.caps.end() ? "" : sprint("{:>8}", compare_cells(*timed->time)[1])));
  for (const TimedCap& cap : caps.caps) {
    std::string result = cap.problem;
    if (cap.time) {
      const auto cells = compare_cells(*cap.time);
      result = sprint("{:>8} {:>7}  {:<17}  {}", cells[2], cells[3], cells[4], cap_verdict(*cap.time));
    }
    page.line(timed_cap_line(cap.attribute.text(), cap, result));
  }
  page.heading(timed_cap_advice(caps));
  return page.take();
}

std::string render_timed_caps_json(const TimedCaps& caps, const Kernel& kernel) {
  JsonWriter json;
  json.begin_object().key("schema").number(k_schema);
  json.key("name").text(kernel.name).key("arch").text(kernel.arch).key("gpu").text_or_null(caps.gpu);
  json.key("block_size").number(caps.block_size);
  json.key("best").number(caps.best ? Figure(caps.caps[*caps.best].attribute.cap) : Figure());
  write_timed_cap(json.key("built").begin_object(), caps.built);
  json.end_object().key("caps").begin_array();
  for (const TimedCap& cap : caps.caps) {
    json.new_line()
        .begin_object()
        .key("cap")
        .number(cap.attribute.cap)
        .key("attribute")
        .text(cap.attribute.text());
    write_timed_cap(json, cap);
    json.key("verdict").text_or_null(cap.time ? cap_verdict(*cap.time) : "");
    write_ratio(json, cap.time ? cap.time->ratio : std::nullopt);
    json.key("problem").text_or_null(cap.problem).end_object();
  }
  return json.end_array().end_object().take();
}

std::string render_timed_blame(const TimedBlame& blame, const Terminal& terminal) {
  Page page(terminal);
  page.heading(sprint("The command {} slower at {}", blame.skipped.empty() ? "became" : "is",
                      blame.first_slow.label()));
  page.line(sprint("  by {} on {}", blame.first_slow.author, blame.first_slow.date));
  for (const auto& [commit, reason] : blame.skipped) {
    page.line(sprint("  it may have begun at {}, which was skipped: {}", commit.label(), reason));
  }
  page.heading("Against " + blame.good.label());
  return page.take() +
         render_compare_table({.verdict = blame.verdict, .build = "BUILD_DIR", .terminal = terminal});
}

} // namespace kb
