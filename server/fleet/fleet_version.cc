#include "server/fleet/fleet_version.h"

#include <google/protobuf/descriptor.pb.h>

#include <set>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "base/version.h"
#include "clharvest/worker/fleet.pb.h"
#include "driver/planner/planner.h"

namespace clharvest {
namespace {

namespace protobuf = google::protobuf;

// The files of protobuf itself differ with its version, in ways that do not
// count.
void AddWithImports(const protobuf::FileDescriptor& file,
                    std::set<std::string>& seen, Digest& digest) {
  if (!file.name().starts_with("clharvest/") ||
      !seen.insert(file.name()).second)
    return;
  protobuf::FileDescriptorProto description;
  file.CopyTo(&description);
  digest.AddField("file", description.SerializeAsString());
  for (int i = 0; i < file.dependency_count(); ++i)
    AddWithImports(*file.dependency(i), seen, digest);
}

// `index` is -1 for a field that is not repeated.
Status CheckValueIsKnown(const protobuf::Message& message,
                         const protobuf::FieldDescriptor& field, int index) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  if (field.message_type() != nullptr) {
    const Status known = CheckAllIsKnown(
        index < 0 ? reflection.GetMessage(message, &field)
                  : reflection.GetRepeatedMessage(message, &field, index));
    if (known.ok()) return known;
    const std::string rest = MessageOf(known);
    return DataLoss("{}{}{}", field.name(),
                    rest.starts_with("field ") ? "'s " : ".", rest);
  }
  const int value =
      index < 0 ? reflection.GetEnumValue(message, &field)
                : reflection.GetRepeatedEnumValue(message, &field, index);
  if (field.enum_type()->FindValueByNumber(value) != nullptr) return OkStatus();
  return DataLoss("{} has the unknown value {}", field.name(), value);
}

}  // namespace

std::string FleetVersion() {
  static const std::string version = [] {
    Digest digest;
    std::set<std::string> seen;
    AddWithImports(*worker::FleetTask::descriptor()->file(), seen, digest);
    digest.AddField("planner", std::to_string(kPlannerVersion));
    return Version() + "+" + digest.Finish().substr(0, 8);
  }();
  return version;
}

Status CheckFleetVersion(const std::string& theirs) {
  if (theirs == FleetVersion()) return OkStatus();
  // That release named itself only in its tasks.
  return FailedPrecondition("clharvest {} cannot work with {}",
                            theirs.empty() ? "0.1.0" : BoundedLog(theirs, 100),
                            FleetVersion());
}

Status CheckAllIsKnown(const protobuf::Message& message) {
  const protobuf::Reflection& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty())
    return DataLoss("field {} is unknown", unknown.field(0).number());
  std::vector<const protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const protobuf::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr && field->enum_type() == nullptr)
      continue;
    if (!field->is_repeated())
      RETURN_IF_ERROR(CheckValueIsKnown(message, *field, -1));
    for (int i = 0;
         field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      RETURN_IF_ERROR(CheckValueIsKnown(message, *field, i));
  }
  return OkStatus();
}

}  // namespace clharvest
