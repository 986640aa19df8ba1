// The importers' parsers, mostly by properties. RC_PARAMS seeds them.

#include <rapidcheck.h>

#include <algorithm>

#include "base/io/line_reader.h"
#include "base/strings.h"
#include "db/results/packed_times.h"
#include "importers/libcecl/log_layout.h"
#include "importers/tables/numbers.h"
#include "model/statistics.h"
#include "tests/support/imports.h"
#include "tests/support/read_records.h"
#include "tests/support/testing.h"

namespace clharvest {
namespace {

using Times = std::vector<int64_t>;

Times SomeTimes() {
  return *rc::gen::nonEmpty(rc::gen::container<Times>(
      rc::gen::resize(100, rc::gen::inRange<int64_t>(0, 99'000'000'000))));
}

bool Coin() { return *rc::gen::arbitrary<bool>(); }

Times KernelTimes(const Record& record) {
  Times times;
  for (const Measurement& measurement : record.measurements) {
    for (const LaunchSet& set : measurement.launches) {
      ForEachRun(
          record.spool->Get(set.times), set.transfer_time_ns,
          [&](int64_t kernel, auto /*transfer*/) { times.push_back(kernel); });
    }
  }
  return times;
}

std::string Milliseconds(int64_t ns, char mark) {
  return fmt::format("{}{}{:06}", ns / 1'000'000, mark, ns % 1'000'000);
}

std::string WriteLog(const Times& times, bool old, bool raw,
                     const std::string& end) {
  std::string log;
  for (const int64_t time : times) {
    log +=
        fmt::format("{}clEnqueueNDRangeKernel ; k ; 16 ; 4 ; {}{}",
                    raw ? "noise" + end + "[CECL] " : "",
                    old ? Milliseconds(time, '.') : std::to_string(time), end);
  }
  return log;
}

TEST(LibceclLog, EveryFormOfALogIsTheSameRecord) {
  EXPECT_TRUE(rc::check([] {
    const Times times = SomeTimes();
    const std::string end = *rc::gen::element("\n", "\r\n", "\r", " \n\n");
    const std::string mark = Coin() ? "\xEF\xBB\xBF" : "";
    const bool old = Coin();
    const Record record =
        ReadRecords(mark + WriteLog(times, old, Coin(), end)).value().at(0);
    RC_ASSERT(KernelTimes(record) == times);
    RC_ASSERT(record.complete && record.problems.empty());
    RC_ASSERT(
        record.digest ==
        ReadRecords(WriteLog(times, false, false, "\n")).value().at(0).digest);
  }));
}

TEST(LibceclLog, CutAnywhereGivesNoWrongTime) {
  EXPECT_TRUE(rc::check([] {
    const Times times = SomeTimes();
    const bool old = Coin();
    const std::string log = WriteLog(times, old, Coin(), "\n");
    const auto records = ReadRecords(log.substr(
        0, *rc::gen::resize(100, rc::gen::inRange<size_t>(0, log.size()))));
    const Times read = records.ok() ? KernelTimes(records->at(0)) : Times();
    RC_ASSERT(std::equal(read.begin(), read.end(), times.begin()));
  }));
}

TEST(LibceclLog, FailedBuildMakesTheExecutionIncomplete) {
  const std::string launch = "[CECL] clEnqueueTask ; k ; 5\n";
  const std::string built = launch + "[CECL] clBuildProgram ; p\n";
  EXPECT_TRUE(ReadRecords(built + "chatter\n" + launch).value().at(0).complete);
  for (const std::string& log :
       {built, ReplaceAll(built, "[CECL] ", ""),
        Join({built, launch}, "there is a failure to build the program.\n")}) {
    const Record record = ReadRecords(log).value().at(0);
    EXPECT_FALSE(record.complete);
    EXPECT_EQ(record.problems.at(0).kind, "FAILED_EXECUTION");
  }
}

TEST(LibceclLog, ProgramOfSeveralStringsHoldsNoMark) {
  const Record record =
      ReadRecords(
          "[CECL] BEGIN PROGRAM SOURCE\n[CECL] int a;\n[CECL] [CECL] int "
          "[CECL] b;\n"
          "[CECL] END PROGRAM SOURCE\n[CECL] clEnqueueTask ; k ; 5\n")
          .value()
          .at(0);
  EXPECT_EQ(record.kernels.at(0).candidates.at(0)->program.source(),
            "int a;\nint b;\n");
}

TEST(LibceclLog, LongLogIsSplitIntoSetsAndSpilled) {
  const Times times(1'500'000, 98'765'432'100);
  std::string log;
  for (size_t i = 0; i < times.size(); ++i)
    log += "clEnqueueTask;k;98765432100\n";
  const Record record = ReadRecords(log).value().at(0);
  const std::vector<LaunchSet>& sets = record.measurements.at(0).launches;
  EXPECT_THAT(sets.back().times.text, IsEmpty());
  EXPECT_EQ(sets.back().runs_before + sets.back().runs, std::ssize(times));
  EXPECT_TRUE(KernelTimes(record) == times);
}

TEST(LineReader, ChunksDoNotMatter) {
  EXPECT_TRUE(rc::check([] {
    const auto lines =
        *rc::gen::container<Lines>(rc::gen::container<std::string>(
            rc::gen::elementOf(std::string("ab "))));
    std::string text =
        std::string(65536, '\n');  // More than is looked at ahead.
    for (const std::string& line : lines)
      text += line + (Coin() ? "\r\n" : "\n");
    const size_t chunk = *rc::gen::inRange<size_t>(1, 20);
    ByteStream stream([rest = std::string_view(text), chunk,
                       first = true]() mutable -> StatusOr<std::string_view> {
      const std::string_view part =
          rest.substr(0, std::exchange(first, false) ? 65536 : chunk);
      rest.remove_prefix(part.size());
      return part;
    });
    LineReader reader(stream, 30);
    size_t seen = 0;
    for (Line line; reader.Next(line);) {
      if (line.number <= 65536) continue;
      const std::string& expected = lines.at(seen++);
      RC_ASSERT(line.terminated && line.too_long == (expected.size() > 30));
      RC_ASSERT(line.too_long || line.text == expected);
    }
    RC_ASSERT(seen == lines.size());
  }));
}

// A table as a spreadsheet might save it again.
std::string Resave(std::vector<Lines> rows) {
  const std::string delimiter = *rc::gen::element(",", ";", "\t");
  const bool decimal_commas = Coin();
  const bool quote_all = Coin();
  const auto turn = *rc::gen::inRange<std::ptrdiff_t>(0, 12);
  for (std::string& name : rows[0]) name = Coin() ? Uppercase(name) : name;
  std::string text = Coin() ? "Results" + delimiter + "\n\n" : "";
  for (Lines& row : rows) {
    std::rotate(row.begin(), row.begin() + turn, row.end());
    for (std::string& cell : row) {
      if (decimal_commas && ParseReal(cell)) cell = ReplaceAll(cell, ".", ",");
      if (quote_all || cell.find(delimiter) != std::string::npos) {
        cell = fmt::format("\"{}\"", cell);
      }
    }
    text += Join(row, delimiter) + (Coin() ? "\r\n" : "\n" + delimiter + "\n");
  }
  return text;
}

void ExpectSurvivesResaving(const std::string& header,
                            const std::function<std::string(int64_t)>& line) {
  EXPECT_TRUE(rc::check([&] {
    std::string text = header;
    for (const int64_t time : SomeTimes()) text += line(time) + "\n";
    std::vector<Lines> rows;
    for (const std::string& row : LinesOf(text)) {
      const std::vector<std::string_view> cells = Split(row, ',');
      rows.emplace_back(cells.begin(), cells.end());
    }
    std::reverse(rows.begin() + 1, rows.end());
    const Record record = ReadRecords(Resave(rows)).value().at(0);
    RC_ASSERT(record.problems.empty());
    RC_ASSERT(record.digest == ReadRecords(text).value().at(0).digest);
  }));
}

constexpr const char* kDevmapHeader =
    "benchmark,dataset,comp,rational,mem,localmem,coalesced,atomic,transfer,"
    "wgsize,runtime_cpu,runtime_gpu\n";

TEST(Csv, DevmapSurvivesASpreadsheet) {
  ExpectSurvivesResaving(kDevmapHeader, [](int64_t time) {
    return fmt::format("s-1.0-b-k,A,1,2,3,4,5,6,{},64,{},0.5", time,
                       Milliseconds(time, '.'));
  });
}

TEST(Csv, CldriveSurvivesASpreadsheet) {
  ExpectSurvivesResaving(kCldriveHeader, [](int64_t time) {
    return fmt::format("{},CPU|P|D|1|1.2,-DA -DB,k,0,0,8,4,PASS,64,7,{}",
                       time % 3, time);
  });
}

TEST(Csv, WhatIsAmbiguousIsRefusedWithItsCause) {
  const auto read = [](const std::string& rows) {
    return Failure(ReadRecords(ReplaceAll(kDevmapHeader, ",", ";") + rows));
  };
  const std::string start = "s-1-b-k;A;1;2;3;4;5;6;7;64;";
  EXPECT_THAT(read(start + "1.234;2\n"), HasSubstr("line 2: '1.234' may have"));
  EXPECT_THAT(read(start + "0.121940;3.291.073\n"), HasSubstr("misread"));
  EXPECT_THAT(read(start + "\"1;2\n"), HasSubstr("never closed"));
  EXPECT_THAT(Failure(ReadRecords(ReplaceAll(kDevmapHeader, "wgsize", "size"))),
              HasSubstr("no column 'wgsize'"));
  const TableNumbers numbers(';');
  EXPECT_THAT(Failure(numbers.Count("1.34E+08")), HasSubstr("lost digits"));
  EXPECT_THAT(Failure(numbers.Count("256.000")), HasSubstr("thousands"));
  EXPECT_THAT(Failure(numbers.Count("2.5")), HasSubstr("not a whole number"));
}

TEST(Csv, FractionIsNotTakenForThousands) {
  const std::string table =
      std::string(kCldriveHeader) + "0,D,,A,0,0,8,8,PASS,64,1,44.964\n";
  const Record record = ReadRecords(table).value().at(0);
  EXPECT_THAT(KernelTimes(record), IsEmpty());
  EXPECT_THAT(record.problems.at(0).message,
              HasSubstr("'44.964' is not a whole"));
  const std::string semicolons = ReplaceAll(table, ",", ";");
  EXPECT_THAT(Failure(ReadRecords(semicolons)),
              HasSubstr("line 2: kernel_time_ns: '44.964' may have"));
  EXPECT_THAT(KernelTimes(ReadRecords(semicolons +
                                      "0;D;;A;0;0;8;8;PASS;64;1;1.234.567\n")
                              .value()
                              .at(0)),
              ElementsAre(44'964, 1'234'567));
}

TEST(Csv, RowsAndCellsMayHaveDifferentLineEnds) {
  for (const char* end : {"\r", "\r\n", "\n"}) {
    const std::string text =
        ReplaceAll(kDevmapHeader, "\n", ",src|") +
        "s-1-b-k,A,1,2,3,4,5,6,7,64,0.5,2,\"int a;\nint b;\"|"
        "s-1-b-caf\xE9,A,1,2,3,4,5,6,7,64,0.5,2,|";
    const Record record = ReadRecords(ReplaceAll(text, "|", end)).value().at(0);
    EXPECT_EQ(record.kernels.at(0).candidates.at(0)->program.source(),
              "int a;\nint b;");
    ASSERT_THAT(record.problems, SizeIs(1));
    EXPECT_EQ(record.problems[0].line, 4);
    EXPECT_THAT(record.problems[0].message, HasSubstr("is not UTF-8"));
  }
}

TEST(Csv, TotalsAndSpreadsheetErrorsAreProblems) {
  const Record record = ReadRecords(std::string(kDevmapHeader) +
                                    "# A comment, with a comma\n"
                                    "s-1-b-k,A,1,2,3,4,5,6,7,64,0.5,2\n"
                                    "#N/A,A,1,2,3,4,5,6,7,64,0.5,2\n"
                                    "Total,,1,2,3,4,5,6,7,64,0.5,2\n")
                            .value()
                            .at(0);
  EXPECT_THAT(record.mappings, SizeIs(1));
  EXPECT_THAT(record.problems, SizeIs(2));
}

TableNumbers HavingSeen(const char* number) {
  TableNumbers numbers(';');
  EXPECT_EQ(Failure(numbers.Learn(number, 1)), "OK");
  return numbers;
}

TEST(Numbers, SeparatorsOfThousandsAreRead) {
  for (const char* text :
       {"1234567", "1,234,567", "1.234.567", "1 234 567", "1\u00A0234\u00A0567",
        "1234567.0", "1.234567E+06", "1.234.567,00"}) {
    EXPECT_EQ(HavingSeen(text).Count(text).value_or(-1), 1234567) << text;
  }
  EXPECT_EQ(HavingSeen("0.500").Count("256.000").value(), 256);
  EXPECT_EQ(HavingSeen("0,5").Milliseconds("1.234,5").value(), 1'234'500'000);
  EXPECT_EQ(HavingSeen("0.5").Milliseconds("6.9E-02").value(), 69'000);
  EXPECT_EQ(HavingSeen("0.5").Milliseconds("0.0000015").value(), 2);
}

TEST(LogLayout, IsRecognisedOnlyWhereItIsMeant) {
  const auto place = [](std::string_view path) {
    const auto [benchmark, run, device] = PlaceOfLog(path);
    return Join(
        {benchmark.suite, benchmark.name, benchmark.dataset, run, device}, "|");
  };
  EXPECT_EQ(place("/x/logs/r/d/npb-3.3-BT.W"), "npb-3.3|BT|W|r|d");
  EXPECT_EQ(place("a.zip/7/d/mine-app"), "mine|app||7|d");
  EXPECT_EQ(place("npb-3.3-BT.W.log"), "npb-3.3|BT|W||");
  EXPECT_EQ(place("/home/1/data/my-app.log"), "||||");
}

TEST(Statistics, MedianIsTheMiddleAndOrderChangesNoFigure) {
  EXPECT_TRUE(rc::check([] {
    Times times = SomeTimes();
    times.push_back(Coin() ? times[0] : kLongestTimeNs);
    const Summary held = Summarize(times);
    std::ranges::sort(times);
    RC_ASSERT(held.median ==
              (times[times.size() / 2] + times[(times.size() - 1) / 2] + 1) /
                  2);
    RC_ASSERT(held == Summarize(times));
  }));
}

}  // namespace
}  // namespace clharvest
