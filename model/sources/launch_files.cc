#include "model/sources/launch_files.h"

#include "base/io/byte_stream.h"

namespace clharvest {
namespace {

StatusOr<std::string> ReadLaunchPart(const FileTree& files,
                                     const std::filesystem::path& path,
                                     const Limits& limits) {
  ASSIGN_OR_RETURN(ByteStream stream, files.Open(path));
  ASSIGN_OR_RETURN(std::string content,
                   stream.ReadAll(limits.launch_data_bytes));
  if (std::ssize(content) <= limits.launch_data_bytes) return content;
  return OverLimit(limits, &Limits::launch_data_bytes, "the file");
}

}  // namespace

StatusOr<LaunchFile> ReadLaunchText(const FileTree& files,
                                    std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits, const Reach* reach) {
  return ParseLaunchFile(
      text, [&](const std::string& name) -> StatusOr<std::string> {
        if (reach != nullptr)
          RETURN_IF_ERROR(reach->Admit(folder / name, "it names"));
        const auto content = ReadLaunchPart(files, folder / name, limits);
        return content.ok() ? content : Annotate(content.status(), name);
      });
}

StatusOr<LaunchFile> ReadLaunchFile(const FileTree& files,
                                    const std::filesystem::path& path,
                                    const Limits& limits, const Reach* reach) {
  const StatusOr<std::string> text = ReadLaunchPart(files, path, limits);
  const StatusOr<LaunchFile> file =
      text.ok()
          ? ReadLaunchText(files, *text, path.parent_path(), limits, reach)
          : text.status();
  return file.ok() ? file : Annotate(file.status(), path.string());
}

StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file) {
  RETURN_IF_ERROR(file.status());
  if (file->seed.value_or(0) != 0 || file->inputs == v1::INPUTS_CLDRIVE) {
    return InvalidArgument(
        "the seed and the input rule are for --seed and --inputs to give");
  }
  return file->spec;
}

}  // namespace clharvest
