#include "db/queries/filter_values.h"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <algorithm>
#include <memory>

#include "base/strings.h"
#include "clharvest/v1/service.pb.h"
#include "model/message_fields.h"

namespace clharvest {
namespace {

std::string AsStoredTime(absl::Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

// The names of the enum that a column holds. None if it holds anything else.
std::vector<std::string> EnumNamesOf(const std::string& column) {
  for (const google::protobuf::Message* row :
       std::initializer_list<const google::protobuf::Message*>{
           &v1::Result::default_instance(),
           &v1::CandidateVerdict::default_instance(),
           &v1::AddedProgram::default_instance()}) {
    const auto* field = row->GetDescriptor()->FindFieldByName(column);
    if (field == nullptr || field->enum_type() == nullptr) continue;
    const std::unique_ptr<google::protobuf::Message> sample(row->New());
    std::vector<std::string> names;
    // The first value is stored as NULL.
    for (int i = 1; i < field->enum_type()->value_count(); ++i) {
      sample->GetReflection()->SetEnum(sample.get(), field,
                                       field->enum_type()->value(i));
      names.push_back(FieldValue(*sample, *field).text());
    }
    return names;
  }
  return {};
}

}  // namespace

StatusOr<TimeSpan> ParseTimeSpan(std::string_view text) {
  std::string spelled =
      ReplaceAll(ReplaceAll(Uppercase(Trim(text)), " UTC", "Z"), "/", "-");
  std::ranges::replace(spelled, 'T', ' ');
  const auto from = [](absl::Time begin, absl::Time end) {
    return TimeSpan{AsStoredTime(begin), AsStoredTime(end)};
  };
  absl::Time time;
  const auto is = [&](const std::string& format) {
    return absl::ParseTime(format, spelled, &time, nullptr) &&
           time != absl::InfiniteFuture() && time != absl::InfinitePast();
  };
  const absl::TimeZone utc = absl::UTCTimeZone();
  if (is("%E4Y"))
    return from(time, absl::FromCivil(absl::ToCivilYear(time, utc) + 1, utc));
  if (is("%E4Y-%m"))
    return from(time, absl::FromCivil(absl::ToCivilMonth(time, utc) + 1, utc));
  if (is("%E4Y-%m-%d")) return from(time, time + absl::Hours(24));
  for (const auto& [clock, unit] : {std::pair{"%H:%M", absl::Minutes(1)},
                                    {"%H:%M:%S", absl::Seconds(1)},
                                    {"%H:%M:%E*S", absl::Milliseconds(1)}}) {
    const std::string format = std::string("%E4Y-%m-%d ") + clock;
    if (is(format) || is(format + " %Ez")) return from(time, time + unit);
  }
  return InvalidArgument(
      "'{}' is not a time such as 2026-12-29, 2026-12-29T14:30 or "
      "2026-12-29T14:30:00+01:00",
      text);
}

StatusOr<std::string> StoredSpelling(const std::string& column,
                                     const std::string& text) {
  const std::vector<std::string> names = EnumNamesOf(column);
  if (names.empty()) return text;
  const auto name = std::ranges::find(names, Uppercase(Trim(text)), Uppercase);
  if (name != names.end()) return *name;
  return InvalidArgument("'{}' is no {}; the values are {}", text, column,
                         Join(names, ", "));
}

}  // namespace clharvest
