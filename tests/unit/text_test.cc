// The small parsers in base/.

#include <google/protobuf/stubs/common.h>
#include <rapidcheck.h>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/flags/flag_values.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "model/launch/launch_size.h"
#include "model/program/build_options.h"
#include "model/program/include_scanner.h"
#include "model/program/program.h"
#include "model/statistics.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

using namespace std::string_view_literals;

bool IsUtf8(const std::string& text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text);
}

TEST(Text, BytesThatAreNotUtf8AreReplacedAndNotGuessedAt) {
  EXPECT_EQ(ToValidUtf8("caf\xE9 ü"), "caf\uFFFD ü");
  EXPECT_EQ(DecodeText("\xFF\xFEx\0\xE9\0"sv).value(), "xé");
  EXPECT_THAT(Failure(DecodeText("x\0y\0"sv)), HasSubstr("UTF-16 without"));
}

TEST(Text, OnlyConstantsOfASourceMustBeUtf8) {
  EXPECT_EQ(DecodeSource("x; // \"caf\xE9\"").value(), "x; // \"caf\uFFFD\"");
  EXPECT_EQ(Failure(DecodeSource("#if 0\nl'\xE9t\xE9 d'hier\n#endif\n")), "OK");
  EXPECT_THAT(Failure(DecodeSource("c = '\xE9';")),
              HasSubstr("'\uFFFD' holds bytes that are not UTF-8"));
}

TEST(Text, TerminatorsAreDroppedButInnerNulsMeanBinary) {
  EXPECT_EQ(DecodeText("a\r\nb\x1A").value(), "a\nb");
  EXPECT_EQ(DecodeText("int x;\0"sv).value(), "int x;");
  EXPECT_THAT(Failure(DecodeText("int x;\0int y;"sv)), HasSubstr("binary"));
  EXPECT_THAT(Failure(DecodeText("\0\0\0\0"sv)), HasSubstr("binary"));
}

TEST(Text, AnyBytesBecomeValidAndStayPut) {
  EXPECT_TRUE(rc::check([](const std::string& bytes, uint8_t limit) {
    RC_ASSERT(IsUtf8(ToValidUtf8(bytes)));
    const std::string log = BoundedLog(bytes, limit);
    RC_ASSERT(IsUtf8(log) && log.size() <= limit);
    if (const auto text = DecodeText(bytes); text.ok()) {
      RC_ASSERT(IsUtf8(*text) && DecodeText(*text).value() == *text);
    }
  }));
}

TEST(Text, ControlCharactersDoNotReachTheTerminal) {
  EXPECT_EQ(Printable("a\x1B[2J\u009B\tb\né"), "a\uFFFD[2J\uFFFD\tb\né");
}

TEST(Text, DurationsKeepThreeDigits) {
  EXPECT_EQ(ReadableDuration(812), "812 ns");
  EXPECT_EQ(ReadableDuration(1500), "1.50 µs");
  EXPECT_EQ(ReadableDuration(999'700), "1.00 ms");
  EXPECT_EQ(ReadableDuration(42.42e9), "42.4 s");
  EXPECT_EQ(ReadableDuration(125e9), "2 min 05 s");
  EXPECT_EQ(ProgressText(100, 500, 25, "launches"),
            "100/500 launches, 4.0/s, 1 min 40 s left");
}

TEST(BuildOptions, SplitAsAShellWould) {
  EXPECT_THAT(
      SplitBuildOptions(R"( -D A=1 -DB="x y" '-DC="s"' -I c:\inc )").value(),
      ElementsAre("-DA=1", "-DB=x y", "-DC=\"s\"", "-Ic:\\inc"));
  EXPECT_THAT(Failure(SplitBuildOptions("-D")), HasSubstr("lacks its value"));
}

TEST(BuildOptions, SurviveJoiningAndSplitting) {
  EXPECT_TRUE(rc::check([] {
    auto options = *rc::gen::container<std::vector<std::string>>(
        rc::gen::container<std::string>(
            rc::gen::elementOf(std::string("a= \t\"'\\"))));
    for (std::string& option : options) option.insert(0, "-DX");
    RC_ASSERT(SplitBuildOptions(JoinBuildOptions(options)).value() == options);
  }));
}

TEST(Includes, AreFoundAsThePreprocessorFindsThem) {
  EXPECT_THAT(ScanIncludes("  # /* c */ include\"a b.h\" // c\n"
                           "#inc\\\nlude <sys/b.h>\n"
                           "/*\n#include \"comment.h\"\n*/\n"
                           "char* s = \"/*\";\n"
                           "#if 0\n#include \"inactive.h\"\n#endif\n"
                           "x #include \"not_first.h\"")
                  .includes,
              ElementsAre(Include{"a b.h", true}, Include{"sys/b.h", false},
                          Include{"inactive.h", true}));
  const IncludeScan computed = ScanIncludes("#define F x.h\n#include STR(y.h)");
  EXPECT_TRUE(computed.has_computed_include);
  EXPECT_THAT(computed.macro_values,
              ElementsAre(Include{"x.h"}, Include{"y.h"}));
}

std::string Sizes(std::string_view text) {
  const auto sizes = ParseSizes(text);
  if (!sizes.ok()) return "refused";
  std::vector<std::string> names;
  for (const v1::DynamicParams& size : *sizes) names.push_back(SizeName(size));
  return Join(names, " ");
}

TEST(Sizes, GroupDefaultsToADivisor) {
  EXPECT_EQ(Sizes("4096"), "4096/128");
  EXPECT_EQ(Sizes("64"), "64/64");
  EXPECT_EQ(Sizes("1000"), "1000/125");
  EXPECT_EQ(Sizes("64X64"), "64x64/64x2");
}

TEST(Sizes, Cgo17IsTheSweepOfThePaper) {
  EXPECT_EQ(Sizes("cgo17"),
            "64/64 128/128 256/256 512/256 1024/256 2048/256 4096/256 8192/256 "
            "16384/256 65536/256 131072/256 262144/256 524288/256 1048576/256 "
            "2097152/256 4194304/256");
}

TEST(Sizes, ListThatMayBeOneGroupedNumberIsRefused) {
  for (const char* list : {"1,048,576", "65,536", "65,536/256", "1,024x1,024",
                           "1,016", "100,200", "1024,65,536"})
    EXPECT_THAT(Failure(SplitSizeLists({list})), HasSubstr("thousands"))
        << list;
  for (const char* list :
       {"128,256", "1000,500", "8,16", "64,100,2048", "1000/100,200/100"})
    EXPECT_EQ(Join(SplitSizeLists({list}).value(), " "),
              ReplaceAll(list, ",", " "));
}

TEST(Sizes, NonsenseIsRefused) {
  for (const char* text : {"", "0", "-4", "8/0", "8/", "8/4/2", "2x2x2x2",
                           "8x8/4", "1e3", "4294967296x4294967296"}) {
    EXPECT_EQ(Sizes(text), "refused") << text;
  }
}

TEST(Statistics, AreRoundedAndDoNotOverflow) {
  const Summary summary = Summarize({9, 2, 4, 4, 4, 5, 5, 7});
  EXPECT_EQ(summary.mean, 5);
  EXPECT_EQ(summary.median, 5);  // 4.5
  EXPECT_EQ(summary.minimum, 2);
  EXPECT_EQ(Summarize({1000, 3000}).standard_deviation, 1414);
  EXPECT_EQ(Summarize({7}).standard_deviation, std::nullopt);
  EXPECT_EQ(Summarize({INT64_MAX, INT64_MAX}).mean, INT64_MAX);
}

}  // namespace
}  // namespace clharvest
