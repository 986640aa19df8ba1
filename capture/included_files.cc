#include "capture/included_files.h"

#include <fstream>
#include <iomanip>
#include <iterator>
#include <regex>
#include <sstream>

namespace clharvest::capture {
namespace {

// No program may be larger with all its headers, by default.
constexpr uintmax_t kLargestHeader = 4 << 20;
// Longer lines are not searched, since std::regex recurses for each character.
constexpr size_t kLongestDirective = 1024;

std::vector<std::filesystem::path> IncludeFolders(
    const std::string& options, const std::filesystem::path& working_folder) {
  std::vector folders = {working_folder};
  std::istringstream words(options);
  for (std::string word; (words >> std::ws).good();) {
    const bool is_folder =
        options.compare(static_cast<size_t>(words.tellg()), 2, "-I") == 0;
    if (words.ignore(is_folder ? 2 : 0) >> std::quoted(word) && is_folder)
      folders.push_back(working_folder / word);
  }
  return folders;
}

class IncludeFinder {
 public:
  explicit IncludeFinder(std::vector<std::filesystem::path> folders)
      : folders_(std::move(folders)) {}

  // `beside` is the folder of the file that holds the text.
  void Scan(const std::string& text, const std::filesystem::path& beside) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const bool may_name = line.find("include") != std::string::npos ||
                            line.find("define") != std::string::npos;
      std::smatch match;
      if (!may_name || line.size() > kLongestDirective ||
          !std::regex_search(line, match, directive_))
        continue;
      const std::string name = match[match[1].matched ? 1 : 2];
      Take(beside / name);
      for (const std::filesystem::path& folder : folders_) Take(folder / name);
    }
  }

  std::map<std::string, std::string>& files() { return files_; }

 private:
  void Take(const std::filesystem::path& named) {
    const std::filesystem::path path = named.lexically_normal();
    std::error_code absent;
    if (files_.contains(path) ||
        std::filesystem::file_size(named, absent) > kLargestHeader)
      return;
    std::ifstream file(named, std::ios::binary);
    if (!file) return;
    Scan(files_[path] = std::string(std::istreambuf_iterator<char>(file), {}),
         path.parent_path());
  }

  // An #include, or a macro that may be meant for one.
  const std::regex directive_{
      R"(^\s*#\s*(?:include\s*["<]([^">]+)|define\s+\w+\s+\\?["<]?([\w./-]+\.(?:h|hpp|cl|clh|inc))\b))"};
  std::vector<std::filesystem::path> folders_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> ReadIncludedFiles(
    const std::vector<std::string>& texts, const std::string& build_options,
    const std::filesystem::path& working_folder) {
  IncludeFinder finder(IncludeFolders(build_options, working_folder));
  std::istringstream words(build_options);
  for (std::string word; words >> word;) {
    if (const size_t equals = word.find('='); equals != std::string::npos)
      finder.Scan("#define OPTION " + word.substr(equals + 1), working_folder);
  }
  for (const std::string& text : texts) finder.Scan(text, working_folder);
  return std::move(finder.files());
}

}  // namespace clharvest::capture
