// Streams the files out of zip and tar archives and compressed files. Only a
// zip file is written to disk, since its directory lies at its end.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/io/byte_stream.h"
#include "base/limits.h"
#include "base/status.h"

namespace clharvest {

struct UnpackedFile {
  // The stream's own name, then "/" and the member's path for each archive that
  // the file is in. A compressed file loses its ".gz" or the like.
  std::string path;
  bool in_archive = false;
  // For a link in an archive, this is the `path` of its target. A link has no
  // content.
  std::string link_target;
};

struct UnpackVisitor {
  // Called for each file. A failure ends the unpacking, and Unpack() returns
  // it.
  std::function<Status(const UnpackedFile&, ByteStream& content)> file;
  // Called if the archive at `path` is damaged or over a limit. Unpacking goes
  // on.
  std::function<void(const std::string& path, const Status&)> problem;
};

// Visits each file in `stream`, which is recognised from its content. A stream
// that is no archive is visited as one file. Files for which IsLitter() holds
// are left out.
Status Unpack(ByteStream& stream, const std::string& name, const Limits& limits,
              const UnpackVisitor& visitor);

// Returns whether a file's name ends as those of archives and compressed files
// do.
bool HasArchiveName(std::string_view path);

// Returns whether a file or folder is of the kind that tools leave behind, such
// as __MACOSX, .DS_Store and .git.
bool IsLitter(std::string_view file_name);

}  // namespace clharvest
