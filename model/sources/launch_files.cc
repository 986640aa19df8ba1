#include "model/sources/launch_files.h"

#include "base/io/byte_stream.h"
#include "model/launch/files/hints_file.h"
#include "model/launch/files/npy.h"

namespace clharvest {
namespace {

StatusOr<std::string> ReadLaunchPart(const FileTree& files,
                                     const std::filesystem::path& path,
                                     const Limits& limits,
                                     int64_t Limits::*limit) {
  ASSIGN_OR_RETURN(ByteStream stream, files.Open(path));
  ASSIGN_OR_RETURN(std::string content, stream.ReadAll(limits.*limit));
  if (std::ssize(content) <= limits.*limit) return content;
  return OverLimit(limits, limit, "the file");
}

}  // namespace

StatusOr<LaunchFile> ReadLaunchText(const FileTree& files,
                                    std::string_view text,
                                    const std::filesystem::path& folder,
                                    const Limits& limits, const Reach* reach) {
  int64_t bytes = 0;
  return ParseLaunchFile(
      text, [&](const std::string& name) -> StatusOr<std::string> {
        if (reach != nullptr)
          RETURN_IF_ERROR(reach->Admit(folder / name, "it names"));
        StatusOr<std::string> content =
            ReadLaunchPart(files, folder / name, limits, &Limits::launch_bytes);
        if (!content.ok()) return Annotate(content.status(), name);
        // A buffer may have a second file, for its other inputs.
        bytes += std::ssize(*content);
        if (bytes / 2 > limits.launch_bytes)
          return OverLimit(limits, &Limits::launch_bytes, "the launch's data");
        return content;
      });
}

StatusOr<LaunchFile> ReadLaunchFile(const FileTree& files,
                                    const std::filesystem::path& path,
                                    const Limits& limits, const Reach* reach) {
  const StatusOr<std::string> text =
      ReadLaunchPart(files, path, limits, &Limits::launch_data_bytes);
  const StatusOr<LaunchFile> file =
      text.ok()
          ? ReadLaunchText(files, *text, path.parent_path(), limits, reach)
          : text.status();
  return file.ok() ? file : Annotate(file.status(), path.string());
}

StatusOr<Hints> ReadHintsFile(const FileTree& files,
                              const std::filesystem::path& path,
                              const Limits& limits) {
  const StatusOr<std::string> text =
      ReadLaunchPart(files, path, limits, &Limits::line_bytes);
  const StatusOr<Hints> hints =
      text.ok() ? ParseHintsFile(*text) : text.status();
  return hints.ok() ? hints : Annotate(hints.status(), path.string());
}

StatusOr<v1::Fill::Data> ReadDataFile(const FileTree& files,
                                      const std::filesystem::path& path,
                                      const Limits& limits) {
  StatusOr<std::string> content =
      ReadLaunchPart(files, path, limits, &Limits::launch_bytes);
  StatusOr<v1::Fill::Data> data =
      content.ok() ? DataOfFile(path.string(), *std::move(content))
                   : content.status();
  return data.ok() ? data : Annotate(data.status(), path.string());
}

StatusOr<v1::LaunchSpec> OwnLaunchOf(const StatusOr<LaunchFile>& file) {
  RETURN_IF_ERROR(file.status());
  if (file->seed.value_or(0) != 0 || (file->inputs != v1::INPUTS_UNSPECIFIED &&
                                      file->inputs != v1::INPUTS_AUTO)) {
    return InvalidArgument(
        "the seed and the input rule are for --seed and --inputs to give");
  }
  return file->spec;
}

}  // namespace clharvest
