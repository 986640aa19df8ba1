#include "capture/programs.h"

#include <climits>
#include <cstring>
#include <vector>

#include "capture/included_files.h"

namespace clharvest::capture {
namespace {

struct KnownProgram {
  // The text, if it was made from source.
  std::optional<std::string> source;
  // As in the journal: its "kind", and for source its "units".
  Json recipe = {{"kind", "unknown"}};
};

using Programs = HandleTable<cl_program, KnownProgram>;

// It grows with the different builds, and not with their repeats.
struct Builds {
  std::mutex mutex;
  // By the digest of the recipe.
  std::map<std::string, int> ids;
  std::map<std::pair<int, std::string>, KernelFunction> functions;
  // The recipes of the binaries that the application has read, by digest.
  std::map<std::string, Json> binaries;
};

cl_program AddProgram(cl_program program, const char* kind) {
  Quietly([&] {
    PerProcess<Programs>().Add(
        program, std::make_shared<KnownProgram>(
                     KnownProgram{std::nullopt, {{"kind", kind}}}));
  });
  return program;
}

cl_program CreateWithSource(cl_context context, cl_uint count,
                            const char** strings, const size_t* lengths,
                            cl_int* error) {
  cl_program program = AddProgram(
      next.clCreateProgramWithSource(context, count, strings, lengths, error),
      "unknown");
  Quietly([&] {
    const auto known = PerProcess<Programs>().Find(program);
    if (known == nullptr) return;
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      // A length may count the NUL at the end.
      source.append(strings[i],
                    strnlen(strings[i], lengths == nullptr || lengths[i] == 0
                                            ? SSIZE_MAX
                                            : lengths[i]));
    }
    known->source = std::move(source);
  });
  return program;
}

cl_program CreateWithBinary(cl_context context, cl_uint count,
                            const cl_device_id* devices, const size_t* lengths,
                            const unsigned char** binaries, cl_int* status,
                            cl_int* error) {
  cl_program program =
      AddProgram(next.clCreateProgramWithBinary(
                     context, count, devices, lengths, binaries, status, error),
                 "a binary");
  Quietly([&] {
    const auto known = PerProcess<Programs>().Find(program);
    if (known == nullptr) return;
    const std::string digest =
        DigestOf({reinterpret_cast<const char*>(binaries[0]), lengths[0]});
    auto& builds = PerProcess<Builds>();
    const std::scoped_lock lock(builds.mutex);
    if (builds.binaries.contains(digest))
      known->recipe = builds.binaries.at(digest);
  });
  return program;
}

// Libraries keep the binaries of what they have built, for their next context.
cl_int GetProgramInfo(cl_program program, cl_program_info name, size_t room,
                      void* value, size_t* size) {
  const cl_int error = next.clGetProgramInfo(program, name, room, value, size);
  if (error != CL_SUCCESS || name != CL_PROGRAM_BINARIES || value == nullptr)
    return error;
  Quietly([&] {
    const auto known = PerProcess<Programs>().Find(program);
    const auto lengths = ListOf<std::vector<size_t>>(
        next.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    for (size_t i = 0;
         known != nullptr && i < std::min(lengths.size(), room / sizeof(char*));
         ++i) {
      const char* binary = static_cast<char**>(value)[i];
      if (binary == nullptr) continue;
      const std::string digest = DigestOf({binary, lengths[i]});
      auto& builds = PerProcess<Builds>();
      const std::scoped_lock lock(builds.mutex);
      builds.binaries[digest] = known->recipe;
    }
  });
  return error;
}

// Call it before the build, whose callback may make kernels.
void NoteBuild(cl_program program, const char* options, cl_uint header_count,
               const cl_program* headers, const char** header_names) {
  const auto known = PerProcess<Programs>().Find(program);
  if (known == nullptr || !known->source) return;
  known->recipe = {{"kind", "source that could not be saved"}};
  const std::filesystem::path folder = std::filesystem::current_path();
  Json unit = {{"source", StoreText(*known->source)},
               {"options", options == nullptr ? "" : options},
               {"folder", folder.string()},
               {"headers", Json::object()},
               {"files", Json::object()}};
  std::vector texts = {*known->source};
  for (cl_uint i = 0;
       headers != nullptr && header_names != nullptr && i < header_count; ++i) {
    const auto header = PerProcess<Programs>().Find(headers[i]);
    if (header != nullptr && header->source)
      unit["headers"].emplace(header_names[i],
                              StoreText(texts.emplace_back(*header->source)));
  }
  for (const auto& [path, content] :
       ReadIncludedFiles(texts, unit["options"], folder))
    unit["files"][path] = StoreText(content);
  known->recipe = {{"kind", "source"}, {"units", Json::array({unit})}};
}

// A call that fails leaves a program's kernels as they were built.
template <typename Note, typename Build>
cl_int FollowBuild(cl_program program, const Note& note, const Build& build) {
  const auto known = PerProcess<Programs>().Find(program);
  if (known == nullptr) return build();
  Json earlier;
  Quietly([&] {
    earlier = known->recipe;
    note();
  });
  const cl_int error = build();
  if (error != CL_SUCCESS && !earlier.is_null()) known->recipe.swap(earlier);
  return error;
}

using BuildCallback = void (*)(cl_program, void*);

cl_int BuildProgram(cl_program program, cl_uint count,
                    const cl_device_id* devices, const char* options,
                    BuildCallback callback, void* data) {
  return FollowBuild(
      program, [&] { NoteBuild(program, options, 0, nullptr, nullptr); },
      [&] {
        return next.clBuildProgram(program, count, devices, options, callback,
                                   data);
      });
}

cl_int CompileProgram(cl_program program, cl_uint count,
                      const cl_device_id* devices, const char* options,
                      cl_uint header_count, const cl_program* headers,
                      const char** header_names, BuildCallback callback,
                      void* data) {
  return FollowBuild(
      program,
      [&] { NoteBuild(program, options, header_count, headers, header_names); },
      [&] {
        return next.clCompileProgram(program, count, devices, options,
                                     header_count, headers, header_names,
                                     callback, data);
      });
}

cl_program LinkProgram(cl_context context, cl_uint count,
                       const cl_device_id* devices, const char* options,
                       cl_uint input_count, const cl_program* inputs,
                       BuildCallback callback, void* data, cl_int* error) {
  cl_program program =
      AddProgram(next.clLinkProgram(context, count, devices, options,
                                    input_count, inputs, callback, data, error),
                 "unknown");
  Quietly([&] {
    const auto linked = PerProcess<Programs>().Find(program);
    Json units = Json::array();
    for (cl_uint i = 0; linked != nullptr && i < input_count; ++i) {
      const auto input = PerProcess<Programs>().Find(inputs[i]);
      linked->recipe = input == nullptr ? KnownProgram().recipe : input->recipe;
      if (!linked->recipe.contains("units")) return;
      units.insert(units.end(), linked->recipe["units"].begin(),
                   linked->recipe["units"].end());
      linked->recipe["units"] = units;
      linked->recipe["link_options"] = options == nullptr ? "" : options;
    }
  });
  return program;
}

}  // namespace

KernelFunction& FunctionOf(cl_program program, const std::string& name) {
  const auto known = PerProcess<Programs>().Find(program);
  Json recipe = known == nullptr ? KnownProgram().recipe : known->recipe;
  const std::string digest =
      DigestOf(recipe.dump(-1, ' ', false, Json::error_handler_t::replace));
  auto& builds = PerProcess<Builds>();
  const std::scoped_lock lock(builds.mutex);
  const auto [build, is_new_build] =
      builds.ids.try_emplace(digest, builds.ids.size());
  const bool has_source = recipe.contains("units");
  if (is_new_build) {
    Json entry = {{"type", "program"}, {"id", build->second}};
    entry.update(recipe);
    JournalEntry(entry);
  }
  const auto [function, is_new] = builds.functions.try_emplace(
      {build->second, name}, static_cast<int>(builds.functions.size()),
      has_source, name);
  if (is_new)
    JournalEntry({{"type", "kernel"},
                  {"id", function->second.id},
                  {"program", build->second},
                  {"name", name}});
  return function->second;
}

void HookPrograms(cl_icd_dispatch& hooks) {
  hooks.clCreateProgramWithSource = CreateWithSource;
  hooks.clCreateProgramWithBinary = CreateWithBinary;
  hooks.clCreateProgramWithIL = [](auto... given) {
    return AddProgram(next.clCreateProgramWithIL(given...), "SPIR-V");
  };
  hooks.clCreateProgramWithBuiltInKernels = [](auto... given) {
    return AddProgram(next.clCreateProgramWithBuiltInKernels(given...),
                      "built into the device");
  };
  hooks.clGetProgramInfo = GetProgramInfo;
  hooks.clBuildProgram = BuildProgram;
  hooks.clCompileProgram = CompileProgram;
  hooks.clLinkProgram = LinkProgram;
  hooks.clRetainProgram =
      CountReference<Programs, &cl_icd_dispatch::clRetainProgram, 1>;
  hooks.clReleaseProgram =
      CountReference<Programs, &cl_icd_dispatch::clReleaseProgram, -1>;
}

}  // namespace clharvest::capture
