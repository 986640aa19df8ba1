#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/flags/flag_groups.h"
#include "cli/output/row_batches.h"
#include "cli/output/row_printer.h"
#include "cli/output/terminal.h"

namespace clharvest {
namespace {

struct AliasOptions {
  v1::SetDeviceAliasRequest alias;
  bool remove_alias = false;
};

void AliasFlags(const Flags& flags, Options& /*options*/, AliasOptions& own) {
  flags.One("alias", "ALIAS", "The name that results were stored under",
            [&](const auto& text) { own.alias.set_alias(text); });
  flags.One("name", "NAME", "The name to show instead",
            [&](const auto& text) { own.alias.set_name(text); });
  flags.Switch("--remove", "Remove ALIAS", [&] { own.remove_alias = true; });
}

StatusOr<ExitCode> AliasCommand(const Invocation& call,
                                const AliasOptions& own) {
  const v1::SetDeviceAliasRequest& request = own.alias;
  if (request.alias().empty() && !own.remove_alias) {
    v1::QueryRequest aliases;
    aliases.set_table("device_aliases");
    return PrintBatches(call.options.format, [&](const auto& read) {
      return call.client.Query(aliases, read);
    });
  }
  if (request.name().empty() != own.remove_alias) {
    return InvalidArgument("alias takes ALIAS NAME, or --remove ALIAS");
  }
  ASSIGN_OR_RETURN(const v1::SetDeviceAliasResponse response,
                   call.client.SetDeviceAlias(request));
  Say(fmt::format("{} stored under '{}' will show '{}'.",
                  Count(response.results(), "result"), request.alias(),
                  request.name().empty() ? request.alias() : request.name()));
  return kDone;
}

}  // namespace

CliCommand DeclareAlias(const Flags& flags, Options& options) {
  return WithOwnOptions(flags, options, AliasFlags, AliasCommand);
}

}  // namespace clharvest
