#include <map>

#include "base/strings.h"
#include "cli/flags/flag_groups.h"
#include "cli/flags/flag_values.h"

namespace clharvest {
namespace {

// Repeats of a short form match any of their values.
class ShortFilters {
 public:
  explicit ShortFilters(v1::QueryRequest& query) : query_(query) {}

  void AnyOf(const std::string& column, const std::string& value,
             v1::Filter::Operator comparison = v1::Filter::EQUAL) {
    v1::Filter*& filter = filters_[column];
    if (filter == nullptr) filter = query_.add_filters();
    filter->set_column(column);
    filter->set_operator_(comparison);
    filter->add_values(value);
  }

  void Kernel(const std::string& kernel) {
    const bool own_id =
        query_.table() == "static_features" || query_.table() == "kernels";
    const std::string id = own_id ? "id" : "static_features_id";
    AnyOf(ParseInteger(kernel) ? id : "kernel_name", kernel);
    if (filters_.contains("kernel_name") && filters_.contains(id))
      throw UsageError("give --kernel either ids or names, not both");
  }

 private:
  v1::QueryRequest& query_;
  std::map<std::string, v1::Filter*> filters_;
};

}  // namespace

void ImportFlags(const Flags& flags, Options& options) {
  v1::ImportOptions& import = options.import;
  PathFlags(flags, options).Required();
  const auto text = [&](const char* name, const char* help, std::string* to) {
    flags.One(name, "NAME", help, [to](const auto& value) { *to = value; });
  };
  text("--opencl-env", "The device, if a file gives no five-part name",
       import.mutable_opencl_env());
  text("--hostname", "The machine, if a file names none",
       import.mutable_hostname());
  text("--origin", "The kernels' origin, if a file gives none",
       import.mutable_origin());
  text("--expect-device-type", "Reject files from another type of device",
       import.mutable_expect_device_type());
  text("--expect-device-name", "Reject files from another device",
       import.mutable_expect_device_name());
  text("--name", "A DevMap table's set (default: the file's name)",
       import.mutable_name());
  flags
      .Paths("--srcs", "A.cl,B.cl",
             "The sources of a cldrive CSV, in cldrive's order", options.srcs)
      .Commas();
  flags.Switch("--dry-run", "Print the summary, and write nothing",
               [&] { import.set_dry_run(true); });
}

void AliasFlags(const Flags& flags, Options& options) {
  flags.One("alias", "ALIAS", "The name that results were stored under",
            [&](const auto& text) { options.alias.set_alias(text); });
  flags.One("name", "NAME", "The name to show instead",
            [&](const auto& text) { options.alias.set_name(text); });
  flags.Switch("--remove", "Remove ALIAS",
               [&] { options.remove_alias = true; });
}

void QueryFlags(const Flags& flags, Options& options) {
  v1::QueryRequest& query = options.query;
  const auto filters = std::make_shared<ShortFilters>(query);
  flags.Many(
      "--where", "CONDITION",
      "Such as gsize>=1024, path~sort, labels.model=a or detail!=NULL; repeats",
      [&](const auto& text) {
        *query.add_filters() = OrUsageError(ParseFilter(text));
      });
  flags.Many("--origin", "NAME", "Only this origin; repeats",
             [filters](const auto& text) { filters->AnyOf("origin", text); });
  flags.Many("--kernel", "ID|NAME", "Only this kernel; repeats",
             [filters](const auto& text) { filters->Kernel(text); });
  flags.Many("--device", "TEXT",
             "Only devices with this in their name, or pocl; repeats",
             [filters](const auto& text) {
               filters->AnyOf("opencl_env", DeviceNamePart(text),
                              v1::Filter::CONTAINS);
             });
  flags
      .Many("--outcome", "OUTCOME", "Only this outcome; repeats",
            [filters](const auto& name) {
              filters->AnyOf("outcome", v1::Outcome_Name(
                                            OrUsageError(ParseOutcome(name))));
            })
      .Commas();
  flags
      .Many("--columns", "A,B", "The columns to print",
            [&](const auto& name) { query.add_columns(name); })
      .Commas();
  flags
      .Many("--count-by", "A,B",
            "Count the rows for each combination of these columns",
            [&](const auto& name) { query.add_count_by(name); })
      .Commas();
  flags
      .Many("--order-by", "COLUMN[:desc]", "The sort order; repeats",
            [&](const auto& text) {
              *query.add_order_by() = OrUsageError(ParseOrder(text));
            })
      .Commas();
  flags.Number("--limit", "The most rows to print", 0,
               [&](int64_t rows) { query.set_limit(rows); });
}

void ShowFlags(const Flags& flags, Options& options) {
  flags.Number("result", "A result's id", 1,
               [&](int64_t id) { options.result_id = id; });
  flags.Number("--kernel", "A kernel's id", 1,
               [&](int64_t id) { options.kernel_id = id; });
}

void ReproFlags(const Flags& flags, Options& options) {
  flags
      .Number("result", "A result's id", 1,
              [&](int64_t id) { options.result_id = id; })
      .Required();
  flags.Path("-o,--output", "DIR",
             "A new or empty folder (default: repro-RESULT)", options.output);
}

void RemoveFlags(const Flags& flags, Options& options) {
  v1::RemoveRequest& remove = options.remove;
  flags.One("--origin", "NAME", "This origin's kernels, with their results",
            [&](const auto& text) { remove.set_origin(text); });
  flags
      .Number("--job", "This job's results or verdicts", 1,
              [&](int64_t id) { remove.set_job_id(id); })
      .Excludes("--origin");
  flags
      .Number("--import", "What this import added", 1,
              [&](int64_t id) { remove.set_import_id(id); })
      .Excludes("--origin")
      .Excludes("--job");
  flags
      .One("--dataset", "NAME", "This mapping set",
           [&](const auto& name) { remove.set_dataset(name); })
      .Excludes("--origin")
      .Excludes("--job")
      .Excludes("--import");
  flags
      .One("--fleet-host", "HOST",
           "The devices that this machine brought to the fleet",
           [&](const auto& name) { remove.set_fleet_host(name); })
      .Excludes("--origin")
      .Excludes("--job")
      .Excludes("--import")
      .Excludes("--dataset");
  flags.Switch("--dry-run", "Say how much would go, and stop",
               [&] { remove.set_dry_run(true); });
  flags.Switch("-y,--yes", "Do not ask at a terminal",
               [&] { options.yes = true; });
}

}  // namespace clharvest
